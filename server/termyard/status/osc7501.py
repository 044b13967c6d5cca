"""Parses OSC 7501, the escape sequence by which a program reports its status to the terminal."""

import base64
import re
from datetime import datetime
from typing import NamedTuple

from termyard.model.signals import Asked, Closed, Fact, Signal, StateReported, SubagentStarted
from termyard.model.status import RequestKind, Source, State

STATES = {
    "idle": State.IDLE,
    "working": State.WORKING,
    "blocked": State.BLOCKED,
    "done": State.DONE,
    "error": State.ERROR,
    "clear": State.UNKNOWN,
}
KINDS = {kind.value: kind for kind in RequestKind}
MAX_BYTES = {"msg": 2048, "title": 192, "app": 32, "id": 128}
MAX_REPORT_BYTES = 4096
RECORD_ID = re.compile(r"[\w.+-]+(/[\w.+-]+)*", re.ASCII)
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Report(NamedTuple):
    signal: Signal
    app: str | None


def read_report(body: str, at: datetime) -> Report | None:
    """Parse a report. Return None for an invalid one, which the protocol says to drop whole."""
    try:
        fields = _parse(body)
    except ValueError:
        return None
    state, kind = STATES[fields["state"]], KINDS.get(fields.get("kind", ""))
    detail = fields.get("msg") or fields.get("title", "")
    fact: Fact
    # A record with an id is a subagent or a dialog. It doesn't set the program's state, but can open a request.
    match fields.get("id"), state:
        case None, _:
            fact = StateReported(state, kind)
        case str(id), State.BLOCKED:
            fact = Asked(kind or RequestKind.PERMISSION, id)
        case str(id), State.WORKING:
            fact, detail = SubagentStarted(id, outlasts_turn=True), fields.get("title") or detail
        case str(id), _:
            fact, detail = Closed(id), ""
    return Report(Signal(fact, Source.REPORT, at, detail), fields.get("app"))


def _parse(body: str) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in body.split(":"))
    fields = {key: value for key, equals, value in pairs if equals}
    for key in fields.keys() & {"msg", "title"}:
        fields[key] = base64.b64decode(fields[key] + "=" * (-len(fields[key]) % 4), validate=True).decode()
    texts = {key: fields[key] for key in fields.keys() & MAX_BYTES.keys()}
    if (
        len(body) > MAX_REPORT_BYTES
        or fields.get("state") not in STATES
        or ("id" in fields and not RECORD_ID.fullmatch(fields["id"]))
        or any(len(text.encode()) > MAX_BYTES[key] or CONTROL.search(text) for key, text in texts.items())
    ):
        raise ValueError(body)
    return fields
