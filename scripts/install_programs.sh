#!/bin/sh
# Makes sure that the tests have some programs. Each argument is a program and its Debian package, as in sshd:openssh-server.
set -eu
PATH=$PATH:/usr/sbin

packages=
for pair in "$@"; do
  command -v "${pair%:*}" >/dev/null || packages="$packages ${pair#*:}"
done
[ "$packages" ] || exit 0

# Not by sudo: on a developer's own machine, these packages would start daemons.
if [ "$(id -u)" != 0 ]; then
  echo "The tests need more programs. On Debian: sudo apt-get install$packages" >&2
  exit 1
fi
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $packages >/dev/null
