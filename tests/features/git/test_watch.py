"""Watching checkouts: their branch, their changes, and the sessions that are in them."""

import shutil

import pytest

from tests.support.fake_claude import FakeClaude
from tests.support.git import Repository
from tests.support.tab import Tab


@pytest.fixture
def server(shared_server):
    yield shared_server
    shared_server.clear_canvas()


def checkouts(server):
    return server.api.get("/api/checkouts").raise_for_status().json()["checkouts"]


def wait_for_checkout(tab, **expected):
    return tab.wait_for("checkout", lambda message: message["checkout"].items() >= expected.items())["checkout"]


def test_a_checkout_is_followed_from_before_its_first_commit_into_a_rebase(server, tmp_path):
    repository = Repository.create(tmp_path / "é app", files={})
    repository.write({"a.txt": "1\n2\n", "staged": "3"})
    repository.git("add", "staged")
    with Tab(server) as tab:
        shell = server.open_shell(cwd=str(repository.path))["id"]
        checkouts(server)
        wait_for_checkout(
            tab, root=str(repository.path), sessions=[shell], branch="main", commit=None, files=2, added=3
        )

        def change(**expected):
            server.type(shell, "\r")  # As if the change had been typed there.
            checkouts(server)
            return wait_for_checkout(tab, **expected)

        repository.commit()
        repository.git("switch", "--create", "fix")
        repository.commit({"a.txt": "1\nfix\n"})
        repository.write({"a.txt": "one\n", "new folder/b": "1\n2\n3\n", "picture": b"\0\n\n"})
        change(branch="fix", base="main", ahead=1, files=3, added=4, removed=2)
        repository.write({"a.txt": "one\ntwo\n"})  # `git status` prints the same as before.
        change(files=3, added=5)

        repository.git("stash", "--include-untracked")
        repository.git("switch", "main")
        repository.commit({"a.txt": "1\nmain\n"})
        repository.git("rebase", "main", "fix", check=False)
        change(branch="fix", in_progress="rebase", conflicts=1)
        repository.git("rebase", "--abort")
        repository.git("switch", "--detach")
        change(branch=None, in_progress=None, commit=repository.git("rev-parse", "HEAD"), files=0)

        shutil.rmtree(repository.path / ".git")
        change(sessions=[])
        assert checkouts(server) == []


def test_a_shells_checkout_follows_its_folder_and_only_running_agents_count_as_sharing(server, tmp_path):
    first, second = (Repository.create(tmp_path / name, {"src/a": ""}) for name in ("first", "second"))
    with Tab(server) as tab:  # First, since the watch may still be on from an earlier test.
        agents = [FakeClaude.open(server, cwd=str(folder)).id for folder in (first.path, first.path / "src")]
        shell = server.open_shell(cwd=str(first.path))["id"]
        checkouts(server)
        wait_for_checkout(tab, sessions=[*agents, shell], agents=agents)
        offer = server.api.get("/api/worktrees/offer", params={"cwd": str(first.path / "src")}).json()["offer"]
        assert offer["agents"] == agents
        server.type(shell, "cd ../second/src\r")
        wait_for_checkout(tab, root=str(second.path), sessions=[shell], agents=[])
        server.api.delete(f"/api/sessions/{agents[0]}")
        wait_for_checkout(tab, root=str(first.path), sessions=agents[1:], agents=agents[1:])


def test_git_runs_only_while_a_client_asks_and_only_once_per_checkout(stopped_server, installation, tmp_path):
    server, log, watch = stopped_server, tmp_path / "calls", installation / "features/git/watch.py"
    watch.write_text(watch.read_text().replace("WATCH_SECONDS = 30", "WATCH_SECONDS = 0"))
    server.install("git", f'#!/bin/sh\necho "$*" >> {log}\nexec {shutil.which("git")} "$@"\n')
    repository = Repository.create(tmp_path / "app")
    server.start()
    for _ in range(3):
        server.open_shell(cwd=str(repository.path))
    assert not log.exists()
    with Tab(server) as tab:
        checkouts(server)
        assert len(wait_for_checkout(tab)["sessions"]) == 3
        tab.wait_for("checkouts_paused")
    server.open_shell(cwd=str(repository.path))
    assert log.read_text().count(" status ") == 1
