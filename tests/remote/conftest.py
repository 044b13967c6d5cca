"""Fixtures for remote access: a TLS certificate and nginx."""

from contextlib import closing

import pytest

from tests.support.browser import REMOTE_NAME
from tests.support.daemons import Certificate, Nginx


@pytest.fixture
def certificate(tmp_path):
    return Certificate(tmp_path, REMOTE_NAME, "127.0.0.1")


@pytest.fixture
def nginx(tmp_path):
    with closing(Nginx(tmp_path / "nginx")) as nginx:
        yield nginx
