"""Types an answer into a CLI's dialog, and stops as soon as the screen or the user does something unexpected."""

import asyncio
import time
from collections.abc import Callable

from termyard.agents.forms import Form
from termyard.agents.status_sources import ScreenSpec
from termyard.host import protocol
from termyard.model.errors import Conflict
from termyard.sessions.host_connection import HostConnection

STEP_SECONDS = 8
POLL_SECONDS = 0.05
# A CLI may draw a state before it listens for that state's keys, and take an Enter just after a paste for part of it.
SETTLE_SECONDS = 0.15
HALF_DONE = "The answer was not completed: {}. Finish it in the terminal."


class DialogKeys:
    """A `Keyboard` for one answer. `require_open` raises once its request has closed."""

    def __init__(
        self, host: HostConnection, session: str, screens: ScreenSpec, form: Form, require_open: Callable[[], object]
    ) -> None:
        self._host = host
        self._session = session
        self._screens = screens
        self._require_open = require_open
        self._typed_at = host.typed_at(session)
        self.form = form

    async def press(self, keys: str, until: Callable[[Form], bool]) -> None:
        await self._write(keys)
        deadline = time.monotonic() + STEP_SECONDS
        while time.monotonic() < deadline:
            await asyncio.sleep(POLL_SECONDS)
            if (form := await self._read()) and until(form):
                await asyncio.sleep(SETTLE_SECONDS)
                if (form := await self._read()) and until(form):
                    self.form = form
                    return
            self._require_open()
        raise Conflict(HALF_DONE.format("the dialog did not respond as expected"), code="no_dialog")

    async def finish(self, keys: str) -> None:
        await self._write(keys)

    async def _read(self) -> Form | None:
        return self._screens.read_form((await self._host.read_screen(self._session)).text)

    async def _write(self, keys: str) -> None:
        self._require_open()
        if self._host.typed_at(self._session) != self._typed_at:
            raise Conflict(HALF_DONE.format("someone is using the terminal"), code="no_dialog")
        await self._host.execute(protocol.Write(terminal=self._session, data=keys.encode()))
        self._typed_at = self._host.typed_at(self._session)
