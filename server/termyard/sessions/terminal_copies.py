"""What the server keeps of each terminal, so that a new PTY host can adopt it when the last one has died."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Container

from termyard.host import open_files
from termyard.host.client import HostClient, open_channel
from termyard.host.descriptors import END_OF_LIST, Descriptor, DescriptorChannel
from termyard.host.location import HostLocation
from termyard.host.protocol import Output, Unsaved
from termyard.host.unsaved import UnsavedOutput


class TerminalCopies:
    """A descriptor of each open PTY, which keeps it from being hung up, and the output that is not yet on disk."""

    def __init__(self, on_uncopied: Callable[[], None]) -> None:
        # The running terminals for which the limit on open files has left no room. `on_uncopied` hears of changes.
        self.uncopied: set[str] = set()
        self._on_uncopied = on_uncopied
        self._channel: DescriptorChannel | None = None
        self._has_list = asyncio.Event()
        self._descriptors: dict[str, Descriptor] = {}
        # Those of a host that is gone, until the next one has sent them back.
        self._stranded: dict[str, Descriptor] = {}
        self._outputs: defaultdict[str, UnsavedOutput] = defaultdict(UnsavedOutput)
        self._modes: dict[str, list[int]] = {}

    @property
    def has_stranded(self) -> bool:
        return bool(self._stranded)

    @property
    def running(self) -> set[str]:
        return self.uncopied.union(self._descriptors, self._stranded)

    async def follow(self, location: HostLocation, client: HostClient) -> None:
        """Get a host's descriptors, now and from now on. Return early if the connection is lost."""
        self._has_list.clear()
        self.uncopied.clear()
        self._channel = await open_channel(location, self._receive)
        waits = [asyncio.create_task(each.wait()) for each in (self._has_list, client.lost)]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for each in waits:
                each.cancel()

    def strand(self) -> None:
        """Note that the connection to the host is lost."""
        if self._channel:
            self._channel.receive_all()
            self._channel.close()
        self._stranded |= self._descriptors
        self._descriptors = {}

    def offer(self, terminal: str, pid: int | None) -> bool:
        """Send the host the PTY of that process, and return whether there is one. A `Restore` must follow."""
        found = self._stranded.get(terminal)
        if not (found and found.pid == pid and self._channel):
            return False
        self._channel.send(found)
        return True

    def keep_only(self, terminals: Container[str]) -> None:
        """Hang up the PTYs that no host has been given, and forget the output of all other terminals."""
        if self._channel:
            self._channel.receive_all()
        while self._stranded:
            self._stranded.popitem()[1].close()
        for terminal in [each for each in self._outputs if each not in terminals]:
            self.forget(terminal)

    def drop_output(self, terminal: str) -> None:
        """Leave only a gap, and the terminal's modes."""
        self._outputs[terminal] = UnsavedOutput(self._outputs[terminal].end + 1)
        self._modes.setdefault(terminal, [])

    def record(self, news: Unsaved) -> None:
        output = self._outputs[news.terminal]
        output.merge(news.output)
        if news.saved > output.start:
            output.drop_before(news.saved)
        self._modes[news.terminal] = news.output.modes

    def unsaved(self, terminal: str) -> Output | None:
        if (output := self._outputs.get(terminal)) is None:
            return None
        return Output(start=output.start, data=output.since(0), modes=self._modes[terminal])

    def forget(self, terminal: str) -> None:
        self._outputs.pop(terminal, None)
        self._modes.pop(terminal, None)

    def _receive(self, descriptor: Descriptor) -> None:
        for kept in (self._descriptors, self._stranded):
            if earlier := kept.pop(descriptor.terminal, None):
                earlier.close()
        uncopied = len(self.uncopied)
        self.uncopied.discard(descriptor.terminal)
        is_full = len(self._descriptors) + len(self._stranded) >= open_files.max_terminals(open_files.limit())
        if descriptor.fd is not None and is_full:
            descriptor.close()
            self.uncopied.add(descriptor.terminal)
        elif descriptor.fd is not None:
            self._descriptors[descriptor.terminal] = descriptor
        elif descriptor == END_OF_LIST:
            self._has_list.set()
        if descriptor == END_OF_LIST or (self._has_list.is_set() and len(self.uncopied) != uncopied):
            self._on_uncopied()
