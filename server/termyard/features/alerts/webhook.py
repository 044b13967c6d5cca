"""Posts alerts to the user's webhook, in the format that ntfy takes."""

import base64
import hashlib
from urllib.parse import quote

from termyard.core.container import Service
from termyard.features.alerts.http_sender import HttpSender, PostResult
from termyard.features.alerts.incidents import AlertVersions, IncidentKind
from termyard.features.alerts.preferences import Preferences
from termyard.model.redaction import redact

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

    async def stop(self) -> None:
        await self._sender.close()

    async def send(self, versions: AlertVersions, seconds: float) -> PostResult | None:
        """Post an alert once. Return None if there is no webhook."""
        if not (target := self._preferences.saved.webhook):
            return None
        # Unlike a push, this can be read by the server that relays it, and no pattern finds every secret in a command.
        alert = versions.whole if target.include_text else versions.without_text
        key = hashlib.sha256(alert.id.encode()).hexdigest()[:32]
        priority, tag = PRIORITY_AND_TAG[alert.kind]
        headers = {
            "Content-Type": "text/plain; charset=utf-8",
            "Title": _as_header(redact(alert.title, {})),
            "Click": quote(alert.url, safe=":/#=[]%"),
            "Priority": priority,
            "Tags": tag,
            # A post that got no answer is repeated. With these, a receiver can tell, and ntfy shows it only once.
            "Idempotency-Key": f'"{key}"',
            "X-Sequence-ID": key,
        }
        if target.token:
            headers["Authorization"] = f"Bearer {target.token}"
        return await self._sender.post(target.url, headers, redact(alert.body, {}).encode(), seconds)


def _as_header(text: str) -> str:
    """Encode the text as in RFC 2047, if it is not safe in a header."""
    if text.isascii() and text.isprintable() and "=?" not in text:
        return text
    return f"=?UTF-8?B?{base64.b64encode(text.encode()).decode()}?="
