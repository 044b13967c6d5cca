# Prints the environment after the rc files, and again after a `cd` and a prompt. See shell_reader.py.

_termyard_print() {
  builtin printf '%s<%s\n' "$TERMYARD_MARK" "$1"
  /usr/bin/env -0
  builtin printf '%s>' "$TERMYARD_MARK"
}
_termyard_print rc
if [[ -n ${TERMYARD_HAS_TERMINAL-} ]]; then exec <&9; fi

# A prompt hook may save the history.
builtin unset HISTFILE

# A hook may ask before it runs a folder's code. Without a terminal the question fails, which some take for a yes.
function read {
  local -a _termyard_flags=(${(M)@:#-*})
  if [[ $_termyard_flags == *[kq]* && $_termyard_flags != *u* ]]; then
    builtin read -u 0 "$@" <<<n
  else
    builtin read "$@"
  fi
}

# Version managers replace `cd`, or use the hooks that it runs.
cd "$TERMYARD_FOLDER" >/dev/null
[[ . -ef $TERMYARD_FOLDER ]] || builtin cd "$TERMYARD_FOLDER"
for _termyard_hook in precmd "${precmd_functions[@]}"; do
  (( ${+functions[$_termyard_hook]} )) && "$_termyard_hook" >/dev/null
done
_termyard_print folder

# The shell is killed here. An exit would run the user's logout files.
exec /usr/bin/env sleep 30
