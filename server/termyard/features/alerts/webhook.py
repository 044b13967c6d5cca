"""An alert as one POST, in the form that ntfy takes."""

import base64
import logging
from urllib.parse import quote

from termyard.core.container import Service
from termyard.features.alerts.alert import Alert
from termyard.features.alerts.courier import Courier, Outcome
from termyard.features.alerts.incidents import Kind
from termyard.features.alerts.preferences import Preferences
from termyard.model.redaction import redact

log = logging.getLogger(__name__)

# ntfy shows a tag that names an emoji as that emoji.
PRIORITY_AND_TAG: dict[Kind | None, tuple[str, str]] = {
    "blocked": ("high", "raised_hand"),
    "waiting": ("high", "question"),
    "done": ("default", "white_check_mark"),
    "error": ("high", "x"),
    "exited": ("default", "stop_sign"),
    None: ("default", "bell"),
}


class Webhook(Service):
    def __init__(self, preferences: Preferences) -> None:
        self._preferences = preferences
        self._courier = Courier("The webhook")
        self.problem: str | None = None  # Of the last post.

    async def stop(self) -> None:
        await self._courier.close()

    async def send(self, alert: Alert, without_text: Alert) -> Outcome | None:
        """None when there is no webhook."""
        if not (target := self._preferences.chosen.webhook):
            return None
        # Unlike a push, this can be read by whoever carries it, and no pattern finds every secret in a command.
        alert = alert if target.include_text else without_text
        priority, tag = PRIORITY_AND_TAG[alert.kind]
        headers = {
            "Content-Type": "text/plain; charset=utf-8",
            "Title": _as_header(redact(alert.title, {})),
            "Click": quote(alert.url, safe=":/#=[]%"),
            "Priority": priority,
            "Tags": tag,
        }
        if target.token:
            headers["Authorization"] = f"Bearer {target.token}"
        outcome = await self._courier.post(target.url, headers, redact(alert.body, {}).encode())
        if target is self._preferences.chosen.webhook:
            self.problem = None if outcome.ok else outcome.detail
        if not outcome.ok:
            log.warning("An alert was not delivered. %s", outcome.detail)
        return outcome


def _as_header(text: str) -> str:
    """RFC 2047, where the text could not stand for itself."""
    if text.isascii() and text.isprintable() and "=?" not in text:
        return text
    return f"=?UTF-8?B?{base64.b64encode(text.encode()).decode()}?="
