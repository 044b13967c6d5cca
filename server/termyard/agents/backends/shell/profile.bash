# Reads the files of a login shell. In a function, their `declare` would make local variables.
if [[ -e /etc/profile ]]; then . /etc/profile; fi
if [[ -e ~/.bash_profile ]]; then
  \. ~/.bash_profile
elif [[ -e ~/.bash_login ]]; then
  \. ~/.bash_login
elif [[ -e ~/.profile ]]; then
  \. ~/.profile
fi
