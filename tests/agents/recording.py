"""With RECORD=1, each cell of the matrix that passes is kept for tests/status/test_replays.py."""

import json
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from termyard.agents.registry import known_backends
from termyard.agents.transcripts.tail import PARSE_ERRORS
from tests.agents.install import pinned_version

IS_WANTED = bool(os.environ.get("RECORD"))
RECORDINGS = Path(__file__).parents[1] / "status" / "recordings"
MAX_STRING_LENGTH, MAX_ITEMS = 240, 8


def tap(server):
    """Call it before the server starts."""
    server.command = server.root / "tapped-termyard"
    server.command.write_text(f"#!{sys.executable}\n{Path(__file__).with_name('tap.py').read_text()}")
    server.command.chmod(0o755)


def keep(run, scenario):
    cli, root = run.rig.cli, run.rig.server.root
    terminal = run.terminals[-1]
    truth = {"states": terminal.badge.pattern, "conversation_id": terminal.badge.session["conversation_id"]}
    entries = map(json.loads, (root / "taps" / terminal.id).read_text().splitlines())
    lines = [truth, *_telling(entries, known_backends()[cli.id], root)]
    text = "".join(map(_compact, lines))
    path = RECORDINGS / f"{cli.id}-{pinned_version(cli.package)}" / f"{scenario}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    # The scratch folder, also as a CLI spells it in a file's name, and as a screen cuts it short.
    for part, stand_in in zip(root.parts[2:], ("scratch", "run", "rig"), strict=False):
        text = re.sub(rf"(?<=[/-]){re.escape(part)}(?![a-z0-9])", stand_in, text)
    path.write_text(text)


def _telling(entries, backend, root):
    """Without the polls that found nothing new, a spinner's frames, and the bulk of a transcript."""
    last, written, has_reported, has_title = {}, {}, False, False
    for entry in entries:
        if "screen" in entry:
            text = "\n".join(line.rstrip() for line in entry["screen"].splitlines())
            meaning = (backend.screens.find_dialog(text), backend.screens.is_ready(text))
            if meaning == last.get("screen", (None, False)):
                continue
            last["screen"], entry["screen"] = meaning, text if any(meaning) else ""
        elif "files" in entry:
            texts = {name: _abridge(backend, root / name, text) for name, text in entry["files"].items()}
            entry["files"] = {
                name: _change(written.get(name), text) for name, text in texts.items() if text != written.get(name)
            }
            written |= texts
            if not (entry["files"] or has_title):
                continue
            has_title = False
        elif "hook" in entry:
            entry["hook"]["payload"] = _trim(entry["hook"]["payload"])
        elif entry["event"]["kind"] == "title":
            meaning = backend.titles and backend.titles.read(entry["event"].get("text", ""))
            if not meaning or (has_reported and meaning == last.get("title")):
                continue
            last["title"], has_title = meaning, True
        else:
            has_reported |= entry["event"]["kind"] == "report"
            last.pop("screen", None)
        yield entry


def _abridge(backend, path, text):
    """Without the records that its reader passes over, and with long texts cut short."""
    if path.suffix != ".jsonl":
        return text
    reader, kept = backend.transcripts.reader(path), []
    for line in text.splitlines():
        before = repr(vars(reader))
        with suppress(*PARSE_ERRORS):
            record = json.loads(line)
            if list(reader.read(record)) or repr(vars(reader)) != before or not kept or len(line) < MAX_STRING_LENGTH:
                kept.append(_compact(_trim(record)))
    return "".join(kept)


def _change(old, new):
    """The mode in which to open the file, and what to write."""
    return ("a", new.removeprefix(old)) if old and new.startswith(old) else ("w", new)


def _trim(value):
    if isinstance(value, str):
        return value[:MAX_STRING_LENGTH]
    if isinstance(value, list):
        return [_trim(item) for item in value[:MAX_ITEMS]]
    return {key: _trim(item) for key, item in value.items()} if isinstance(value, dict) else value


def _compact(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")) + "\n"
