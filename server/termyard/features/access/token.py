"""The access token, which is the only lasting secret. Sign-in links and browsers' secrets substitute for it."""

import asyncio
import hmac

from termyard.model.errors import Conflict
from termyard.store.folder import DataFolder


class AccessToken:
    def __init__(self, folder: DataFolder, *, from_environment: str | None, local_key: str) -> None:
        """Load the token from the disk. This machine's commands use `local_key`, as the token may not be stored."""
        self._folder = folder
        self._local_key = local_key
        self.is_stored = from_environment is None
        self.text = from_environment or folder.stored_token()

    def matches(self, text: str) -> bool:
        known = (self.text, self._local_key)
        return any(hmac.compare_digest(text.encode(errors="replace"), key.encode()) for key in known)

    def seal(self, text: str) -> str:
        """Return a signature that no other token would give."""
        return hmac.new(self.text.encode(), text.encode(), "sha256").hexdigest()

    async def rotate(self) -> None:
        if not self.is_stored:
            raise Conflict("The access token comes from TERMYARD_TOKEN. Change that, and restart the server.")
        self.text = await asyncio.to_thread(self._folder.renew_token)
