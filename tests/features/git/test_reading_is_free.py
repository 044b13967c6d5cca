"""Watching a checkout and showing its diff run no filter twice, fetch nothing, and leave nothing in the repository."""

import os
import shutil

import pytest

from termyard.features.diffs.patches import build_patch
from termyard.features.git.snapshots import CheckoutSnapshots
from termyard.git.repository import Checkouts
from tests.support.git import Repository, git_with
from tests.support.loop import run_async


def snapshots_of(repository, tmp_path):
    git = git_with()
    return CheckoutSnapshots(git, Checkouts(git), repository.path, tmp_path / "scratch")


async def patches(snapshots, against="head"):
    snapshot = await snapshots.fresh(against)
    assert snapshot.problem is None
    built = {path: await build_patch(snapshot, change) for path, change in snapshot.changes.items()}
    return {path: [line for hunk in each.hunks for line in hunk.lines] or each.notes for path, each in built.items()}


def add_filter(repository, log):
    """Adds a filter that stores `.up` files in upper case, and logs each run."""
    repository.git("config", "filter.upper.clean", f"echo %f >> {log}; tr a-z A-Z")
    repository.git("config", "filter.upper.required", "true")
    repository.git("config", "filter.upper.smudge", "tr A-Z a-z")
    repository.write({".gitattributes": "*.up filter=upper\n", "edited.up": "one\n", "touched.up": "same\n"})
    for path in repository.path.glob("*.up"):
        os.utime(path, (2, 2))  # Git can miss an edit of the same size in the same second, once the index is touched.
    repository.commit()


def test_a_clean_filter_runs_once_for_each_version_of_a_file(tmp_path):
    repository, log = Repository.create(tmp_path / "app", {"plain": "1\n"}), tmp_path / "runs"
    add_filter(repository, log)
    repository.write({"edited.up": "two\n"})
    os.utime(repository.path / "touched.up", (1, 1))
    log.unlink()
    snapshots, before = snapshots_of(repository, tmp_path), repository.contents()

    async def watch():
        for _ in range(2):
            assert await patches(snapshots) == {"edited.up": ["-ONE", "+TWO"]}
        repository.write({"plain": "longer\n"})
        assert list(await patches(snapshots, "base")) == ["edited.up", "plain"]
        (repository.path / ".git/index").touch()
        assert list(await patches(snapshots)) == ["edited.up", "plain"]
        assert log.read_text().split() == ["edited.up", "touched.up"]
        repository.write({"edited.up": "one\n", "touched.up": "more\n", "plain": "1\n"})
        assert await patches(snapshots) == {"touched.up": ["-SAME", "+MORE"]}
        assert len(log.read_text().split()) == 4

    run_async(watch())
    assert repository.contents() == before


@pytest.mark.slow
def test_a_filter_that_fails_is_not_retried_and_the_scratch_folder_may_be_deleted(tmp_path):
    repository, log = Repository.create(tmp_path / "app"), tmp_path / "runs"
    add_filter(repository, log)
    repository.write({"edited.up": "two\n"})
    snapshots = snapshots_of(repository, tmp_path)

    async def watch():
        await patches(snapshots)
        shutil.rmtree(tmp_path / "scratch")
        assert await patches(snapshots) == {"edited.up": ["-ONE", "+TWO"]}
        repository.git("config", "filter.upper.clean", f"echo %f >> {log}; false")
        repository.write({"edited.up": "six\n"})
        log.unlink()
        for _ in range(2):
            assert await patches(snapshots) == {"edited.up": ["-ONE", "+six"]}
        assert log.read_text().split() == ["edited.up"]

    run_async(watch())


@pytest.mark.slow
def test_a_touched_file_with_a_filter_does_not_change_its_submodule(tmp_path):
    repository, log = Repository.create(tmp_path / "app"), tmp_path / "runs"
    add_filter(repository, log)
    add_filter(inner := Repository.create(repository.path / "lib"), log)
    repository.commit()
    os.utime(inner.path / "touched.up", (1, 1))
    snapshots, commit = snapshots_of(repository, tmp_path), inner.git("rev-parse", "HEAD")

    async def watch():
        assert await patches(snapshots) == {}
        log.write_text("")
        assert (await patches(snapshots), log.read_text()) == ({}, "")
        inner.write({"touched.up": "edit\n"})
        assert await patches(snapshots) == {
            "lib": [f"-Subproject commit {commit}", f"+Subproject commit {commit}-dirty"]
        }

    run_async(watch())


def test_a_partial_clone_fetches_nothing_and_shows_what_it_has(tmp_path):
    origin = Repository.create(tmp_path / "origin", {"old": "0\n", "local": "1\n"})
    origin.git("config", "uploadpack.allowFilter", "true")
    origin.git("switch", "--create", "work")
    origin.commit({"old": "2\n"})
    origin.git("switch", "main")
    origin.git("clone", "--filter=blob:none", "--branch=work", origin.path.as_uri(), str(tmp_path / "clone"))
    clone = Repository(tmp_path.resolve() / "clone")
    clone.write({"local": "edited\n"})
    snapshots, before = snapshots_of(clone, tmp_path), clone.contents()

    async def watch():
        shown = await patches(snapshots, "base")
        assert (shown["local"], "has not downloaded" in shown["old"][0]) == (["-1", "+edited"], True)
        assert clone.contents() == before
        clone.git("diff", "origin/main", "HEAD")
        assert (await patches(snapshots, "base"))["old"] == ["-0", "+2"]

    run_async(watch())
