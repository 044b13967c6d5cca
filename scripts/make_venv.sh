#!/bin/sh
# make_venv.sh [PYTHON] makes .venv afresh, with that Python or else the first on PATH that will do.
# make_venv.sh --check only says, by its status, whether the .venv that is there can be used.
set -u
# The same as `requires-python` in pyproject.toml.
oldest=3.11

is_new_enough() {
  "$1" -c "import sys; sys.exit(sys.version_info < (${oldest%.*}, ${oldest#*.}))" 2>/dev/null
}

# pip goes missing when the Python that .venv links to is replaced by another version.
is_usable() {
  is_new_enough .venv/bin/python && [ -x .venv/bin/pip ] && .venv/bin/python -c 'import pip' 2>/dev/null
}

# Exits if it succeeds.
try() {
  is_new_enough "$1" || return
  # It may be the one in .venv, which is about to go.
  base=$("$1" -c 'import sys; print(sys._base_executable)')
  if [ -e .venv ]; then echo "Replacing .venv."; fi
  is_touched=yes
  rm -rf .venv
  "$base" -m venv .venv && is_usable && exit
  unable=$base
}

if [ "${1-}" = --check ]; then
  is_usable
  exit
fi

unable= is_touched=
# A .venv that may work in other ways, such as one from uv, stays until there is a Python to replace it.
trap 'is_usable || { [ -z "$is_touched" ] && is_new_enough .venv/bin/python; } || rm -rf .venv' EXIT
trap 'exit 1' HUP INT TERM
if [ -n "${1-}" ]; then
  try "$1"
  found="$1 is missing or older"
else
  found="PATH has none"
  try python3
  IFS=:
  for folder in $PATH; do
    for python in "$folder"/python3 "$folder"/python3.[1-9][0-9]; do
      try "$python"
    done
  done
fi

if [ -n "$unable" ]; then
  echo "$unable could not make .venv. On Debian and Ubuntu, it needs the package python3-venv." >&2
else
  echo "Termyard needs Python $oldest or later, and $found." >&2
  echo "Install one, as with \`brew install python\` on macOS, or name yours: make run PYTHON=/path/to/python" >&2
fi
exit 1
