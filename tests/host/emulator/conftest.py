from contextlib import closing

import pytest

from tests.host.emulator.judge import Judge


@pytest.fixture(scope="session")
def judge():
    with closing(Judge("page")) as judge:
        yield judge


@pytest.fixture(scope="session")
def stock_judge():
    with closing(Judge("stock")) as judge:
        yield judge


@pytest.fixture(autouse=True)
def no_fallback(caplog):
    """A snapshot that fails is logged and sent as plain text, which a test could mistake for success."""
    yield
    assert [record.getMessage() for record in caplog.get_records("call")] == []
