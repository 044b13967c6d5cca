# Marks commands. The functions are defined before any of the user's aliases.
# Their error output is dropped, so that `set -x` doesn't show them.

# It writes to the terminal itself, since a prompt theme may have redirected the output.
__termyard_mark() {
  builtin printf '\033]133;%s\007' "$1" 2>/dev/null >/dev/tty
}

__termyard_start() { {
  builtin emulate -L zsh
  local line=${1[1,1000]//\%/%25}
  line=${${${line//;/%3B}//$'\n'/%0A}//[[:cntrl:]]/ }
  __termyard_mark "C;termyard=1;cmdline_url=$line"
  __termyard_add_hooks
} 2>/dev/null; }

__termyard_end() { {
  local code=$?
  builtin emulate -L zsh
  __termyard_mark "D;$code;termyard=1;marks=all"
  __termyard_add_hooks
} 2>/dev/null; }

# Each hook puts the other back, in case a command has replaced its list.
__termyard_add_hooks() {
  builtin emulate -L zsh
  typeset -ga precmd_functions preexec_functions
  (( $precmd_functions[(Ie)__termyard_end] )) || precmd_functions=(__termyard_end $precmd_functions)
  (( $preexec_functions[(Ie)__termyard_start] )) || preexec_functions+=(__termyard_start)
}

# This runs at the first prompt, so that the user's files can neither see the hooks nor remove them.
builtin zmodload zsh/sched 2>/dev/null && builtin sched +0 __termyard_end

# Zsh reads the user's other files by itself, now that ZDOTDIR is theirs again.
if [[ -r ${ZDOTDIR-$HOME}/.zshenv ]]; then builtin source "${ZDOTDIR-$HOME}/.zshenv"; fi
