# Ends as a login shell does, though it was not started as one.
function logout { builtin exit "$@"; }
builtin export -fn logout
if [[ -e ~/.bash_logout && -z $(builtin trap -p EXIT) ]]; then builtin trap '\. ~/.bash_logout' EXIT; fi
