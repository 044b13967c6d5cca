"""Refuses new connections, and says why, before the server runs out of open files.

Once it has, the event loop drops them without a word, and neither the database nor a new PTY host can open a file.
"""

import asyncio
import logging
import socket
from collections import deque
from typing import Any, cast

import psutil
from uvicorn.protocols.http.h11_impl import H11Protocol

from termyard.core.health import Health
from termyard.host import open_files
from termyard.transports.errors import Error, ErrorDetail

log = logging.getLogger(__name__)

TOPIC = "connections"
# The Unix socket may use half of the spare files, so that hooks and `termyard doctor` still get through.
LAST_SPARE = open_files.SPARE // 2
# Closing before the request has arrived would reset the connection, and the client might never see the reply.
LINGER_SECONDS = 1
# Those that linger take spare files, and starting a process needs about a dozen at once.
MAX_LINGERING = 3
RECHECK_SECONDS = 2
# The notice stays until this many more could connect, or it would come and go with each one.
MARGIN = 8


class Refusal(asyncio.Protocol):
    """Answers whatever is asked with a 503."""

    def __init__(self, message: str) -> None:
        body = Error(error=ErrorDetail(code=open_files.TOO_MANY_FILES, message=message)).model_dump_json().encode()
        head = b"HTTP/1.1 503 Service Unavailable\r\nContent-Type: application/json\r\nConnection: close\r\n"
        self._response = b"%sContent-Length: %d\r\n\r\n%s" % (head, len(body), body)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        connection = cast(asyncio.Transport, transport)
        connection.write(self._response)
        asyncio.get_running_loop().call_later(LINGER_SECONDS, connection.abort)


class Admission:
    """Gives uvicorn its HTTP protocol, and shows a notice for as long as connections are refused."""

    def __init__(self, health: Health) -> None:
        self._health = health
        self._timer: asyncio.TimerHandle | None = None
        self._refused: deque[asyncio.Transport] = deque()

    def protocol_class(self) -> type[asyncio.Protocol]:
        refuse = self._refuse

        class AdmittingProtocol(H11Protocol):
            def connection_made(self, transport: Any) -> None:
                connection = transport.get_extra_info("socket")
                spare = LAST_SPARE if connection and connection.family == socket.AF_UNIX else open_files.SPARE
                # A descriptor is the lowest that was free, so its number tells how many are in use.
                if not connection or connection.fileno() < open_files.limit() - spare:
                    super().connection_made(transport)
                else:
                    refuse(transport)

        return AdmittingProtocol

    def _refuse(self, transport: asyncio.Transport) -> None:
        message = f"{open_files.describe_limit()}, and is refusing new connections."
        transport.set_protocol(refusal := Refusal(f"{message} {open_files.REMEDY}"))
        refusal.connection_made(transport)
        self._refused.append(transport)
        if len(self._refused) > MAX_LINGERING:
            self._refused.popleft().close()
        if not self._timer:
            log.warning("%s %s", message, open_files.REMEDY)
            self._health.report(TOPIC, "problem", message, open_files.REMEDY)
            self._recheck_later()

    def _recheck_later(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(RECHECK_SECONDS, self._recheck)

    def _recheck(self) -> None:
        if open_files.has_room() and psutil.Process().num_fds() < open_files.limit() - open_files.SPARE - MARGIN:
            self._timer = None
            self._health.clear(TOPIC)
        else:
            self._recheck_later()
