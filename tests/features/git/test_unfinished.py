"""A server that is killed while it makes a worktree leaves nothing in the way of the next try."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from tests.support.git import Repository
from tests.support.server import is_alive
from tests.support.wait import wait_until
from tests.support.worktrees import listed, start

pytestmark = pytest.mark.slow


@pytest.fixture
def repository(server, tmp_path):
    """Its worktree `work` was in its post-checkout hook when the server was killed."""
    repository, pid = Repository.create(tmp_path / "app"), tmp_path / "hook.pid"
    repository.write({".git/hooks/post-checkout": f'#!/bin/sh\nrm "$0"; echo $$ > {pid}; exec sleep 120\n'})
    (repository.path / ".git/hooks/post-checkout").chmod(0o755)
    with ThreadPoolExecutor() as pool:
        pool.submit(start, server, repository.path, "work")
        hook = psutil.Process(int(wait_until(lambda: pid.exists() and pid.read_text())))
        server.kill()
    yield repository
    if is_alive(hook):
        hook.kill()
        pytest.fail("The hook was left running.")


def test_the_branch_and_the_folder_are_cleared_away_at_the_next_start(server, repository):
    server.start()
    wait_until(lambda: repository.git("branch") == "* main")
    assert list((server.home / "worktrees/app").iterdir()) == []
    assert (
        start(server, repository.path, "work").raise_for_status().json()["cwd"] == f"{server.home}/worktrees/app/work"
    )
    server.stop()
    assert len(listed(server.start(), repository)) == 1


def test_files_that_were_added_since_are_kept_and_the_branch_can_be_tried_again(server, repository):
    (notes := server.home / "worktrees/app/work/notes").write_text("mine")
    session = start(server.start(), repository.path, "work").raise_for_status().json()
    assert (notes.read_text(), Path(session["cwd"]).name) == ("mine", "work-2")
    assert [each["branch"] for each in listed(server, repository)] == [None, "work"]


def test_a_branch_that_has_got_a_commit_is_kept(server, repository):
    commit = Repository(server.home / "worktrees/app/work").commit()
    assert start(server.start(), repository.path, "work").json()["error"]["code"] == "branch_taken"
    assert repository.git("rev-parse", "work") == commit


@pytest.mark.parametrize("case", ["ignored", "no index", "locked"])
def test_a_worktree_is_kept_for_work_that_git_status_does_not_show(server, repository, case):
    worktree = Repository(server.home / "worktrees/app/work")
    if case == "locked":
        repository.git("worktree", "lock", str(worktree.path))
    else:
        worktree.write({"notes": "mine"})
        repository.write({".git/info/exclude": "notes"} if case == "ignored" else {".git/worktrees/work/index": None})
    before = sorted(worktree.path.iterdir())
    start(server.start(), repository.path, "work").raise_for_status()
    assert sorted(worktree.path.iterdir()) == before
    assert [each["branch"] for each in listed(server, repository)] == [None, "work"]


def test_a_checkout_that_was_cut_short_is_cleared_away(server, repository):
    (server.home / "worktrees/app/work/README.md").unlink()
    repository.write({".git/worktrees/work/index": None, ".git/worktrees/work/locked": "initializing\n"})
    assert Path(start(server.start(), repository.path, "work").raise_for_status().json()["cwd"]).name == "work"
