# Undoes POSIX mode, which served only to make a login shell read this file.
set +o posix
shopt -u inherit_errexit 2>/dev/null
# Some defaults differ in that mode. A value that is exported came from the user.
if [[ ${HISTFILE-} == ~/.sh_history ]] && ! [[ $(declare -p HISTFILE) =~ ^declare\ -[a-z]*x ]]; then
  HISTFILE=~/.bash_history
fi
if [[ ${MAILCHECK-} == 600 ]] && ! [[ $(declare -p MAILCHECK) =~ ^declare\ -[a-z]*x ]]; then MAILCHECK=60; fi
