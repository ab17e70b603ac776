
function __fish_cudrive_compiles
    set -l words (commandline -opc)
    not contains -- "$words[2]" @COMMANDS@
end

function __fish_cudrive_options
    switch (commandline -ct)
        case '-*=*'
            printf '%s\n' @OPTIONS@
        case '-*'
            string match -v -- '*=*' @OPTIONS@
    end
end

complete -c cudrive -n __fish_cudrive_compiles -F -a '(__fish_cudrive_options)'
