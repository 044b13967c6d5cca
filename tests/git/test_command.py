"""Running git, and finding a checkout's root and base branch."""

import os

import pytest

from termyard.git.base import base_setting, find_base
from termyard.git.repository import Checkouts
from termyard.model.errors import Problem
from tests.support.git import Repository, git_with
from tests.support.loop import run_async


def test_reading_ignores_the_users_git_config_and_leaves_the_index_alone(tmp_path):
    repository = Repository.create(tmp_path, {"é.txt": "one\n", "touched": "same\n"})
    for setting in ("color.diff=always", "diff.noprefix=true", "diff.external=false", "core.quotePath=true"):
        repository.git("config", *setting.split("="))
    repository.write({"é.txt": "two\n"})
    os.utime(tmp_path / "touched", (1, 1))
    index = (tmp_path / ".git/index").read_bytes()
    git = git_with(GIT_DIR="/nowhere")

    async def read():
        await git.run(tmp_path, "status")
        return (await git.run(tmp_path, "diff", "HEAD")).text

    assert run_async(read()).endswith("--- a/é.txt\n+++ b/é.txt\n@@ -1 +1 @@\n-one\n+two")
    assert (tmp_path / ".git/index").read_bytes() == index


def test_output_and_time_are_bounded_and_failures_are_named(tmp_path):
    repository = Repository.create(tmp_path, {"big": "x" * 500_000})
    repository.git("config", "alias.hang", "!sleep 60")
    cut = run_async(git_with().run(tmp_path, "show", "HEAD:big", max_bytes=10))
    assert (cut.stdout, cut.is_truncated) == (b"x" * 10, True)
    for call, code, words in (
        (git_with().run(tmp_path, "show", "HEAD:absent"), "git_failed", "'absent' does not exist"),
        (git_with().run(tmp_path, "hang", seconds=0.2), "git_timeout", "did not finish"),
        (git_with(PATH=str(tmp_path)).run(tmp_path, "status"), "git_missing", "not on your PATH"),
    ):
        with pytest.raises(Problem, match=words) as refusal:
            run_async(call)
        assert refusal.value.code == code


def test_the_root_and_the_base_branch_are_found(tmp_path):
    origin = Repository.create(tmp_path / "origin", {"src/a": ""}, branch="release")
    clone = origin.clone(tmp_path / "clone")
    checkouts = Checkouts(git_with())
    roots = [run_async(checkouts.root_of(folder)) for folder in (clone.path / "src", tmp_path, tmp_path / "gone")]
    assert roots == [clone.path, None, None]

    def base(repository):
        found = run_async(find_base(git_with(), repository.path, repository.git("branch", "--show-current")))
        return found and found.name

    assert (base(origin), base(clone)) == (None, "release")
    origin.git("branch", "master")
    clone.git("switch", "--create", "fix")
    clone.git("branch", "--move", "release", "other")
    assert (base(origin), base(clone)) == ("master", "origin/release")
    clone.git("config", base_setting("fix"), "other")
    assert base(clone) == "other"
    clone.git("branch", "--delete", "other")
    assert base(clone) == "origin/release"
