# Completion for codeact.
function __codeact_complete
    set -l word (commandline --current-token --cut-at-cursor)
    set -l before (commandline --current-process --cut-at-cursor --tokenize)
    set -l lines (command codeact __complete fish $before[2..] "$word" 2>/dev/null)
    set -l lead "$lines[2]"
    set -l rest (string sub --start (math (string length -- $lead) + 1) -- "$word")
    set -l found $lines[3..]
    switch "$lines[1]"
        case files
            # For a command that it does not know, fish offers paths.
            set -a found (complete --do-complete "__codeact_paths $rest")
        case folders
            set -a found (__fish_complete_directories "$rest" "")
    end
    string join \n -- $lead$found
end
complete --command codeact --no-files --arguments '(__codeact_complete)'
