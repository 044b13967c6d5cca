"""What an alert says, on every channel."""

import re
import secrets
from pathlib import PurePosixPath
from typing import Literal
from urllib.parse import quote

from termyard.features.alerts.incidents import Incident, Kind
from termyard.features.projects import Project
from termyard.model.base import Output
from termyard.model.machines import LOCAL
from termyard.model.status import RequestKind
from termyard.sessions.model import Session
from termyard.status.tracked import truncate

# With these, an alert of four-byte characters still fits the 4096 bytes that push services and ntfy take.
MAX_NAME_LENGTH = 60
MAX_BODY_LENGTH = 500

UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
HAPPENINGS: dict[Kind, str] = {
    "blocked": "needs you",
    "waiting": "has a question",
    "done": "has finished",
    "error": "has failed",
    "exited": "has exited",
}
REQUESTS = {
    RequestKind.PERMISSION: "It asks for permission.",
    RequestKind.QUESTION: "It waits for your answer.",
    RequestKind.AUTH: "It asks you to sign in.",
}


class Alert(Output):
    id: str
    """The same on every channel, so that a browser shows it once."""
    session: str | None
    """Null in a test, as is `kind`."""
    kind: Kind | None
    title: str
    body: str
    url: str


class AlertMessage(Output):
    type: Literal["alert"] = "alert"
    alert: Alert


def alert_of(session: Session, project: Project, incident: Incident, server_url: str) -> Alert:
    place = (PurePosixPath(session.cwd).name or session.cwd) if project.is_home else project.name
    return Alert(
        id=f"{session.id}/{incident.key}",
        session=session.id,
        kind=incident.kind,
        title=_title(place, session.title, session, incident.kind),
        body=_clip(incident.text, MAX_BODY_LENGTH),
        url=f"{server_url}/#session={quote(session.id)}",
    )


def without_text(alert: Alert, session: Session, project: Project, incident: Incident) -> Alert:
    """With nothing from the agent or a prompt, which can also be in a session's title and a worktree's name."""
    request = session.status.request
    title = _title(project.name, session.plain_title or session.agent, session, incident.kind)
    body = REQUESTS[request.kind] if request else f"It {HAPPENINGS[incident.kind]}."
    return alert.model_copy(update={"title": title, "body": body})


def trial_alert(channel: str, server_url: str) -> Alert:
    body = f"Alerts reach you by {channel}."
    return Alert(id=secrets.token_hex(8), session=None, kind=None, title="Termyard test", body=body, url=server_url)


def _title(place: str, title: str, session: Session, kind: Kind) -> str:
    where = "" if session.machine == LOCAL else f" on {session.machine}"
    who = _name(title)
    if session.agent.lower() not in who.lower():
        who += f" ({_name(session.agent)})"
    return f"{_name(place)}{where}: {who} {HAPPENINGS[kind]}"


def _name(text: str) -> str:
    return _clip(" ".join(text.split()), MAX_NAME_LENGTH)


def _clip(text: str, length: int) -> str:
    return truncate(UNPRINTABLE.sub(" ", text).strip(), length)
