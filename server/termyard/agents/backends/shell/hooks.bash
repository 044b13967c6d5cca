# Marks commands. The hooks run in command substitutions, so they change neither `$?` nor `$_`, set off no DEBUG trap,
# and never become the foreground job.
# The user's aliases and options are in force here, and the syntax is that of bash 3.2.

# Prints a mark, and adds the newest entry of the history to it.
function __termyard_mark {
  builtin local LC_ALL=C HISTTIMEFORMAT= entry= pattern='^ *([0-9]+)[* ] (.*)$'
  if [[ -o history && $1 != D*marks=all ]]; then entry=$(builtin history 1); fi
  if [[ ${entry:0:1000} =~ $pattern ]]; then
    entry=${BASH_REMATCH[2]//\%/%25}
    entry=${entry//;/%3B}
    entry=${entry//$'\n'/%0A}
    entry=";entry=${BASH_REMATCH[1]};cmdline_url=${entry//[[:cntrl:]]/ }"
  fi
  builtin printf '\033]133;%s%s\007' "$1" "$entry" >/dev/tty
}

function __termyard_start {
  if [[ ${PROMPT_COMMAND[*]-} != *__termyard_end* ]]; then
    __termyard_mark 'D;;termyard=1;marks=none'
  elif [[ ${HISTCONTROL-} == *ignore[sb]* || -n ${HISTIGNORE-} ]]; then
    # The history may have left this command out, and then its newest entry is an earlier one.
    __termyard_mark 'C;termyard=1;unsure=1'
  else
    __termyard_mark 'C;termyard=1'
  fi
}

function __termyard_end {
  builtin local code=$1 marks=ends
  if [[ ${PS0-} == *__termyard_start* ]]; then marks=all; fi
  # At the first prompt, bash-preexec puts its own hook before ours, and that doesn't always pass `$?` on.
  if [[ ${PROMPT_COMMAND-} == __bp_precmd_invoke_cmd*__termyard_end* ]]; then code=${__bp_last_ret_value-$1}; fi
  __termyard_mark "D;$code;termyard=1;marks=$marks"
  builtin return "$1"
}

function __termyard_install {
  builtin local version=$((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1])) line=$'[^\n]*'
  # This closes a group with a command and a redirection that both do nothing. Expanding the latter runs the hook first.
  builtin local end='for _ in; do :; done; } 0<&0${__termyard_hooks+$({ __termyard_end $?; } 2>/dev/null)}'
  builtin local exported='^declare -[b-z]*x' command="${PROMPT_COMMAND+$(builtin declare -p PROMPT_COMMAND)}"
  builtin local prompt="${PS0+$(builtin declare -p PS0)}"
  # The brackets keep this pattern from matching itself.
  builtin local compares="BASH_[C]OMMAND$line=${line}PROMPT_COMMAND"
  # An audited shell makes it read-only.
  if ! (builtin unset PROMPT_COMMAND) 2>/dev/null; then builtin return; fi
  # With this option, a DEBUG trap would take the hooks for the user's commands.
  if [[ -o functrace && -n $(builtin trap -p DEBUG) ]]; then builtin return; fi
  # An array can't be exported.
  if ((version >= 501)) && ! [[ $command =~ $exported ]]; then
    # Each element gets the command's `$?`. The first is left to the user, who may assign to it as to a string.
    if [[ -z ${PROMPT_COMMAND[*]+set} ]]; then PROMPT_COMMAND[1]="{ $end"; else PROMPT_COMMAND+=("{ $end"); fi
  elif [[ -n $(builtin trap -p DEBUG) && $(builtin trap -p DEBUG; builtin declare -f) =~ $compares ]]; then
    builtin return # That trap would no longer recognise the user's PROMPT_COMMAND.
  else
    PROMPT_COMMAND=$'{\n'${PROMPT_COMMAND-}$'\n'$end
  fi
  if ((version >= 404)) && builtin shopt -q promptvars && (builtin unset PS0) 2>/dev/null; then
    PS0='${__termyard_hooks+$({ __termyard_start; } 2>/dev/null)}'${PS0-}
    if ! [[ $prompt =~ $exported ]]; then builtin export -n PS0; fi
  fi
  if ! [[ $command =~ $exported ]]; then builtin export -n PROMPT_COMMAND; fi
  # A nested shell inherits a prompt that the user has exported. Without this variable, our part of it does nothing.
  builtin export -n __termyard_hooks=
  builtin export -fn __termyard_mark __termyard_start __termyard_end
}

# Without this, a function doesn't see the DEBUG trap.
builtin declare -ft __termyard_install
__termyard_install
builtin unset -f __termyard_install
