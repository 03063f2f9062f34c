# shellcheck shell=bash
# Completes `provision` in bash.
_provision() {
  local word=${COMP_WORDS[COMP_CWORD]} before=("${COMP_WORDS[@]:1:COMP_CWORD-1}") answer=() names=()
  [[ $word != = ]] || word=
  mapfile -t answer < <(command provision __complete "${before[@]}" ":$word" 2>/dev/null)
  case ${answer[0]-} in
    :files) mapfile -t names < <(compgen -f -- "${word//\\/}") ;;
    :folders) mapfile -t names < <(compgen -d -- "${word//\\/}") ;;
  esac
  ((${#names[@]} == 0)) || compopt -o filenames 2>/dev/null
  COMPREPLY=("${answer[@]:1}" "${names[@]}")
}
complete -F _provision provision
