#!/bin/sh
# Makes sure that the tests have Firefox, WebKit, their drivers and a display. Run it from the repository's root.
set -eu

packages=
for pair in firefox-esr:firefox-esr WebKitWebDriver:webkit2gtk-driver Xvfb:xvfb; do
  command -v "${pair%:*}" >/dev/null || packages="$packages ${pair#*:}"
done

if [ "$packages" ]; then
  if [ "$(id -u)" != 0 ]; then
    echo "The tests need more programs. On Debian: sudo apt-get install$packages" >&2
    exit 1
  fi
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $packages >/dev/null
fi

# Debian has no package of it.
if command -v geckodriver >/dev/null || [ -x .venv/geckodriver/bin/geckodriver ]; then
  exit 0
fi
if ! command -v micromamba >/dev/null; then
  echo "Put geckodriver on PATH, or micromamba to fetch it." >&2
  exit 1
fi
micromamba create --quiet --yes --prefix "$PWD/.venv/geckodriver" --channel conda-forge geckodriver
