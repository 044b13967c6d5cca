"""The access token, which is the only lasting secret. Sign-in links and browsers' secrets substitute for it."""

import asyncio
import hmac
from contextlib import suppress

from termyard.model.errors import BadUsage, Conflict
from termyard.store.damaged import DamagedFolder
from termyard.store.folder import DataFolder, new_token


class AccessToken:
    def __init__(self, folder: DataFolder, *, from_environment: str | None, local_key: str) -> None:
        """Load the token from the disk. This machine's commands use `local_key`, as the token may not be stored."""
        self._folder = folder
        self._local_key = local_key
        self.is_stored = from_environment is None
        self.was_replaced = self.is_unsaved = False
        self._storing = asyncio.Lock()
        self.text = from_environment or self._load()

    def matches(self, text: str) -> bool:
        known = (self.text, self._local_key)
        return any(hmac.compare_digest(text.encode(errors="replace"), key.encode()) for key in known)

    def seal(self, text: str) -> str:
        """Return a signature that no other token would give."""
        return hmac.new(self.text.encode(), text.encode(), "sha256").hexdigest()

    async def rotate(self) -> None:
        if not self.is_stored:
            raise Conflict("The access token comes from TERMYARD_TOKEN. Change that, and restart the server.")
        async with self._storing:
            self.text, self.is_unsaved = await asyncio.to_thread(self._folder.renew_token), False

    def mark_unsaved(self) -> None:
        """Note that the whole folder has been deleted. Deleting only the file is how users ask for a new token."""
        self.is_unsaved = self.is_stored

    async def store(self) -> None:
        async with self._storing:
            if self.is_unsaved:
                await asyncio.to_thread(self._folder.store_token, self.text)
                self.is_unsaved = False

    def _load(self) -> str:
        """Read the token. Make a new one if its file is damaged, even if that can't be stored yet."""
        with suppress(BadUsage, OSError):
            return self._folder.stored_token()
        self.was_replaced, self.is_unsaved, token = self._folder.token.exists(), True, new_token()
        with suppress(OSError):
            if self.was_replaced:
                DamagedFolder(self._folder.path).keep_files(self._folder.token)
            self._folder.store_token(token)
            self.is_unsaved = False
        return token
