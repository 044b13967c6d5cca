"""A fake `launchctl`, which runs a job as launchd does, and has the real one's exit codes and its late unloading.

Its state is in ~/launchd: `calls`, the job's `pid`, and the flags `disabled`, `no-desktop` and `refuses`.
"""

import json
import os
import plistlib
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

STATE = Path.home() / "launchd"
PID, LOADED, DRAINING, DISABLED = (STATE / name for name in ("pid", "loaded", "draining", "disabled"))
DOMAIN = f"gui/{os.getuid()}"


def fail(code, message):
    print(message, file=sys.stderr)
    sys.exit(code)


def is_running():
    with suppress(OSError):
        return Path(f"/proc/{PID.read_text()}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def start(job):
    env = {"HOME": str(Path.home()), "PATH": "/usr/bin:/bin:/usr/sbin:/sbin", **job["EnvironmentVariables"]}
    with Path(job["StandardOutPath"]).open("a") as stdout, Path(job["StandardErrorPath"]).open("a") as stderr:
        files = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr}
        PID.write_text(str(subprocess.Popen(job["ProgramArguments"], env=env, cwd="/", process_group=0, **files).pid))


def main(verb, target, *more):
    with (STATE / "calls").open("a") as calls:
        print(json.dumps(sys.argv[1:]), file=calls)
    if DRAINING.exists() and not is_running():
        LOADED.unlink(missing_ok=True)
        with suppress(ProcessLookupError):  # As launchd would without AbandonProcessGroup, which is the harder case.
            os.killpg(int(PID.read_text()), signal.SIGKILL)
    is_loaded = LOADED.exists() and target == f"{DOMAIN}/{LOADED.read_text()}"
    if (STATE / "no-desktop").exists() or not target.startswith(DOMAIN):
        fail(125, "Could not print domain: 125: Domain does not support specified action")
    if verb == "print" and not (target == DOMAIN or is_loaded):
        fail(113, "Bad request.\nCould not find service in domain for user gui")
    elif verb == "enable":
        DISABLED.unlink(missing_ok=True)
    elif verb == "bootout":
        if not is_loaded:
            fail(3, "Boot-out failed: 3: No such process")
        DRAINING.touch()
        if is_running():
            os.kill(int(PID.read_text()), signal.SIGTERM)
    elif verb == "bootstrap":
        if (STATE / "refuses").exists():
            fail(1, "Bootstrap failed: 1: Operation not permitted")
        if LOADED.exists() or DISABLED.exists() or DRAINING.exists():
            if not LOADED.exists():
                DRAINING.unlink(missing_ok=True)  # The first try after an unload fails too.
            fail(5, "Bootstrap failed: 5: Input/output error\nTry re-running the command as root for richer errors.")
        job = plistlib.loads(Path(*more).read_bytes())
        LOADED.write_text(job["Label"])
        start(job)


if __name__ == "__main__":
    main(*sys.argv[1:])
