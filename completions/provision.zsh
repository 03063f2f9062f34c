#compdef provision
# Completes `provision` in zsh.
_provision() {
  local -a answer
  answer=("${(@f)$(command provision __complete "${(@)words[2,CURRENT-1]}" ":$PREFIX" 2>/dev/null)}")
  compadd -- "${(@)answer[2,-1]}"
  case $answer[1] in
    :files) _files ;;
    :folders) _files -/ ;;
  esac
}

# From fpath, this file is the function's first call.
if [[ $funcstack[1] == _provision ]]; then
  _provision "$@"
else
  compdef _provision provision
fi
