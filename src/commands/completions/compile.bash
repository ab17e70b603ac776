
_cudrive_line() {
    local word=${COMP_WORDS[COMP_CWORD]} commands='@COMMANDS@' options='@OPTIONS@'
    # bash cuts a word at its `=`, and replaces only what follows.
    local line=${COMP_LINE:0:COMP_POINT}
    local whole=${line##* } reply replies=()
    if ((COMP_CWORD > 1)) && [[ " $commands " == *" ${COMP_WORDS[1]} "* ]]; then
        _cudrive "$@"
        for reply in "${COMPREPLY[@]}"; do
            [[ $reply == -* && $word != -* ]] || replies+=("$reply")
        done
    elif [[ $whole == -* ]]; then
        for reply in $options; do
            [[ $reply != "$whole"* || $reply == *=* && $whole != *=* ]] || replies+=("${reply#*=}")
        done
    elif ((COMP_CWORD == 1)); then
        mapfile -t replies < <(compgen -W "$commands" -- "$word")
        ((${#replies[@]} == 0)) || mapfile -t -O "${#replies[@]}" replies < <(compgen -f -- "$word")
    fi
    COMPREPLY=("${replies[@]}")
}

# With no reply, bash completes file names.
complete -F _cudrive_line -o bashdefault -o default cudrive
