"""Compares a terminal that is reached directly with one that is reached through a hub and real sshd."""

from contextlib import closing, contextmanager

from tests.benchmarks.viewers import TermyardViewer
from tests.support.machine import Machine, wait_for_machine


@contextmanager
def hub_viewers(hub, log):
    """Yields two viewer factories: for another machine through the hub, and for the hub's own."""
    with closing(Machine(hub.root / "gpu")) as gpu:
        (gpu.home / "log").write_bytes(log)
        hub.stop()
        wait_for_machine(gpu.add_to(hub).start(), "online")
        yield lambda: TermyardViewer(hub, machine="gpu"), lambda: TermyardViewer(hub)
        hub.stop()
