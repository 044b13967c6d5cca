"""Installs small fake programs, for behaviour that a real one can't be made to show."""

import json
import sys

from tests.support.wait import wait_until

RECORDER = """
import json, os, sys
if "TERMYARD_SESSION_ID" not in os.environ:
    sys.exit()  # A probe. The help lists no flags, so the agent keeps all the flags of its backend.
with open(os.path.expanduser("~/launch-" + os.environ["TERMYARD_SESSION_ID"]), "a") as log:
    print(json.dumps({"argv": sys.argv[1:], "env": dict(os.environ), "cwd": os.getcwd()}), file=log)
print("fake agent ready", flush=True)
sys.stdin.read()
"""


def install_python(server, name, source):
    return server.install(name, f"#!{sys.executable} -IS\n{source}")


def install_script(server, name, script):
    """Installs a bash script as an agent. It runs only in a session, and exits at once when probed."""
    return server.install(name, f'#!/bin/bash\n[ "$TERMYARD_SESSION_ID" ] || exit 0\n{script}')


def install_recorder(server, name="claude"):
    """Installs an agent that records its arguments, environment and folder, and then waits."""
    return install_python(server, name, RECORDER)


def recorded_launch(server, id, number=1):
    """Waits for the recorder to start for the `number`th time in this session, and returns what it recorded."""
    log = server.home / f"launch-{id}"
    wait_until(lambda: log.exists() and log.read_text().count("\n") >= number, explain=lambda: server.screen(id))
    return json.loads(log.read_text().splitlines()[number - 1])


def run_python(server, source, **options):
    """Opens a session that runs the Python `source` in place of its shell, and returns its id."""
    session = server.open_shell(**options)
    program = install_python(server, f"program-{session['id']}", source)
    server.type(session["id"], f"clear; exec '{program}'\r")
    return session["id"]
