# shellcheck shell=bash
# Completion for tombac, in bash, and in zsh after `autoload -U bashcompinit && bashcompinit`. The tool supplies the words.

# The functions of the Metal files on the line, and their arguments.
_tombac_names() {
    local word files=()
    for word in "${COMP_WORDS[@]:2:COMP_CWORD-2}"; do
        [[ $word == *.metal || $word == *.tbclib ]] && files+=("$word")
    done
    ((${#files[@]})) && timeout 2 "$1" info "${files[@]}" 2>/dev/null |
        sed -nE 's/^(kernel|vertex|fragment) ([^ ]+).*/\2/p; s/^  [a-z]+[0-9]+ +([[:alnum:]_]+).*/\1=/p'
}

_tombac() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words=
    if ((COMP_CWORD == 1)); then
        words=$("$1" --help | sed -nE 's/^  ([a-z]+)  +[A-Z].*/\1/p')
    elif [[ $previous == --device ]]; then
        words="cpu cuda"
    elif [[ $current == -* ]]; then
        words=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -nE 's/^  (-[-[:alnum:]]+=?).*/\1/p')
    elif [[ $current != = && $previous != = ]]; then
        words=$(_tombac_names "$1")
    fi
    # shellcheck disable=SC2207  # The words hold no spaces, and zsh has no mapfile.
    COMPREPLY=($(compgen -W "$words" -- "$current"))
    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
}

complete -o default -F _tombac tombac
