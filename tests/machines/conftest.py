"""Fixtures for a hub and a remote machine, connected by real ssh."""

from contextlib import closing

import pytest

from tests.support.machine import Machine
from tests.support.server import Server


@pytest.fixture
def gpu(tmp_path):
    with closing(Machine(tmp_path / "gpu")) as machine:
        yield machine


@pytest.fixture
def stopped_hub(gpu, tmp_path):
    """A hub that has not been started. It closes before the machine, whose server it would otherwise restart."""
    with closing(Server(tmp_path / "hub")) as hub:
        yield gpu.add_to(hub, through_proxy=True)
