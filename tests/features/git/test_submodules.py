"""A new worktree's submodules are filled, and removing it names the work that is only in them."""

import shutil
from pathlib import Path

import pytest

from tests.support.git import Repository
from tests.support.wait import wait_until
from tests.support.worktrees import add_worktree, losses, refusal_to_remove, remove, start

pytestmark = pytest.mark.slow

ALLOW_FILES = ("-c", "protocol.file.allow=always")
KINDS = ("edits", "untracked", "ignored", "submodule_commits")


@pytest.fixture
def server(shared_server):
    yield shared_server
    shared_server.clear_canvas()
    (shared_server.home / ".gitconfig").unlink(missing_ok=True)


@pytest.fixture
def repository(tmp_path):
    """It has the submodule `libs/one`, which has the submodule `deep`."""
    deep, one, app = (Repository.create(tmp_path / name) for name in ("deep", "one", tmp_path.name))
    one.git(*ALLOW_FILES, "submodule", "add", "../deep", "deep")
    one.commit()
    app.git(*ALLOW_FILES, "submodule", "add", str(one.path), "libs/one")
    app.git(*ALLOW_FILES, "submodule", "update", "--init", "--recursive")
    deep.commit({"later": ""})
    app.commit()
    return app


def make_worktree(server, repository):
    session = start(server, repository.path, "work").raise_for_status().json()
    server.api.delete(f"/api/sessions/{session['id']}").raise_for_status()
    return Repository(session["cwd"])


def named(server, repository, worktree):
    seen = losses(server, repository, worktree)
    assert seen["obstacle"] is None
    return {kind: seen[kind]["first"] for kind in KINDS if seen[kind]["count"]}


def test_they_are_filled_without_their_remotes_and_do_not_stop_a_removal(server, repository, tmp_path):
    Repository(repository.path / "libs/one").commit({"unpushed": ""})
    repository.commit()
    for name in ("one", "deep"):
        shutil.rmtree(tmp_path / name)
    config = (repository.path / ".git/config").read_text()

    worktree = make_worktree(server, repository)

    one, deep = Repository(worktree.path / "libs/one"), Repository(worktree.path / "libs/one/deep")
    assert [(one.path / "unpushed").exists(), (deep.path / "README.md").exists()] == [True, True]
    assert [each.git("remote", "get-url", "origin") for each in (one, deep)] == [f"{tmp_path}/one", f"{tmp_path}/deep"]
    assert one.git("rev-list", "--count", "origin/main..HEAD") == "1"
    assert (worktree.git("status", "--short"), named(server, repository, worktree)) == ("", {})
    remove(server, losses(server, repository, worktree), delete_branch=True).raise_for_status()
    assert (worktree.path.exists(), (repository.path / ".git/config").read_text()) == (False, config)
    assert (repository.path / "libs/one/deep/README.md").exists()


def test_their_edits_and_unpushed_commits_are_named_even_once_they_are_not_checked_out(server, repository):
    worktree = make_worktree(server, repository)
    deep = Repository(worktree.path / "libs/one/deep")
    clean = losses(server, repository, worktree)
    commit = deep.commit({"fix": ""}, "Fix it")
    deep.git("checkout", "HEAD~")
    assert remove(server, clean).status_code == 412
    deep.write({"README.md": "edited", "new": ""})
    lost = {"submodule_commits": [f"libs/one/deep: {commit[:7]} Fix it"]}
    files = {"edits": ["libs/one/deep/README.md"], "untracked": ["libs/one/deep/new"]}
    assert named(server, repository, worktree) == lost | files

    shutil.rmtree(worktree.path)
    assert named(server, repository, worktree) == lost
    kept = repository.path / ".git/worktrees/work/modules/libs/one/modules/deep"
    repository.git(f"--git-dir={kept}", "--work-tree=.", "push", "origin", f"{commit}:refs/heads/fix")
    assert named(server, repository, worktree) == {}
    remove(server, losses(server, repository, worktree)).raise_for_status()


def test_one_that_is_not_here_is_downloaded_or_else_left_to_the_terminal(server, repository):
    Repository(repository.path / "libs/one").git("submodule", "deinit", "--all")
    session = start(server, repository.path, "refused", set_up="true").raise_for_status().json()
    assert "failed" in wait_until(lambda: server.session(session["id"])["status"]["request"])["summary"]
    (server.home / ".gitconfig").write_text('[protocol "file"]\nallow = always\n')
    server.type(session["id"], "r")
    wait_until(Path(session["cwd"], "libs/one/deep/README.md").exists)

    assert (make_worktree(server, repository).path / "libs/one/deep/README.md").exists()


def test_one_that_the_user_has_switched_off_stays_empty(server, repository):
    repository.git("config", "submodule.libs/one.active", "false")
    assert list((make_worktree(server, repository).path / "libs/one").iterdir()) == []
    assert repository.git("config", "submodule.libs/one.active") == "false"


def test_one_that_has_a_worktree_of_its_own_stops_a_removal(server, repository, tmp_path):
    worktree = make_worktree(server, repository)
    inner = add_worktree(Repository(worktree.path / "libs/one"), tmp_path / "inner")
    assert f"{inner.path} is a worktree of" in refusal_to_remove(server, repository, worktree)
    remove(server, losses(server, Repository(worktree.path / "libs/one"), inner)).raise_for_status()
    remove(server, losses(server, repository, worktree)).raise_for_status()


def test_the_files_of_one_with_a_broken_git_folder_are_named(server, repository):
    one = make_worktree(server, repository).path / "libs/one"
    (one / ".git").unlink()
    (one / ".git").mkdir()
    assert named(server, repository, Repository(one.parents[1])) == {"untracked": ["libs/one/"]}
