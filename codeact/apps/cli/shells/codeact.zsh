#compdef codeact
# Completion for codeact. It needs compinit, and also works as a file _codeact in $fpath.
_codeact() {
    local -a lines values open
    local line result=1
    lines=("${(@f)$(command codeact __complete zsh "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
    [[ -n $lines[2] ]] && compset -P "${(b)lines[2]}"
    for line in "${(@)lines[3,-1]}"; do
        line=${${line//:/\\:}/$'\t'/:}
        if [[ $line == *= ]]; then open+=("$line"); else values+=("$line"); fi
    done
    (( $#values )) && _describe -t values codeact values && result=0
    (( $#open )) && _describe -t values codeact open -S '' && result=0
    case $lines[1] in
        files) _files && result=0 ;;
        folders) _files -/ && result=0 ;;
    esac
    return result
}
if [[ $funcstack[1] == _codeact ]]; then _codeact "$@"; else compdef _codeact codeact; fi
