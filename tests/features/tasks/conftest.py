import pytest

from tests.support.fake_claude import install_fake_claude
from tests.support.git import Repository


@pytest.fixture
def server(shared_server):
    install_fake_claude(shared_server)
    yield shared_server
    shared_server.clear_canvas()


@pytest.fixture
def own_server(stopped_server):
    install_fake_claude(stopped_server)
    return stopped_server


@pytest.fixture
def repository(tmp_path):
    """A repository that is named after its test, since the tests of a file share one home folder."""
    return Repository.create(tmp_path / tmp_path.name, {".gitignore": ".env\n", "src/a.txt": "a\n", "b.txt": "b\n"})
