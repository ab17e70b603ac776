
_cudrive() {
    local -a subcommands=(@COMMANDS@) flags=(@OPTIONS@)
    if (( CURRENT > 2 && ${subcommands[(Ie)$words[2]]} )); then
        _cudrive_command "$@"
    elif [[ $PREFIX == -*=* ]]; then
        compadd -a flags || { compset -P '*='; _files }
    elif [[ $PREFIX == -* ]]; then
        compadd -- ${flags:#*=*}
    else
        (( CURRENT == 2 )) && compadd -a subcommands
        _files
    fi
}

if [[ $funcstack[1] == _cudrive ]]; then
    _cudrive "$@"
else
    compdef _cudrive cudrive
fi
