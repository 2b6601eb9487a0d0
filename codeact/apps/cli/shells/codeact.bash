# Completion for codeact, in bash 4 or later.
_codeact() {
    local paths lead value
    COMPREPLY=()
    {
        read -r paths
        read -r lead
        while IFS= read -r value; do COMPREPLY+=("$value"); done
    } < <(command codeact __complete bash "${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null)
    if [[ $paths == folders ]]; then
        compopt -o dirnames
    elif [[ $paths == files && ${#COMPREPLY[@]} == 0 ]]; then
        compopt -o default
    elif [[ $paths == files ]]; then
        compopt -o filenames
        while IFS= read -r value; do COMPREPLY+=("$value"); done < <(compgen -f -- "$2")
    elif [[ ${COMPREPLY[0]-} == *= ]]; then
        compopt -o nospace
    fi
}
complete -F _codeact codeact
