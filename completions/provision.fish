# Completes `provision` in fish.
function __provision_complete
    set -l before (commandline -opc)
    set -e before[1]
    set -l word (commandline -ct)
    set -l answer (command provision __complete $before ":$word" 2>/dev/null)
    switch "$answer[1]"
        case :files
            __fish_complete_path "$word"
        case :folders
            __fish_complete_directories "$word"
    end
    set -e answer[1]
    string join \n -- $answer
end
complete -c provision -f -a '(__provision_complete)'
