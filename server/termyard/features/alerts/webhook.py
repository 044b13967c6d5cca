"""Posts alerts to the user's webhook, in the format that ntfy takes."""

import base64
import logging
from urllib.parse import quote

from termyard.core.container import Service
from termyard.features.alerts.http_sender import HttpSender, PostResult
from termyard.features.alerts.incidents import Alert, IncidentKind
from termyard.features.alerts.preferences import Preferences
from termyard.model.redaction import redact

log = logging.getLogger(__name__)

# ntfy shows a tag that names an emoji as that emoji.
PRIORITY_AND_TAG: dict[IncidentKind | None, tuple[str, str]] = {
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
        self._sender = HttpSender("The webhook")
        self.problem: str | None = None  # Why the last post failed.

    async def stop(self) -> None:
        await self._sender.close()

    async def send(self, alert: Alert, without_text: Alert) -> PostResult | None:
        """Post an alert. Return None if there is no webhook."""
        if not (target := self._preferences.saved.webhook):
            return None
        # Unlike a push, this can be read by the server that relays it, and no pattern finds every secret in a command.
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
        result = await self._sender.post(target.url, headers, redact(alert.body, {}).encode())
        if target is self._preferences.saved.webhook:
            self.problem = None if result.ok else result.detail
        if not result.ok:
            log.warning("An alert was not delivered. %s", result.detail)
        return result


def _as_header(text: str) -> str:
    """Encode the text as in RFC 2047, if it is not safe in a header."""
    if text.isascii() and text.isprintable() and "=?" not in text:
        return text
    return f"=?UTF-8?B?{base64.b64encode(text.encode()).decode()}?="
