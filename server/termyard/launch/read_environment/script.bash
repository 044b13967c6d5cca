builtin trap - DEBUG; builtin set +e +o history
# Prints the environment after the rc files, and again after a `cd` and a prompt. See shell_reader.py.

_termyard_print() {
  builtin printf '%s<%s\n' "$TERMYARD_MARK" "$1"
  /usr/bin/env -0
  builtin printf '%s>' "$TERMYARD_MARK"
}
_termyard_print rc
if [[ -n ${TERMYARD_HAS_TERMINAL-} ]]; then exec <&9; fi

# A prompt hook may save or record the history.
builtin declare HISTFILE=/dev/null
function history { :; }
preexec_functions=()
builtin unset -f preexec

# Version managers replace `cd` with a function or an alias.
cd "$TERMYARD_FOLDER" >/dev/null
[[ . -ef $TERMYARD_FOLDER ]] || builtin cd "$TERMYARD_FOLDER"
for _termyard_hook in ${PROMPT_COMMAND[@]+"${PROMPT_COMMAND[@]}"}; do
  builtin eval "$_termyard_hook" >/dev/null
done
builtin trap - DEBUG
_termyard_print folder

# The shell is killed here. An exit would run the user's logout files.
exec /usr/bin/env sleep 30
