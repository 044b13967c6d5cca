"""Finds a Python for what runs in terminals. An upgrade may delete the server's own while they are running."""

import os
import shlex
import sys
import sysconfig
from pathlib import Path

# The link is resolved now, while it leads somewhere. The hook client and set_up.py run on Python 3.9 or later.
PYTHONS = (str(Path(sys.executable).resolve()), sys.executable, "/usr/bin/python3")
SAME_VERSION = f"python{sys.version_info.major}.{sys.version_info.minor}"
RUN_FROM_PACKAGES = (
    "import runpy, site, sys; site.addsitedir(sys.argv.pop(1)); runpy.run_module('termyard', None, '__main__')"
)
GONE = "termyard: Termyard or its Python has been removed. Install Termyard again, and restart its server."


def any_python() -> tuple[str, ...]:
    """Return the argv that runs a script which needs only the standard library. Blocking."""
    found = next(((python,) for python in PYTHONS if os.access(python, os.X_OK)), ("/usr/bin/env", "python3"))
    # -I -S skips site packages, and ignores the user's PYTHON* variables.
    return (*found, "-I", "-S")


def hook_script(client: Path) -> str:
    """Return the text of `bin/hook`, which must never fail an agent or print an error."""
    return f"""#!/bin/sh
run() {{ [ -x "$python" ] && exec "$python" -I -S {shlex.quote(str(client))} "$@" 2>/dev/null; }}
for python in {shlex.join(PYTHONS)}; do run "$@"; done
python=$(command -v python3) && run "$@"
exit 0
"""


def command_script(command: str) -> str:
    """Return a script that runs `termyard COMMAND`: by our Python, by one that fits our packages, or from PATH."""
    own, packages = shlex.quote(sys.executable), shlex.quote(sysconfig.get_path("purelib"))
    return f"""#!/bin/sh
[ -x {own} ] && exec {own} -E -P -m termyard {command} "$@"
[ -d {packages} ] && {SAME_VERSION} -IS -c '' 2>/dev/null &&
  exec {SAME_VERSION} -I -S -c {shlex.quote(RUN_FROM_PACKAGES)} {packages} {command} "$@"
termyard --version >/dev/null 2>&1 && exec termyard {command} "$@"
echo {shlex.quote(GONE)} >&2
exit 127
"""
