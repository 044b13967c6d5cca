"""The hub's API and socket, for sessions and nodes on another machine."""

import json
import os
from contextlib import closing
from pathlib import Path

import pytest

from termyard.composition import standard_product
from termyard.core.routing import THIS_MACHINE
from tests.e2e.driver import add_note
from tests.support.diffs import Diff
from tests.support.git import Repository
from tests.support.machine import Machine, wait_for_machine
from tests.support.server import Server
from tests.support.tab import Tab
from tests.support.tasks import act, add_task, get_task, tasks_in, wait_for_task


@pytest.fixture(scope="module")
def gpu(tmp_path_factory):
    with closing(Machine(tmp_path_factory.mktemp("gpu"))) as machine:
        yield machine


@pytest.fixture(scope="module")
def hub(gpu, tmp_path_factory):
    with closing(Server(tmp_path_factory.mktemp("hub"))) as hub:
        wait_for_machine(gpu.add_to(hub).start(), "online")
        gpu.connect_api()
        yield hub


@pytest.fixture
def remote(hub):
    return hub.open_shell(machine="gpu", cwd="~")["id"]


def machines_in(hub, path, key, **params):
    return {each["machine"] for each in hub.api.get(path, params=params).json()[key]}


def test_a_launch_goes_to_the_machine_that_is_named_or_has_the_project(hub, gpu):
    project = hub.api.post("/api/projects?machine=gpu", json={"folder": "~/bin"}).json()
    named, placed = hub.open("shell", machine="gpu", cwd="~"), hub.open("shell", project=project["id"], cwd="~/bin")

    assert (named["machine"], named["project"], named["cwd"]) == ("gpu", "gpu:home", str(gpu.home))
    assert (placed["machine"], gpu.session(placed["id"])["project"]) == ("gpu", project["id"])
    assert hub.open("shell")["machine"] == "local"
    assert "There are: local, gpu" in hub.refusal("shell", status=404, machine="cpu")
    assert "nowhere" in hub.refusal("shell", machine="gpu", cwd="~/nowhere")


def test_lists_join_all_machines_unless_one_is_named(hub, gpu, remote):
    local = hub.open_shell()["id"]
    gpu.hook(remote, {"state": "done"})
    hub.hook(local, {"state": "done"})
    hub.wait_for_state(remote, "done")

    for path, key in (("sessions", "sessions"), ("agents", "agents"), ("projects", "projects"), ("inbox", "sessions")):
        assert machines_in(hub, f"/api/{path}", key) == {"local", "gpu"}
        assert machines_in(hub, f"/api/{path}", key, machine="gpu") == {"gpu"}
    assert [each["id"] for each in hub.api.get("/api/inbox").json()["sessions"]][-2:] == [remote, local]
    hub.api.post(f"/api/sessions/{remote}/seen").raise_for_status()
    assert not gpu.session(remote)["status"]["unread"]


def test_every_get_through_the_hub_matches_the_machines_own_response(hub, gpu, tmp_path):
    repository = Repository.create(tmp_path / "app")
    repository.write({"README.md": "Changed\n"})
    gpu.configure('[agents.odd]\nenv = { machine = "local", project = "home" }')
    gpu.api.post("/api/agents/refresh").raise_for_status()
    session = hub.open_shell(machine="gpu", cwd=str(repository.path))["id"]
    ids = {"sessions": session, "canvas": session, "diffs": Diff(hub, session).node["id"], "agents": "shell"}
    queries = {"diff.file": {"path": "README.md"}, "worktree.offer": {"cwd": str(repository.path)}}
    compared = 0

    for id, operation in standard_product().operations.items():
        if operation.method == "GET" and operation.machine is not THIS_MACHINE:
            path, query = operation.path.replace("{id}", ids.get(operation.path.split("/")[2], "")), queries.get(id, {})
            relayed, direct = hub.api.get(path, params=query | {"machine": "gpu"}), gpu.api.get(path, params=query)
            as_there = relayed.text.replace('"gpu:home"', '"home"').replace('"machine":"gpu"', '"machine":"local"')
            assert (relayed.status_code, json.loads(as_there)) == (direct.status_code, direct.json()), id
            compared += direct.is_success

    assert compared > 20
    assert hub.api.get("/api/config?machine=gpu").json()["agents"]["odd"]["env"] == {"machine": "***", "project": "***"}


def test_a_remote_stream_delivers_every_byte_and_follows_a_resize(hub, remote):
    with Tab(hub) as tab, Tab(hub) as other:
        assert [each["state"] for each in tab.hello["machines"]] == ["online"]
        tab.attach(remote, channel=7)
        tab.type(b"seq 300000; echo en''d\r", channel=7)
        assert b"".join(b"%d\r\n" % n for n in range(1, 300_001)) in tab.wait_for_output(b"end", channel=7)

        other.attach(remote, channel=7)
        tab.send("resize", channel=7, cols=77, rows=11)
        other.wait_for("size", channel=7, cols=77, rows=11)
        other.wait_for("node", lambda message: message["node"]["project"] == "gpu:home")
        hub.api.delete(f"/api/sessions/{remote}").raise_for_status()
        other.wait_for("removed", session=remote)


def test_the_machine_stores_its_layout_and_links_and_nothing_crosses_machines(hub, gpu, remote):
    note, local = add_note(hub, "far", project="gpu:home"), hub.open_shell()["id"]
    link = hub.link_nodes(remote, note)
    hub.api.patch("/api/canvas/nodes", json={"nodes": [{"id": note, "x": -900}]}).raise_for_status()
    assert (gpu.nodes()[note]["x"], link in gpu.api.get("/api/links").json()["links"]) == (-900, True)
    hub.api.post("/api/canvas/undo?machine=gpu").raise_for_status()
    assert hub.nodes()[note]["x"] != -900

    for path, body in (
        ("links", {"source": local, "target": remote}),
        ("canvas/transfer", {"ids": [remote], "project": "home"}),
    ):
        assert hub.api.post(f"/api/{path}", json=body).json()["error"]["code"] == "other_machine"
    as_agent = {"Authorization": f"Bearer {hub.session_file(local)['token']}"}
    assert hub.api.get(f"/api/sessions/{remote}/screen", headers=as_agent).status_code == 403
    launch = {"agent": "shell", "cwd": "~", "machine": "gpu"}
    assert hub.api.post("/api/sessions", json=launch, headers=as_agent).json()["error"]["code"] == "other_machine"

    hub.api.post("/api/canvas/close", json={"ids": [note]}).raise_for_status()
    assert hub.api.get("/api/canvas/closed").json()["closed"][0]["id"] == note
    assert hub.api.post(f"/api/canvas/closed/{note}/reopen").json()["text"] == "far"


def test_one_prompt_and_one_search_reach_every_machine(hub, remote):
    sessions = [remote, hub.open_shell()["id"]]
    prompt = {"sessions": sessions, "shells": sessions, "text": "echo every''where"}

    results = hub.api.post("/api/prompts", json=prompt).json()["results"]

    assert [(each["session"], each["outcome"]) for each in results] == [(id, "sent") for id in sessions]
    for id in sessions:
        hub.wait_for_text(id, "everywhere")
    found = hub.api.post("/api/search", json={"text": "everywhere"}).json()
    assert {hit["session"] for hit in found["hits"]} == set(sessions)


def test_an_upload_lands_on_the_machine(hub, gpu, remote):
    content = os.urandom(3_000_000)
    path = Path(hub.api.post(f"/api/sessions/{remote}/uploads?name=é a.png", content=content).json()["path"])
    assert (path.is_relative_to(gpu.data), path.name, path.read_bytes() == content) == (True, "é a.png", True)


def test_ctl_names_a_machine_in_its_input(hub, gpu):
    assert json.loads(hub.run("ctl", "folder.complete", '{"machine": "gpu"}').stdout)["home"] == str(gpu.home)


def test_a_task_is_added_followed_and_archived_on_another_machine(hub, gpu):
    repository = Repository.create(gpu.home / "tasks")
    with Tab(hub) as tab:
        task = add_task(hub, "~/tasks", "", ["shell"], machine="gpu", branch="work")
        assert tab.wait_for("task")["task"]["project"] == task["project"] == "gpu:home"
    Repository(folder := task["attempts"][0]["folder"]).write({"new": "1\n"})

    assert get_task(hub, task)["attempts"][0]["changes"]["files"] == 1
    diff = hub.api.get("/api/diffs/checkout", params={"folder": folder, "machine": "gpu"}).json()["diff"]
    assert [each["path"] for each in diff["files"]] == ["new"]
    act(hub, task, "archive").raise_for_status()
    assert [(each["machine"], each["state"]) for each in tasks_in(hub, repository)] == [("gpu", "archived")]
    act(hub, task, "restore").raise_for_status()
    wait_for_task(hub, task, "review")
