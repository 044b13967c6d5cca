"""The log of those who were turned away. Anyone can cause a line, so there are only so many a minute."""

import asyncio
import logging

from starlette.requests import HTTPConnection

from termyard.transports.request_context import client_address

log = logging.getLogger(__name__)

LINES_PER_PERIOD, PERIOD_SECONDS = 20, 60


class RefusalLog:
    def __init__(self) -> None:
        self._count = 0

    def note_sign_in(self, connection: HTTPConnection, reason: str) -> None:
        self._note(f"A sign-in from {client_address(connection)} failed: {reason}.")

    def note_request(self, connection: HTTPConnection, message: str) -> None:
        self._note(f"A request from {client_address(connection)} was refused. {message}")

    def _note(self, line: str) -> None:
        if self._count == 0:
            asyncio.get_running_loop().call_later(PERIOD_SECONDS, self._end_period)
        self._count += 1
        if self._count <= LINES_PER_PERIOD:
            log.warning("%s", line)

    def _end_period(self) -> None:
        if (unlogged := self._count - LINES_PER_PERIOD) > 0:
            log.warning("%d more sign-ins and requests were refused in the last minute.", unlogged)
        self._count = 0
