#!/bin/sh
# Makes sure that the tests have a browser: one on PATH, else Debian's, else Playwright's own.
set -eu
playwright=$1

for name in chromium chromium-browser google-chrome; do
  command -v "$name" >/dev/null && exit 0
done

if [ "$(id -u)" = 0 ]; then as_root=env; else as_root="sudo -n"; fi
# Ubuntu's package of that name only installs a snap.
if grep -qsx 'ID=debian' /etc/os-release && $as_root true 2>/dev/null &&
  $as_root apt-get update -qq &&
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium >/dev/null; then
  exit 0
fi

exec "$playwright" install chromium
