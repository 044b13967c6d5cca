"""A branch's diff and count hold its own work and nobody else's, whatever has happened to its base."""

import pytest

from termyard.features.git.snapshots import CheckoutSnapshots
from termyard.git.base import base_setting
from termyard.git.repository import Checkouts
from tests.support.git import Repository, git_with
from tests.support.loop import run_async


class Project:
    """An upstream that others push to, the user's clone, and an agent's worktree of that."""

    def __init__(self, folder):
        self.folder = folder
        self.upstream = Repository.create(folder / "upstream", {"shared": "1\n2\n3\n"})
        self.main = self.upstream.clone(folder / "main")

    def start(self, base="refs/heads/main", stored=None):
        self.main.git("worktree", "add", "--no-track", "-b", "work", str(self.folder / "work"), base)
        self.main.git("config", base_setting("work"), stored or base)
        self.work = Repository(self.folder / "work")
        self.work.commit({"mine": "1\n"})

    def others_push(self, files=None):
        self.upstream.commit(files or {"theirs": "1\n"})
        self.main.git("fetch")

    def shown(self):
        """Returns the base's name, the number of commits ahead, and the files in the diff."""

        async def read():
            git = git_with()
            snapshots = CheckoutSnapshots(git, Checkouts(git), self.work.path, self.folder / "scratch")
            snapshot = await snapshots.fresh("base")
            assert snapshot.problem is None
            return *await snapshots.ahead(snapshot.status), list(snapshot.changes)

        before = self.main.contents()
        shown = run_async(read())
        assert self.main.contents() == before
        return shown


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path.resolve())


@pytest.mark.parametrize("local_is_ahead", [False, True])
@pytest.mark.parametrize(("update", "commits"), [("rebase", 1), ("merge", 2)])
def test_updating_from_the_upstream_adds_nothing(project, local_is_ahead, update, commits):
    if local_is_ahead:
        project.main.commit({"unpushed": "1\n", "shared": "one\n2\n3\n"})
    project.start()
    project.others_push({"theirs": "1\n", "shared": "1\n2\nthree\n"})
    project.work.git(update, "origin/main")
    assert project.shown() == ("main", commits, ["mine"])


@pytest.mark.slow
def test_a_remote_base_is_joined_by_its_local_branch_and_by_a_forks_upstream(project):
    project.start("refs/remotes/origin/main", stored="origin/main")
    project.main.commit({"unpushed": "1\n"})
    project.work.git("rebase", "main")
    assert project.shown() == ("origin/main", 1, ["mine"])
    project.upstream.commit({"theirs": "1\n"})
    project.main.git("fetch", str(project.upstream.path), "main:refs/remotes/upstream/main")
    project.work.git("merge", "upstream/main")
    project.work.git("update-ref", "refs/remotes/deploy/main", "HEAD")
    assert project.shown() == ("origin/main", 2, ["mine"])


@pytest.mark.parametrize("stored", ["refs/heads/main", "main"])
def test_a_tag_with_the_name_of_the_base_is_ignored(project, stored):
    project.main.git("tag", "main")
    project.main.commit({"unpushed": "1\n"})
    project.start(stored=stored)
    project.main.git("reflog", "expire", "--expire=all", "--all")
    assert project.shown() == ("main", 1, ["mine"])


@pytest.mark.slow
def test_a_base_that_is_rewritten_or_deleted_adds_nothing(project):
    project.main.git("switch", "--create", "feature")
    project.main.commit({"feature": "1\n"})
    project.start("refs/heads/feature", stored="feature")
    project.main.write({"feature": "2\n"})
    project.main.git("commit", "--all", "--amend", "--no-edit")
    assert project.shown() == ("feature", 1, ["mine"])
    project.others_push()
    project.work.git("merge", "origin/main")
    assert project.shown() == ("feature", 2, ["mine"])
    project.main.git("push", "origin", "feature")
    project.main.git("switch", "main")
    project.main.git("branch", "-D", "feature")
    assert project.shown() == ("origin/feature", 2, ["mine"])
    project.main.git("push", "origin", ":feature")
    assert project.shown() == ("main", 2, ["mine"])


@pytest.mark.slow
def test_an_unfinished_merge_or_rebase_adds_only_its_conflicts(project):
    project.main.git("branch", "next")
    project.start("refs/heads/next")
    project.work.commit({"shared": "mine\n"})
    project.others_push({"theirs": "1\n", "shared": "theirs\n"})
    project.work.git("merge", "origin/main", check=False)
    assert project.shown() == ("next", 2, ["mine", "shared"])
    project.work.git("merge", "--abort")
    project.work.git("rebase", "origin/main", check=False)
    assert project.shown() == ("next", 1, ["mine", "shared"])


@pytest.mark.slow
def test_a_commit_of_the_base_that_the_agent_has_amended_is_shown(project):
    project.main.commit({"unpushed": "1\n"})
    project.start()
    project.work.git("reset", "--soft", "HEAD~")
    project.work.git("commit", "--amend", "--no-edit")
    assert project.shown() == ("main", 1, ["mine", "unpushed"])


@pytest.mark.slow
@pytest.mark.parametrize(("update", "commits"), [("rebase", 1), ("merge", 2)])
def test_a_base_that_is_rewritten_after_an_update_adds_nothing(project, update, commits):
    project.start()
    project.others_push()
    project.work.git(update, "origin/main")
    project.upstream.git("reset", "--hard", "HEAD~")
    project.others_push({"instead": "1\n"})
    assert project.shown() == ("main", commits, ["mine"])


@pytest.mark.slow
def test_work_that_was_merged_and_taken_out_again_is_still_the_branchs_own(project):
    project.start()
    project.main.git("merge", "work")
    project.main.commit({"unpushed": "1\n"})
    project.work.git("rebase", "main")
    project.main.git("reset", "--hard", "origin/main")
    assert "mine" in project.shown()[2]


@pytest.mark.slow
@pytest.mark.parametrize("target", ["--create=other", "--detach"])
def test_a_worktree_keeps_its_base_when_the_agent_leaves_its_branch(project, target):
    project.main.git("switch", "--create", "feature")
    project.main.commit({"feature": "1\n"})
    project.start("refs/heads/feature")
    project.work.git("switch", target)
    project.work.commit({"more": "1\n"})
    assert project.shown() == ("feature", 2, ["mine", "more"])
