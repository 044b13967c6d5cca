"""A task's state follows its agents and its branch."""

import shutil

import psutil
import pytest

from tests.support.fake_claude import FakeClaude
from tests.support.git import Repository
from tests.support.tab import Tab
from tests.support.tasks import act, add_task, get_task, tasks_in, wait_for_task
from tests.support.worktrees import losses, remove


@pytest.fixture
def task(server, repository):
    return add_task(server, repository.path)


@pytest.fixture
def agent(server, task):
    return FakeClaude(server, task["attempts"][0]["session"])


@pytest.fixture
def worktree(task):
    return Repository(task["attempts"][0]["folder"])


def test_tabs_hear_each_state_of_the_most_pressing_attempt(server, repository):
    task = add_task(server, repository.path, agents=["claude", "claude"])
    first, second = (FakeClaude(server, each["session"]) for each in task["attempts"])
    steps = (
        (first, "done", ["review", "running"], "running"),
        (second, "blocked:kind=permission", ["review", "needs_you"], "needs_you"),
        (second, "working", ["review", "running"], "running"),
        (second, "done", ["review", "review"], "review"),
        (first, "error", ["needs_you", "review"], "needs_you"),
    )
    with Tab(server) as tab:
        assert task["id"] in [each["id"] for each in tab.hello["tasks"]]
        for agent, report, attempts, state in steps:
            tab.messages.clear()
            agent.report(f"state={report}")
            message = tab.wait_for("task", lambda m, want=attempts: [a["state"] for a in m["task"]["attempts"]] == want)
            assert message["task"]["state"] == state


def test_a_task_has_landed_once_all_of_its_own_work_is_in_the_base(server, repository, task, agent, worktree):
    agent.report("state=done")
    wait_for_task(server, task, "review")
    repository.commit({"other": "x\n"})
    worktree.git("merge", "main")
    assert get_task(server, task)["state"] == "review"

    worktree.commit({"b.txt": "one\ntwo\n"})
    worktree.write({"new.txt": "new\n"})
    assert get_task(server, task)["attempts"][0]["changes"] == {"files": 2, "added": 3, "removed": 1, "commits": 1}
    repository.git("merge", task["attempts"][0]["branch"])
    assert get_task(server, task)["state"] == "review"

    worktree.write({"new.txt": None})
    assert get_task(server, task)["state"] == "landed"
    agent.report("state=working")
    wait_for_task(server, task, "running")


def test_work_that_was_thrown_away_has_not_landed(server, task, agent, worktree):
    agent.report("state=done")
    worktree.commit({"b.txt": "changed\n"})
    worktree.git("reset", "--hard", "main")
    wait_for_task(server, task, "review")


def test_a_session_that_starts_in_the_worktree_joins_it_and_a_shell_sets_no_state(
    server, task, agent, worktree, tmp_path
):
    (link := tmp_path / "link").symlink_to(worktree.path / "src")
    shell = server.open_shell(cwd=str(link))["id"]
    server.type(shell, r"printf '\e]7501;state=working\e\\'; cd /; read" + "\r")
    server.wait_for_state(shell, "working")
    agent.report("state=done")
    assert wait_for_task(server, task, "review")["attempts"][0]["sessions"] == [agent.id, shell]


def test_an_agent_that_has_exited_or_was_closed_can_be_brought_back(server, task, agent):
    agent.report("state=done")
    psutil.Process(agent.wait_for_state("done")["pid"]).kill()
    agent.wait_for_state("exited")
    assert act(server, task, "start").json()["attempts"][0]["session"] == agent.id
    assert agent.session["status"]["state"] != "exited"
    for is_forgotten in (False, True):
        server.api.delete(f"/api/sessions/{agent.id}").raise_for_status()
        if is_forgotten:
            server.api.delete(f"/api/canvas/closed/{agent.id}").raise_for_status()
        assert wait_for_task(server, task, "review")["attempts"][0]["session"] is None
        [attempt] = act(server, task, "start").raise_for_status().json()["attempts"]
        assert (attempt["session"] != agent.id, server.session(attempt["session"])["cwd"]) == (
            is_forgotten,
            attempt["folder"],
        )


def test_archiving_closes_its_nodes_and_keeps_its_files_until_it_is_restored(server, repository, task, agent, worktree):
    worktree.write({"notes": "mine"})
    server.api.post("/api/diffs", json={"session": agent.id}).raise_for_status()
    kinds = sorted(node["kind"] for node in server.nodes().values())

    for _ in range(2):
        assert act(server, task, "archive").json()["state"] == "archived"
    assert (server.nodes(), (worktree.path / "notes").read_text()) == ({}, "mine")
    assert [each["state"] for each in tasks_in(server, repository)] == ["archived"]

    assert act(server, task, "restore").json()["attempts"][0]["session"] == agent.id
    assert sorted(node["kind"] for node in server.nodes().values()) == kinds == ["diff", "group", "session"]


def test_a_session_in_an_archived_task_brings_it_back(server, task, worktree):
    act(server, task, "archive").raise_for_status()
    server.open_shell(cwd=str(worktree.path))
    assert get_task(server, task)["state"] == "review"


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_task_whose_worktree_is_removed_is_archived(server, repository, task, agent, worktree, by_hand):
    server.api.delete(f"/api/sessions/{agent.id}").raise_for_status()
    if by_hand:
        repository.git("worktree", "remove", str(worktree.path))
    else:
        remove(server, losses(server, repository, worktree)).raise_for_status()
    assert get_task(server, task)["state"] == "archived"
    assert act(server, task, "restore").status_code == 409
    server.api.delete(f"/api/tasks/{task['id']}").raise_for_status()
    assert tasks_in(server, repository) == []


def test_a_worktree_that_is_moved_or_missing_stays_in_its_task(server, repository, task, worktree, tmp_path):
    repository.git("worktree", "move", str(worktree.path), str(moved := tmp_path.resolve() / "moved"))
    assert [each["attempts"][0]["folder"] for each in tasks_in(server, repository)] == [str(moved)]
    shutil.rmtree(moved)
    [attempt] = get_task(server, task)["attempts"]
    assert (attempt["session"], attempt["problem"]) == (
        task["attempts"][0]["session"],
        f"Its folder {moved} is missing.",
    )

    shutil.rmtree(repository.path)
    assert "its repository" in get_task(server, task)["attempts"][0]["problem"]
    server.api.delete(f"/api/tasks/{task['id']}").raise_for_status()


@pytest.mark.parametrize("is_removed", [False, True])
def test_commits_that_a_branch_had_from_the_start_can_land(server, repository, is_removed):
    repository.git("switch", "-c", "earlier")
    repository.commit({"earlier": "1\n"})
    repository.git("switch", "main")
    task = add_task(server, repository.path, "", ["shell"], branch="earlier", existing=True)
    [attempt] = wait_for_task(server, task, "review")["attempts"]
    server.api.delete(f"/api/sessions/{attempt['session']}").raise_for_status()
    repository.git("merge", "earlier")
    if is_removed:
        repository.git("worktree", "remove", attempt["folder"])
    assert get_task(server, task)["attempts"][0]["state"] == "landed"
