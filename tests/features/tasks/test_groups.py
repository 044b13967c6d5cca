"""A task's nodes stay together in one group, which never takes in another node."""

import random
from itertools import combinations

from termyard.features.canvas.nodes import Node
from tests.support.tasks import add_task, get_task


def members(server, task):
    nodes = [Node(**each) for each in server.nodes().values()]
    [group] = [each for each in nodes if each.id == get_task(server, task)["group"]]
    assert all(group.box.contains(each.box) for each in filter(group.contains, nodes))
    return {each.id for each in filter(group.contains, nodes)}


def test_groups_hold_exactly_their_tasks_nodes_as_those_come_and_go(server, repository):
    chance, expected, tasks = random.Random(1), {}, []
    for number in range(3):
        tasks.append(task := add_task(server, repository.path, f"Task {number}", ["claude"] * (3 - number)))
        expected[task["id"]] = {each["session"] for each in task["attempts"]}
        server.api.post("/api/canvas/nodes", json={"kind": "note"}).raise_for_status()
    for _ in range(12):
        task = chance.choice(tasks)
        own, attempt, action = expected[task["id"]], task["attempts"][0], chance.choice(["shell", "diff", "close"])
        if action == "shell":
            own.add(server.open("shell", cwd=attempt["folder"])["id"])
        elif action == "diff":
            node = server.api.post("/api/diffs", json={"session": attempt["session"]}).json()
            assert server.nodes()[node["id"]] == node
            own.add(node["id"])
        elif others := [id for id in server.nodes() if id in own and id != attempt["session"]]:
            server.api.post("/api/canvas/close", json={"ids": others[-1:]}).raise_for_status()
            own.remove(others[-1])
        assert {each["id"]: members(server, each) for each in tasks} == expected
        nodes = [Node(**each) for each in server.nodes().values()]
        assert all(a.box.avoids([b.box]) or a.contains(b) or b.contains(a) for a, b in combinations(nodes, 2))


def test_a_group_has_its_tasks_title_and_goes_with_its_last_node(server, repository):
    task = add_task(server, repository.path)
    session = task["attempts"][0]["session"]
    server.api.patch(f"/api/tasks/{task['id']}", json={"title": "Login"}).raise_for_status()
    assert server.nodes()[task["group"]]["title"] == "Login"

    server.api.post("/api/canvas/close", json={"ids": [session]}).raise_for_status()
    assert (server.nodes(), [each["id"] for each in server.api.get("/api/canvas/closed").json()["closed"]]) == (
        {},
        [session],
    )

    server.api.post("/api/canvas/undo", json={}).raise_for_status()
    assert members(server, task) == {session}


def test_a_group_that_the_user_has_closed_is_not_made_again(server, repository):
    task = add_task(server, repository.path)
    server.api.post("/api/canvas/close", json={"ids": [task["group"]]}).raise_for_status()
    server.open("shell", cwd=task["attempts"][0]["folder"])
    assert [node["kind"] for node in server.nodes().values()] == ["session", "session"]


def test_nodes_that_are_reopened_come_back_to_their_places(server, repository):
    task = add_task(server, repository.path, agents=["claude"] * 3)
    ids, before = [each["session"] for each in task["attempts"]], server.nodes()
    for closed in (ids[:1], ids):
        server.api.post("/api/canvas/close", json={"ids": closed}).raise_for_status()
        server.api.post("/api/canvas/undo", json={}).raise_for_status()
        assert [server.nodes()[id] for id in ids] == [before[id] for id in ids]
        assert members(server, task) == set(ids)


def test_a_session_that_is_started_in_a_worktree_joins_its_tasks_project(server, repository):
    project = server.api.post("/api/projects", json={"folder": str(repository.path)}).json()["id"]
    task = add_task(server, repository.path)
    shell = server.open("shell", cwd=f"{task['attempts'][0]['folder']}/src")
    assert shell["project"] == project
    assert shell["id"] in members(server, task)


def test_a_group_follows_its_last_session_to_another_project_and_back(server, repository, tmp_path):
    task = add_task(server, repository.path)
    session = task["attempts"][0]["session"]
    (folder := tmp_path / "other").mkdir()
    other = server.api.post("/api/projects", json={"folder": str(folder)}).json()["id"]

    for _ in range(3):  # The session then lands below these, with no room for a group's name.
        server.api.post("/api/canvas/nodes", json={"kind": "note", "project": other, "width": 900}).raise_for_status()
    group = get_task(server, task)["group"]

    server.api.post("/api/canvas/transfer", json={"ids": [session], "project": other}).raise_for_status()
    assert {node["project"] for node in server.nodes().values()} == {other}
    assert members(server, task) == {session}

    server.api.post("/api/canvas/undo", json={}).raise_for_status()
    assert {id for id, node in server.nodes().items() if node["project"] == task["project"]} == {session, group}
    assert members(server, task) == {session}
