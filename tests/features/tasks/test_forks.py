"""A fork in a worktree of its own gets the conversation, the commits and the edits, and disturbs none of them."""

import pytest

from tests.support.fake_claude import FakeClaude, reply
from tests.support.git import Repository
from tests.support.tasks import add_task, get_task, tasks_in
from tests.support.worktrees import listed


def with_history(agent):
    agent.write(reply("one"))
    agent.turn()
    agent.wait_for(lambda session: session["can_branch"])
    return agent


def files_of(repository):
    paths = (each for each in repository.path.rglob("*") if ".git" not in each.relative_to(repository.path).parts)
    return {
        str(each.relative_to(repository.path)): each.readlink()
        if each.is_symlink()
        else (each.read_bytes(), each.stat().st_mode)
        for each in paths
        if each.is_symlink() or each.is_file()
    }


def test_every_kind_of_edit_is_copied_and_the_checkout_is_left_alone(server, repository, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "kept").write_text("private")
    (repository.path / "was-link").symlink_to(outside)
    repository.commit({"gone": "", "was-file": "", "was-folder/kept": "", "staged": "1", "run.sh": "", "untracked": ""})
    repository.write({"gone": None, "was-file": None, "was-link": None, "was-folder/kept": None, "staged": "2"})
    repository.git("add", "staged")
    repository.git("rm", "--cached", "untracked")
    (repository.path / "was-folder").rmdir()
    (repository.path / "was-folder").symlink_to(outside)
    (repository.path / "run.sh").chmod(0o755)
    repository.write({"staged": "3", "was-file/a": "a", "was-link/kept": "mine", "new é/\n.bin": b"\0", ".env": "A=1"})
    Repository.create(repository.path / "nested")
    parent = with_history(FakeClaude.open(server, cwd=str(repository.path / "was-file")))
    before = files_of(repository), (repository.path / ".git/index").read_bytes()

    fork = FakeClaude(server, parent.post("worktree", prompt="Try a cache").raise_for_status().json()["id"])

    [task] = tasks_in(server, repository)
    worktree = Repository(task["attempts"][0]["folder"])
    assert (files_of(repository), (repository.path / ".git/index").read_bytes()) == before
    assert (files_of(worktree), (outside / "kept").read_text()) == (before[0], "private")
    assert (task["attempts"][0]["branch"], task["attempts"][0]["base"]) == ("try-cache", "main")
    assert (fork.session["cwd"], fork.session["parent"]) == (f"{worktree.path}/was-file", parent.id)
    assert parent.conversation in fork.argv
    assert all(each in fork.argv[-1] for each in (str(worktree.path), "Try a cache"))


def test_a_fork_of_an_attempt_is_another_attempt_with_the_same_work(server, repository):
    task = add_task(server, repository.path)
    parent = with_history(FakeClaude(server, task["attempts"][0]["session"]))
    (worktree := Repository(task["attempts"][0]["folder"])).commit({"one": "1\n"})
    worktree.write({"two": "2\n"})
    repository.commit({"meanwhile": "x\n"})

    parent.post("worktree", branch="other").raise_for_status()

    first, second = get_task(server, task)["attempts"]
    assert first["changes"] == second["changes"] == {"files": 2, "added": 2, "removed": 0, "commits": 1}
    assert (second["branch"], second["base"]) == ("other", "main")


@pytest.mark.parametrize("case", ["no turn", "merge"])
def test_a_fork_that_is_refused_leaves_no_worktree(server, repository, case):
    parent = FakeClaude.open(server, cwd=str(repository.path))
    if case == "merge":
        with_history(parent)
        repository.write({".git/MERGE_HEAD": repository.git("rev-parse", "HEAD")})
    assert case in parent.post("worktree").json()["error"]["message"]
    assert (listed(server, repository), repository.git("branch")) == ([], "* main")
