"""What is wrong with the server itself, or has been put right. The page, `/healthz` and `doctor` show it."""

import secrets
from datetime import UTC, datetime
from typing import Literal

from termyard.core.tabs import Broadcast
from termyard.model.base import Output
from termyard.model.errors import Conflict, NotFound
from termyard.model.machines import LOCAL

Severity = Literal["outage", "problem", "repaired"]


class Notice(Output):
    id: str
    machine: str = LOCAL
    topic: str
    """What it is about, such as `terminals`. A machine has at most one notice for each topic."""
    severity: Severity
    """An `outage` or a `problem` goes when its cause does. What has been `repaired` stays until it is dismissed."""
    message: str
    remedy: str | None
    since: datetime


class NoticesMessage(Output):
    type: Literal["notices"] = "notices"
    notices: list[Notice]


class Health:
    def __init__(self, broadcast: Broadcast) -> None:
        self._broadcast = broadcast
        self._by_topic: dict[str, Notice] = {}

    @property
    def notices(self) -> list[Notice]:
        return list(self._by_topic.values())

    def report(self, topic: str, severity: Severity, message: str, remedy: str | None = None) -> None:
        """Show a notice in place of the topic's earlier one."""
        earlier = self._by_topic.get(topic)
        if earlier and (earlier.severity, earlier.message, earlier.remedy) == (severity, message, remedy):
            return
        self._by_topic[topic] = Notice(
            id=secrets.token_hex(6),
            topic=topic,
            severity=severity,
            message=message,
            remedy=remedy,
            since=datetime.now(UTC),
        )
        self._announce()

    def clear(self, topic: str) -> None:
        if self._by_topic.pop(topic, None):
            self._announce()

    def dismiss(self, id: str) -> None:
        notice = next((each for each in self.notices if each.id == id), None)
        if not notice:
            raise NotFound(f"There is no notice {id!r}. It may have been dismissed in another tab.")
        if notice.severity != "repaired":
            raise Conflict("This notice goes when its cause does.")
        self.clear(notice.topic)

    def _announce(self) -> None:
        self._broadcast.send(NoticesMessage(notices=self.notices))
