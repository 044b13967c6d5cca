"""Fixtures for the emulator tests."""

from contextlib import closing

import pytest

from tests.host.emulator.oracle import Oracle


@pytest.fixture(scope="session")
def oracle():
    with closing(Oracle("page")) as oracle:
        yield oracle


@pytest.fixture(scope="session")
def stock_oracle():
    with closing(Oracle("stock")) as oracle:
        yield oracle


@pytest.fixture(autouse=True)
def no_fallback(caplog):
    """A snapshot that fails is logged and sent as plain text, which a test could mistake for success."""
    yield
    assert [record.getMessage() for record in caplog.get_records("call")] == []
