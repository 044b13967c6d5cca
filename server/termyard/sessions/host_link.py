"""The server's link to one PTY host: it connects, watches the host, and holds calls and keys while that is away."""

import asyncio
import logging
from contextlib import suppress
from enum import StrEnum

from termyard.core.tasks import cancel_and_wait
from termyard.host import protocol
from termyard.host.client import LOST, HostClient, Reply, ViewSink
from termyard.host.location import HostLocation
from termyard.host.protocol import HostError

log = logging.getLogger(__name__)

# A host counts as unresponsive after this many unanswered pings, which are a second apart.
UNRESPONSIVE_PINGS = 3
# Calls and keys wait for this long from the start of an outage. That covers the replacement of a frozen host.
WAIT_SECONDS = 15
MAX_HELD_BYTES = 1024 * 1024
# A ping follows keys after this long, so that it doesn't delay their echo. Its answer shows that the host has them.
CONFIRM_SECONDS = 0.1
# After lost keys, a pause of this length shows that the user has noticed.
MUTE_SECONDS = 2
CTRL_C = b"\x03"
RETRY_SECONDS, SLOW_RETRY_SECONDS = 0.05, 1
# Doing these twice does no harm, so they are sent again if the host dies before it replies.
REPEATABLE = (protocol.Ping, protocol.ReadScreen, protocol.Restore, protocol.End, protocol.Close)
UNREACHABLE = "host_unreachable"
NOT_ANSWERING = "The terminals are not answering, so nothing was done. Try again in a moment."
CUT_SHORT = "The terminal service stopped before it replied. Check the terminal before you try again."
KEYS_DROPPED = "The terminals were not answering, so some of what you typed was not sent."


class HostState(StrEnum):
    STARTING = "starting"
    READY = "ready"
    UNRESPONSIVE = "unresponsive"


class HostLink:
    """A subclass says how to reach its host, and what to do once connected."""

    def __init__(self, location: HostLocation) -> None:
        self.location = location
        self.state = HostState.STARTING
        # Why the last attempt to connect failed.
        self.error: str | None = None
        # It is set once the host is ready, or is known not to be.
        self.is_settled = asyncio.Event()
        self._client = HostClient()
        self._is_connected = self._is_caught_up = self._is_finished = False
        self._state_changed = asyncio.Event()
        self._wait_until = 0.0
        self._views: dict[int, tuple[str, ViewSink]] = {}
        self._held: list[protocol.Write | protocol.Resize] = []
        self._held_bytes = 0
        # The terminals whose last keys the host may not have read: those sent since a ping, and those before it.
        self._unconfirmed: set[str] = set()
        self._being_confirmed: set[str] = set()
        self._has_sent_keys = asyncio.Event()
        # The terminals that may have lost keys with a host.
        self._interrupted: set[str] = set()
        # Until when each of those refuses the rest of the line, after the host is back.
        self._muted_until: dict[str, float] = {}

    @property
    def _is_overdue(self) -> bool:
        return asyncio.get_running_loop().time() > self._wait_until

    async def run(self) -> None:
        self._wait_until = asyncio.get_running_loop().time() + WAIT_SECONDS
        while not self._is_finished:
            try:
                await self._use(await self._connect())
            except (HostError, OSError) as error:
                is_lost = isinstance(error, ConnectionError) or getattr(error, "code", None) == LOST
                if is_lost and not self._is_overdue:
                    await asyncio.sleep(RETRY_SECONDS)
                    continue
                self._fail(
                    f"The terminal service can't be reached. See {self.location.log}." if is_lost else str(error)
                )
                await asyncio.sleep(SLOW_RETRY_SECONDS)

    def reconnect(self) -> None:
        """Catch up with the host again."""
        if self._is_connected:
            self._client.transport.close()

    async def wait_until_ready(self) -> None:
        while not self._check_ready():
            if self.error:
                raise HostError(UNREACHABLE, self.error)
            try:
                async with asyncio.timeout_at(self._wait_until):
                    await self._state_changed.wait()
            except TimeoutError:
                raise HostError(UNREACHABLE, NOT_ANSWERING) from None

    async def call(self, request: protocol.TerminalRequest | protocol.Ping, expected: type[Reply]) -> Reply:
        """Make a call. Once this has raised, the call can no longer be carried out."""
        while True:
            await self.wait_until_ready()
            client, is_sent = self._client, False
            try:
                # A frozen host would keep the request, and carry it out when it thaws. So it gets only a ping.
                async with asyncio.timeout(WAIT_SECONDS):
                    if isinstance(request, protocol.ReadScreen | protocol.Ping):
                        return await client.call(request, expected)
                    await client.ping()
                is_sent = True
                return await client.call(request, expected)
            except TimeoutError:
                raise HostError(UNREACHABLE, NOT_ANSWERING) from None
            except HostError as error:
                if error.code != LOST:
                    raise
                if is_sent and not isinstance(request, REPEATABLE):
                    raise HostError(UNREACHABLE, CUT_SHORT) from None

    def send(self, request: protocol.Write | protocol.Resize) -> None:
        """Send a request in order with keystrokes, or hold it until the host is back."""
        if self._check_ready():
            if isinstance(request, protocol.Write):
                self._admit_keys(request.terminal, request.data)
            self._client.send_message(request)
            return
        size = len(request.model_dump_json())
        if self.error or self._is_overdue or self._held_bytes + size > MAX_HELD_BYTES:
            if isinstance(request, protocol.Write):
                self._interrupted.add(request.terminal)
            raise HostError(UNREACHABLE, NOT_ANSWERING)
        self._held.append(request)
        self._held_bytes += size

    def write(self, view: int, data: bytes) -> None:
        if self._check_ready():
            self._admit_keys(self._views[view][0], data)
            self._client.write(view, data)
        else:
            self.send(protocol.Write(terminal=self._views[view][0], data=data))

    def ack(self, view: int, count: int) -> None:
        if self._is_caught_up:
            self._client.ack(view, count)

    def watch(self, view: int, terminal: str, sink: ViewSink) -> None:
        """Stream a terminal to `sink`, even across a change of host."""
        self._views[view] = (terminal, sink)
        if self._is_caught_up:
            self._attach(view)

    def unwatch(self, view: int) -> None:
        if self._views.pop(view, None) and self._is_caught_up:
            self._client.sinks.pop(view, None)
            self._client.send_message(protocol.Detach(view=view))

    async def _connect(self) -> HostClient:
        raise NotImplementedError

    async def _catch_up(self, client: HostClient) -> bool:
        """Greet the host, and learn what has happened. Return False to have this connection dropped."""
        raise NotImplementedError

    def _on_silence(self, missed_pings: int) -> None:
        if missed_pings >= UNRESPONSIVE_PINGS:
            self._set_state(HostState.UNRESPONSIVE)
        elif self.state is HostState.UNRESPONSIVE:
            self._set_state(HostState.READY if self._is_caught_up else HostState.STARTING)

    def _on_change(self) -> None:
        """`state` or `error` has changed."""

    def _on_disconnect(self) -> None:
        pass

    async def _use(self, client: HostClient) -> None:
        self._client, self._is_connected = client, True
        tasks = [asyncio.create_task(client.watch(self._on_silence)), asyncio.create_task(self._confirm_keys(client))]
        try:
            if await self._catch_up(client):
                self._is_caught_up, self.error = True, None
                for view in self._views:
                    self._attach(view)
                self._set_state(HostState.READY)
                await client.lost.wait()
        finally:
            self._is_connected = self._is_caught_up = False
            client.transport.abort()
            if self._being_confirmed or client.was_reset:  # Otherwise the host was reading until it died.
                self._interrupted |= self._unconfirmed | self._being_confirmed
            self._unconfirmed, self._being_confirmed = set(), set()
            if self.state is HostState.READY:
                self._set_state(HostState.STARTING)
            self._on_disconnect()
            await cancel_and_wait(tasks)
        self._set_state(HostState.STARTING)

    def _check_ready(self) -> bool:
        """Return whether the host can be sent to, and stop being ready if its connection is closing.

        Such a connection drops what it is given, a moment before its loss is handled.
        """
        if self.state is HostState.READY and self._client.transport.is_closing():
            self._set_state(HostState.STARTING)
        return self.state is HostState.READY

    def _admit_keys(self, terminal: str, data: bytes) -> None:
        """Note keys that are about to be sent. Raise if they continue a line that has lost some."""
        if terminal in self._muted_until:
            now = asyncio.get_running_loop().time()
            if self._muted_until.pop(terminal) > now and data != CTRL_C:
                if not data.endswith(b"\r"):
                    self._muted_until[terminal] = now + MUTE_SECONDS
                raise HostError(UNREACHABLE, KEYS_DROPPED)
        self._unconfirmed.add(terminal)
        self._has_sent_keys.set()

    async def _confirm_keys(self, client: HostClient) -> None:
        with suppress(HostError):
            while await self._has_sent_keys.wait():
                await asyncio.sleep(CONFIRM_SECONDS)
                self._has_sent_keys.clear()
                self._being_confirmed, self._unconfirmed = self._unconfirmed, set()
                await client.ping()
                self._being_confirmed = set()

    def _fail(self, error: str) -> None:
        if error != self.error:
            log.error("%s", error)
        self.error = error
        self.is_settled.set()
        self._announce()

    def _set_state(self, state: HostState) -> None:
        if state is self.state:
            return
        loop = asyncio.get_running_loop()
        if self.state is HostState.READY:
            self._wait_until = loop.time() + WAIT_SECONDS
            loop.call_at(self._wait_until, self._drop_stale_keys, self._wait_until)
        self.state = state
        if state is not HostState.STARTING:
            self.is_settled.set()
        if state is HostState.READY:
            # The end of a line must not run without its beginning.
            self._drop_keys(self._interrupted)
            self._muted_until = dict.fromkeys(self._interrupted, loop.time() + MUTE_SECONDS)
            self._interrupted = set()
            for request in self._take_held():
                self.send(request)
        self._announce()

    def _announce(self) -> None:
        self._state_changed.set()
        self._state_changed = asyncio.Event()
        self._on_change()

    def _take_held(self) -> list[protocol.Write | protocol.Resize]:
        held, self._held, self._held_bytes = self._held, [], 0
        return held

    def _drop_stale_keys(self, outage_end: float) -> None:
        """Keys that ran long after they were typed would be a surprise."""
        if outage_end == self._wait_until:
            self._drop_keys(typed_in := {each.terminal for each in self._held if isinstance(each, protocol.Write)})
            self._interrupted |= typed_in

    def _drop_keys(self, terminals: set[str]) -> None:
        self._held = [
            each for each in self._held if isinstance(each, protocol.Resize) or each.terminal not in terminals
        ]
        for terminal, sink in self._views.values():
            if terminal in terminals:
                with suppress(HostError):
                    sink.refused(UNREACHABLE, KEYS_DROPPED)

    def _attach(self, view: int) -> None:
        terminal, self._client.sinks[view] = self._views[view]
        self._client.send_message(protocol.Attach(terminal=terminal, view=view))
