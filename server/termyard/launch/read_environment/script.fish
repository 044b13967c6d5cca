# Prints the environment after the rc files, and again after a `cd` and a prompt. See shell_reader.py.

function _termyard_print
    builtin printf '%s<%s\n' "$TERMYARD_MARK" $argv
    /usr/bin/env -0
    builtin printf '%s>' "$TERMYARD_MARK"
end
_termyard_print rc

# At its first prompt, fish would start to generate completions in the background.
functions --erase __fish_on_interactive

# Version managers replace `cd`, or watch PWD.
cd "$TERMYARD_FOLDER" >/dev/null
or builtin cd "$TERMYARD_FOLDER"
emit fish_prompt >/dev/null
_termyard_print folder

# The shell is killed here. An exit would run the user's exit handlers.
exec /usr/bin/env sleep 30
