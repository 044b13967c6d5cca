"""Schemathesis calls every operation of the server's own OpenAPI document, and none may fail with a 5xx."""

from contextlib import closing

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode

from termyard.composition import standard_product
from tests.e2e.driver import add_note
from tests.support.alert_receiver import AlertReceiver
from tests.support.fakes import install_script
from tests.support.git import Repository
from tests.support.server import Server

EXAMPLES = 6
# Made-up input must never name a program to run, a place to write in, or an address to call.
SAFE_VALUES = {"agent": "fake", "command": "fake", "args": [], "env": {}, "set_up": "", "timeout": 0}
PATH_FIELDS = ("cwd", "folder", "repository")


class ApiTarget:
    """A server with real resources for requests to name, so that they get past a 404."""

    def __init__(self, server, receiver):
        install_script(server, "fake", r"printf 'up\e]7501;state=idle\a'; exec cat >/dev/null")
        server.configure("[agents.fake]\n[defaults.shell]\ncommand = 'fake'")
        self.server, folder = server.start(), Repository.create(server.root / "repository").path
        (folder / "changed.txt").write_text("changed\n")
        self.pinned = SAFE_VALUES | dict.fromkeys(PATH_FIELDS, str(folder))
        self.pinned |= {"location": str(server.root / "worktrees"), "url": receiver.url, "endpoint": receiver.url}
        self.schema = schemathesis.openapi.from_dict(server.api.get("/api/openapi.json").json())

    def create_resources(self):
        """Creates the resources anew, and returns an id for each kind of route."""
        server = self.server
        server.clear_canvas()
        session, note = server.open("fake", cwd=self.pinned["cwd"])["id"], add_note(server)
        diff = server.api.post("/api/diffs", json={"session": session}).json()["id"]
        link = server.link_nodes(session, note)["id"]
        return {"sessions": session, "canvas": note, "diffs": diff, "links": link, "projects": "home", "agents": "fake"}

    def pin(self, value):
        if not isinstance(value, dict):
            return value
        return {key: self.pinned[key] if key in self.pinned else self.pin(each) for key, each in value.items()}


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    with AlertReceiver() as receiver, closing(Server(tmp_path_factory.mktemp("openapi"))) as server:
        yield ApiTarget(server, receiver)


@pytest.mark.timeout(600)
def test_no_operation_fails_with_a_server_error(target):
    statuses = {}
    for operation in (each for id, each in standard_product().operations.items() if not id.startswith("machine.")):
        statuses[operation.id] = exercise(target, target.schema[operation.path][operation.method])

    assert len([id for id, seen in statuses.items() if min(seen) < 300]) > len(statuses) / 2


def exercise(target, operation):
    real_id, statuses = target.create_resources().get(operation.path.split("/")[2]), set()
    modes = [GenerationMode.POSITIVE]
    if operation.body or operation.query:
        modes.append(GenerationMode.NEGATIVE)

    for mode in modes:

        @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy(generation_mode=mode))
        def call(case):
            if real_id and "id" in case.path_parameters:
                case.path_parameters["id"] = real_id
            case.body, case.query = target.pin(case.body), target.pin(case.query)
            response = case.call(target.server.url, headers={"Authorization": f"Bearer {target.server.token}"})
            assert response.status_code < 500, response.text
            statuses.add(response.status_code)

        call()
    return statuses
