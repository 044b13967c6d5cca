"""Runs a release from git history, and writes what the tests keep of it: `python -m tests.release.record VERSION`.

Run it once, when the release is made. What it has written for an earlier release never changes.
"""

import getpass
import json
import re
import shutil
import socket
import sys
import tempfile
from contextlib import closing
from datetime import UTC, date, datetime
from pathlib import Path

from tests.release.installation import Installation
from tests.release.releases import CHECKOUT, KEPT, RELEASES
from tests.release.sample_data import fill
from tests.release.stored import DAY, StoredData, prepare_home
from tests.support.alert_receiver import AlertReceiver
from tests.support.machine import Machine
from tests.support.server import Server

LISTS = [
    *("sessions", "inbox", "follow-ups", "projects", "canvas/nodes", "canvas/closed", "links", "presets"),
    *("accounts", "config", "devices", "alerts", "alerts/push-key", "worktrees/offer?cwd=~/app"),
]
# A later release may reword these, unless the text was stored.
WORDING = ("reason", "warning", "resume_problem")


def record_data(installation, root, kept):
    with AlertReceiver() as receiver, closing(Machine(root / "gpu")) as gpu:
        gpu.installed.unlink()
        gpu.installed.symlink_to(installation.command)
        with closing(Server(root, installation.command)) as server:
            server.token = None
            prepare_home(server)
            facts = fill(gpu.add_to(server).start(), gpu, receiver)
        stored = StoredData(kept, root, receiver.url)
        stored.pack()
        stored.write("facts.json", as_json(facts | {"recorded_on": str(datetime.now(UTC).date())}))


def record_answers(installation, root, kept):
    """The release opens the packed files just as the tests will, so that its answers are the ones to expect."""
    with AlertReceiver() as receiver, closing(Server(root, installation.command)) as server:
        stored = StoredData(kept, root, receiver.url)
        facts, started_at = json.loads(stored.read("facts.json")), datetime.now(UTC)
        stored.open_with(server)

        def get(path):
            return server.api.get(path).raise_for_status().json()

        paths = [f"/api/{name}" for name in LISTS]
        for session in get("/api/sessions")["sessions"]:
            if session["machine"] == "local":
                paths += [f"/api/sessions/{session['id']}/{part}" for part in ("timeline", "screen?scrollback=true")]
        answers = {path: get(path) for path in paths}
        # These describe the running server, and not what is stored.
        del answers["/api/alerts"]["link_url"], answers["/api/config"]["built_ins"]
        diff, transcript = f"/api/diffs/{facts['diff']}", f"/api/sessions/{facts['alerted']}/transcript"
        answers[diff] = {"diff": {"comments": get(diff)["diff"]["comments"]}}
        answers[transcript] = {"entries": get(transcript)["entries"]}
        document = get("/api/openapi.json")

    text = as_json(without_transients(answers, started_at, stored.read("data/termyard.sql")))
    stored.write("answers.json", DAY.sub(lambda found: str(date.fromisoformat(found[0]) - stored.shift), text))
    (kept / "openapi.json").write_text(as_json(document))


def without_transients(value, started_at, dump):
    """Drops the timestamps and messages that the server has generated since it started."""

    def is_transient(key, field):
        if not isinstance(field, str):
            return False
        return datetime.fromisoformat(field) >= started_at if DAY.match(field) else key in WORDING and field not in dump

    if isinstance(value, list):
        return [without_transients(each, started_at, dump) for each in value]
    if isinstance(value, dict):
        return {
            key: without_transients(each, started_at, dump)
            for key, each in value.items()
            if not is_transient(key, each)
        }
    return value


def record_commands(installation, root, kept):
    """Writes one line for each command, with the flags that its help shows."""

    def lines(*command):
        help = server.run(*command, "--help", env={"COLUMNS": "300"}).stdout
        options, _, commands = help.partition("─ Commands ─")
        kinds = dict(re.findall(r"(?m)^│ (--[\w-]+) +<?(\w+)", options))
        flags = (flag if kind == "bool" else f"{flag}=VALUE" for flag, kind in kinds.items() if flag != "--help")
        yield " ".join(["termyard", *command, *flags])
        for name in re.findall(r"(?m)^│ (\w+)", commands):
            yield from lines(*command, name)

    with closing(Server(root, installation.command)) as server:
        (kept / "commands.txt").write_text("".join(f"{line}\n" for line in lines()))


def as_json(value, depth=3, indent=""):
    """Formats JSON with indentation. Anything deeper than `depth` stays on one line."""
    if not (depth and value and isinstance(value, dict | list)):
        return json.dumps(value, ensure_ascii=False)
    is_object = isinstance(value, dict)
    entries = (
        ((f"{json.dumps(key)}: ", each) for key, each in value.items()) if is_object else (("", each) for each in value)
    )
    body = ",\n".join(f"{indent}  {label}{as_json(each, depth - 1, indent + '  ')}" for label, each in entries)
    return f"{'{' if is_object else '['}\n{body}\n{indent}{'}' if is_object else ']'}" + ("" if indent else "\n")


def require_nothing_of_this_machine(kept, scratch):
    names = (scratch, CHECKOUT, sys.prefix, f"{Path.home()}/", f"{getpass.getuser()}@", socket.gethostname())
    pattern = re.compile("|".join(rf"(?<![\w@]){re.escape(str(name))}(?!\w)" for name in names))
    for path in filter(Path.is_file, kept.rglob("*")):
        if found := pattern.search(path.read_text(errors="replace")):
            sys.exit(f"{path} holds {found[0]!r}, which belongs to this machine.")


def main(version):
    kept = KEPT / version
    for folder in ("data", "home"):
        shutil.rmtree(kept / folder, ignore_errors=True)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        installation = Installation(scratch / "venv").install_release(RELEASES[version])
        for step in (record_data, record_answers, record_commands):
            step(installation, scratch / step.__name__, kept)
    require_nothing_of_this_machine(kept, scratch)


if __name__ == "__main__":
    main(*sys.argv[1:])
