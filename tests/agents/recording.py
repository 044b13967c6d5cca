"""With RECORD=1, saves each passing cell of the status matrix for tests/status/test_replays.py."""

import json
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from termyard.agents.registry import known_backends
from termyard.agents.transcripts.tail import PARSE_ERRORS
from tests.agents.install import pinned_version

ENABLED = bool(os.environ.get("RECORD"))
RECORDINGS = Path(__file__).parents[1] / "status" / "recordings"
MAX_STRING_LENGTH, MAX_ITEMS = 240, 8


def enable(server):
    """Makes the server record its inputs. Call it before the server starts."""
    server.command = server.root / "recording-termyard"
    server.command.write_text(f"#!{sys.executable}\n{Path(__file__).with_name('recording_server.py').read_text()}")
    server.command.chmod(0o755)


def save(run, scenario):
    cli, root = run.harness.cli, run.harness.server.root
    terminal = run.terminals[-1]
    expected = {"states": terminal.status.pattern, "conversation_id": terminal.status.session["conversation_id"]}
    entries = map(json.loads, (root / "recorded" / terminal.id).read_text().splitlines())
    lines = [expected, *_significant(entries, known_backends()[cli.id], root)]
    text = "".join(map(_compact, lines))
    path = RECORDINGS / f"{cli.id}-{pinned_version(cli.package)}" / f"{scenario}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    # Replace the scratch folder's name, also where a CLI puts it in a file name or a screen truncates it.
    for part, placeholder in zip(root.parts[2:], ("scratch", "run", "rig"), strict=False):
        text = re.sub(rf"(?:(?<=[/-])|(?<=%2F)){re.escape(part)}(?![a-z0-9])", placeholder, text)
    path.write_text(text)


def _significant(entries, backend, root):
    """Drops polls that found nothing new, a spinner's frames, and the bulk of a transcript."""
    last, written, has_reported, has_title = {}, {}, False, False
    for entry in entries:
        if "screen" in entry:
            text = "\n".join(line.rstrip() for line in entry["screen"].splitlines())
            parsed = (backend.screens.find_dialog(text), backend.screens.is_ready(text))
            if parsed == last.get("screen", (None, False)):
                continue
            last["screen"], entry["screen"] = parsed, text if any(parsed) else ""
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
        elif "process" in entry:
            pass
        elif entry["event"]["kind"] == "title":
            parsed = backend.titles and backend.titles.read(entry["event"].get("text", ""))
            if not parsed or (has_reported and parsed == last.get("title")):
                continue
            last["title"], has_title = parsed, True
        else:
            has_reported |= entry["event"]["kind"] == "report"
            last.pop("screen", None)
        yield entry


def _abridge(backend, path, text):
    """Drops the records that the transcript reader ignores, and truncates long texts."""
    if path.suffix != ".jsonl":
        return text
    if (backend.id, path.name) == ("grok", "events.jsonl"):  # It is not a transcript, and only its turns are read.
        return "".join(line for line in text.splitlines(keepends=True) if '"type":"turn_' in line)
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
