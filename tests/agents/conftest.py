import pytest

from tests.agents.model_server import ModelServer


@pytest.fixture
def model():
    with ModelServer() as model:
        yield model
