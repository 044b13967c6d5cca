#!/bin/sh
# Makes sure that the tests have nginx, OpenSSH and systemd-analyze.
set -eu
PATH=$PATH:/usr/sbin

packages=
for pair in nginx:nginx-light sshd:openssh-server ssh:openssh-client systemd-analyze:systemd; do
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
