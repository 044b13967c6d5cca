"""Decides which changes of a session's status are incidents, and writes the text of their alerts."""

import re
import secrets
from datetime import datetime
from pathlib import PurePosixPath
from typing import Literal, NamedTuple, Self, get_args
from urllib.parse import quote

from termyard.features.projects import Project
from termyard.model.base import Output
from termyard.model.machines import LOCAL
from termyard.model.status import RequestKind, State, Status
from termyard.sessions.model import Session
from termyard.status.tracked import truncate
from termyard.store.database import Row

IncidentKind = Literal["blocked", "waiting", "done", "error", "exited"]
KINDS: tuple[IncidentKind, ...] = get_args(IncidentKind)

# A request can be hidden by another and then return. It must not alert again.
REMEMBERED_INCIDENTS = 32

# With these limits, an alert of four-byte characters still fits the 4096 bytes that push services and ntfy take.
MAX_NAME_LENGTH = 60
MAX_BODY_LENGTH = 500

UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
KIND_PHRASES: dict[IncidentKind, str] = {
    "blocked": "needs you",
    "waiting": "has a question",
    "done": "has finished",
    "error": "has failed",
    "exited": "has exited",
}
STUCK_NOTE = "\nIts follow-ups are waiting for you."
REQUEST_TEXTS = {
    RequestKind.PERMISSION: "It asks for permission.",
    RequestKind.QUESTION: "It waits for your answer.",
    RequestKind.AUTH: "It asks you to sign in.",
}


class Incident(Row):
    key: str
    kind: IncidentKind
    text: str
    since: datetime
    is_unread: bool

    @classmethod
    def from_status(cls, status: Status) -> Self | None:
        kind = next((kind for kind in KINDS if kind == status.state), None)
        if kind is None:
            return None
        key = status.request.id if status.request else f"{kind}-{status.since.timestamp():.6f}"
        text = status.request.summary if status.request else status.reason
        return cls(key=key, kind=kind, text=text, since=status.since, is_unread=status.unread)


class IncidentHistory(Row):
    """One session's current incident, and the incidents that have already caused an alert."""

    current: Incident | None = None
    closed: tuple[str, ...] = ()
    """The keys of the incidents that have caused an alert, newest last."""

    @property
    def unread(self) -> Incident | None:
        return self.current if self.current and self.current.is_unread else None

    @property
    def due(self) -> Incident | None:
        return self.unread if self.unread and self.unread.key not in self.closed else None

    def close(self, incident: Incident) -> "IncidentHistory":
        return IncidentHistory(current=self.current, closed=(*self.closed, incident.key)[-REMEMBERED_INCIDENTS:])

    def updated(self, status: Status, *, after_gap: bool = False, is_stuck: bool = False) -> "IncidentHistory":
        """Return the history after a new status.

        `after_gap` means that states may have been missed, and `is_stuck` that the session's follow-ups are.
        """
        before, now = self.current, Incident.from_status(status)
        if before and now:
            if status.state is State.EXITED and before.is_unread and now.is_unread:
                # The unread mark is left from the earlier state. A result outlives its process, but a question doesn't.
                now = before if before.kind in ("done", "error") else now.model_copy(update={"key": before.key})
            elif is_stuck and before.since == now.since and now.is_unread and not before.is_unread:
                # A result is unread again if the follow-up that came after it has started no turn.
                now = now.model_copy(update={"key": f"{now.key}-stuck"})
            elif not status.request and _is_same_incident(before, now, after_gap):
                now = now.model_copy(update={"key": before.key})
        return IncidentHistory(current=now, closed=self.closed)


def _is_same_incident(before: Incident, now: Incident, after_gap: bool) -> bool:
    is_repeat = not after_gap and (before.is_unread or now.kind == "error")
    return before.kind == now.kind and (before.since == now.since or is_repeat)


class Alert(Output):
    id: str
    """It is the same on every channel, so that a browser shows the alert once."""
    session: str | None
    """Null in a test alert, as is `kind`."""
    kind: IncidentKind | None
    title: str
    body: str
    url: str


class AlertVersions(NamedTuple):
    whole: Alert
    # This has no text from the agent or a prompt.
    without_text: Alert


class AlertMessage(Output):
    type: Literal["alert"] = "alert"
    alert: Alert


def build_alert(session: Session, project: Project, incident: Incident, server_url: str) -> AlertVersions:
    place = (PurePosixPath(session.cwd).name or session.cwd) if project.is_home else project.name
    note = STUCK_NOTE if session.follow_ups_stuck else ""
    alert = Alert(
        id=f"{session.id}/{incident.key}",
        session=session.id,
        kind=incident.kind,
        title=_title(place, session.title, session, incident.kind),
        body=_clip(incident.text, MAX_BODY_LENGTH - len(note)) + note,
        url=f"{server_url}/#session={quote(session.id)}",
    )
    plain = _without_text(alert, session, project, incident)
    return AlertVersions(alert, plain.replace(body=plain.body + note))


def _without_text(alert: Alert, session: Session, project: Project, incident: Incident) -> Alert:
    """Remove all text from the agent or a prompt. A session's title and a worktree's name can contain that too."""
    request = session.status.request
    title = _title(project.name, session.plain_title or session.agent, session, incident.kind)
    body = REQUEST_TEXTS[request.kind] if request else f"It {KIND_PHRASES[incident.kind]}."
    return alert.replace(title=title, body=body)


def sample_alert(channel: str, server_url: str) -> Alert:
    body = f"Alerts reach you by {channel}."
    return Alert(id=secrets.token_hex(8), session=None, kind=None, title="Termyard test", body=body, url=server_url)


def _title(place: str, title: str, session: Session, kind: IncidentKind) -> str:
    where = "" if session.machine == LOCAL else f" on {session.machine}"
    who = _name(title)
    if session.agent.lower() not in who.lower():
        who += f" ({_name(session.agent)})"
    return f"{_name(place)}{where}: {who} {KIND_PHRASES[kind]}"


def _name(text: str) -> str:
    return _clip(" ".join(text.split()), MAX_NAME_LENGTH)


def _clip(text: str, length: int) -> str:
    return truncate(UNPRINTABLE.sub(" ", text).strip(), length)
