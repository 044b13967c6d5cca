"""The changed files and patches that a diff lists, for every kind of file and repository."""

import codecs
import os
import shutil

import pytest

from termyard.features.diffs.model import MAX_LINE_LENGTH
from termyard.git.base import base_setting
from termyard.git.changes import MAX_FILES
from termyard.git.files import MAX_FILE_BYTES
from tests.support.diffs import Diff, numbered
from tests.support.git import Repository


@pytest.fixture
def start(shared_server, tmp_path):
    """`start(files)` gives a repository with those committed, and its diff."""

    def start(files=None):
        repository = Repository.create(tmp_path / "my répo", files)
        return repository, Diff(shared_server, shared_server.open("shell", cwd=str(repository.path))["id"])

    return start


def test_every_kind_of_change_is_listed_and_the_repository_is_left_alone(start):
    files = {name: numbered(9, name) for name in ("edited", "gone", "staged", "moved", "touched", "run.sh")}
    repository, diff = start(files | {".gitignore": "*.log\n", "logo.png": b"\0one"})
    repository.git("mv", "staged", "renamed")
    repository.write({"added": "new\n"})
    repository.git("add", "added")
    (repository.path / "moved").rename(repository.path / "elsewhere")
    (repository.path / "run.sh").chmod(0o755)
    os.utime(repository.path / "touched", (1, 1))
    repository.write({"edited": files["edited"].replace("edited 5", "five"), "renamed": files["staged"] + "more\n"})
    repository.write(
        {"gone": None, "a/b/new": "1\n2", "empty": "", "x.log": "no", "logo.png": b"\0two", "o.bin": b"\0"}
    )
    before = repository.contents()

    assert diff.summary() == {
        "added": ("added", "text", 1, 0),
        "edited": ("modified", "text", 1, 1),
        "elsewhere": ("renamed", "text", 0, 0),
        "empty": ("untracked", "text", 0, 0),
        "gone": ("deleted", "text", 0, 9),
        "logo.png": ("modified", "binary", None, None),
        "o.bin": ("untracked", "binary", None, None),
        "renamed": ("renamed", "text", 1, 0),
        "run.sh": ("modified", "text", 0, 0),
        "a/b/new": ("untracked", "text", 2, 0),
    }
    listed = diff.files()
    assert (listed["renamed"]["old_path"], listed["elsewhere"]["old_path"]) == ("staged", "moved")
    assert (listed["run.sh"]["old_mode"], listed["run.sh"]["new_mode"]) == ("100644", "100755")
    patches = {path: diff.patch(path) for path in listed}
    assert patches["edited"][0][::4] == [" edited 1", "-edited 5", " edited 8"]
    assert patches["renamed"][0][-2:] == [" staged 9", "+more"]
    assert patches["gone"][0] == [f"-gone {number}" for number in range(1, 10)]
    assert patches["a/b/new"] == (["+1", "+2"], "No newline at the end of the file.")
    assert patches["logo.png"] == patches["o.bin"] == ([], "A binary file is not shown.")
    assert patches["empty"] == patches["run.sh"] == patches["elsewhere"] == ([], "")
    [header] = [each for each in diff.api.get("/api/checkouts").json()["checkouts"] if diff.session in each["sessions"]]
    assert (header["files"], header["added"], header["removed"]) == (10, 5, 10)
    assert repository.contents() == before


def test_the_diff_follows_edits_and_commits_and_is_not_recomputed_when_nothing_changed(start, shared_server, tmp_path):
    repository, diff = start({"a": "1\n", "b": "1\n"})
    repository.write({"a": "2\n", "b": "2\n"})
    first = diff.read()
    calls = tmp_path / "calls"
    spy = shared_server.install("git", f'#!/bin/sh\necho "$@" >> {calls}\nexec {shutil.which("git")} "$@"\n')
    try:
        assert diff.read(since=first["version"]) is None
    finally:
        spy.unlink()
    assert "--no-ahead-behind" in calls.read_text()
    assert "diff-index" not in calls.read_text()

    repository.write({"a": "3\n"})
    second = diff.read(since=first["version"])
    assert [old == new for old, new in zip(first["files"], second["files"], strict=True)] == [False, True]
    assert diff.patch("a")[0] == ["-1", "+3"]
    repository.commit()
    assert diff.read(since=second["version"])["files"] == []


def test_the_base_is_the_merge_base_and_is_the_default_in_a_worktree_of_ours(start, shared_server, tmp_path):
    repository, in_main = start({"a": "1\n"})
    repository.git("worktree", "add", "-b", "work", str(tmp_path / "work"))
    repository.git("config", base_setting("work"), "main")
    worktree = Repository((tmp_path / "work").resolve())
    worktree.commit({"sub/committed": "1\n"})
    worktree.write({"a": "2\n"})
    repository.commit({"later": "on main\n"})
    diff = Diff(shared_server, shared_server.open("shell", cwd=str(worktree.path / "sub"))["id"])

    assert (in_main.read()["against"], diff.read()["against"], diff.read()["base"]) == ("head", "base", "main")
    assert list(diff.files()) == ["a", "sub/committed"]
    repository.git("merge", "--no-edit", "work")
    assert list(diff.files()) == ["a"]
    worktree.commit()
    diff.compare_with("head")
    assert diff.files() == {}

    repository.git("switch", "--orphan", "alone")
    repository.commit({"b": "1\n"})
    in_main.compare_with("base")
    assert "no commit in common with main" in in_main.read()["problem"]


def test_a_session_has_one_diff_node_which_is_restored_by_undo(start, shared_server):
    _, diff = start()
    assert Diff(shared_server, diff.session, against="base").node["id"] == diff.node["id"]
    shared_server.api.post("/api/canvas/close", json={"ids": [diff.node["id"]]}).raise_for_status()
    assert shared_server.api.get(diff.url).status_code == 404
    shared_server.api.post("/api/canvas/undo").raise_for_status()
    shared_server.api.delete(f"/api/sessions/{diff.session}").raise_for_status()
    assert diff.read()["against"] == "base"

    outside = shared_server.open("shell")["id"]
    assert shared_server.api.post("/api/diffs", json={"session": outside}).json()["error"]["code"] == "not_a_repository"
    assert shared_server.api.get(f"/api/diffs/{outside}").status_code == 422


def test_unusual_file_names_are_handled(start):
    names = ["with space", "caf\xe9/na\xefve", 'say "hi"', "-rf", "--cached", "*", ":(top)x", "tab\tand\nbreak", "a\\b"]
    latin = os.fsdecode(b"caf\xe9.txt")
    repository, diff = start({name: f"old {index}\n" for index, name in enumerate([*names, latin])})
    repository.write({name: f"new {index}\n" for index, name in enumerate([*names, latin])})
    repository.write({f"{name}.new": "untracked\n" for name in names})

    for index, name in enumerate([*names, "caf\\xe9.txt"]):
        assert diff.patch(name)[0] == [f"-old {index}", f"+new {index}"]
    assert [diff.patch(f"{name}.new")[0] for name in names] == [["+untracked"]] * len(names)
    assert len(diff.files()) == 2 * len(names) + 1


def test_line_endings_encodings_and_byte_order_marks_are_described(start):
    bom = codecs.BOM_UTF8
    cases = {
        "crlf": (b"a\r\nb\r\n", b"a\r\nc\r\n", [" a", "-b", "+c"], ""),
        "endings": (b"a\n", b"a\r\n", ["-a", "+a"], "Line endings changed from LF to CRLF."),
        "bom": (bom + b"a\nb\n", bom + b"a\nc\n", [" a", "-b", "+c"], ""),
        "marked": (b"a\n", bom + b"a\n", ["-a", "+a"], "A byte order mark was added."),
        "latin": (b"a\n", b"caf\xe9\n", ["-a", "+caf\xe9"], "Text that is not UTF-8 is shown as Windows-1252."),
        "unended": (b"a\n", b"a", ["-a", "+a"], "No newline at the end of the file."),
        "ended": (b"a", b"a\n", ["-a", "+a"], "A newline was added at the end of the file."),
        "breaks": (b"a\n", "a\fb\u2028c\rd\n".encode(), ["-a", "+a\fb\u2028c\rd"], ""),
        "patch": (b"-- a\n\n", b"@@ -1 +1 @@\n\ndiff --git a\n", ["--- a", "+@@ -1 +1 @@", " ", "+diff --git a"], ""),
    }
    repository, diff = start({name: old for name, (old, *_) in cases.items()})
    repository.write({name: new for name, (_, new, *_) in cases.items()})
    assert {name: diff.patch(name) for name in cases} == {name: case[2:] for name, case in cases.items()}


def test_huge_files_and_lines_are_cut_or_left_out(start):
    long = numbered(50_000)
    repository, diff = start({"long": long, "wide": "a\n", "grown": "a\n", "rewritten": "a\n"})
    huge = b"a\n" * (MAX_FILE_BYTES // 2 + 1)
    repository.write({"long": long.replace("line 30000\n", "changed\n"), "wide": "x" * 500_000 + "\n"})
    repository.write({"grown": huge, "dump": huge, "rewritten": long, "generated": long})

    (hunk,) = diff.ask_for("long").json()["hunks"]
    assert (hunk["new_start"], hunk["lines"][3:5], len(hunk["lines"])) == (29_997, ["-line 30000", "+changed"], 8)
    assert diff.comment("long", 30_000)["lines"] == ["changed"]
    assert diff.patch("wide") == (["-a", f"+{'x' * MAX_LINE_LENGTH}…"], "Lines are cut after 2,000 characters.")
    assert diff.patch("grown") == diff.patch("dump") == ([], "A file of over 8 MiB is not shown.")
    assert diff.patch("rewritten") == diff.patch("generated") == ([], "This change is too large to show.")


def test_thousands_of_files_are_cut_off_with_a_count_and_tracked_ones_stay(start):
    repository, diff = start({"zzz": "1\n"})
    repository.write({f"many/{number}": "x\n" for number in range(MAX_FILES + 99)} | {"zzz": "2\n"})
    listed = diff.read()
    assert (len(listed["files"]), listed["omitted"], listed["files"][0]["path"]) == (MAX_FILES, 100, "zzz")


def test_a_request_reaches_only_what_the_diff_lists(start, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "file").write_text("private\n")
    repository, diff = start({".gitignore": ".env\n", "same": "private\n", "dir/file": "a\n", "turned": "a\n"})
    repository.write({".env": "private\n", "turned": None, "late/file": "b\n"})
    shutil.rmtree(repository.path / "dir")
    for name, target in {"link": outside / "file", "turned": outside / "file", "dir": outside}.items():
        (repository.path / name).symlink_to(target)
    os.mkfifo(repository.path / "pipe")

    assert {path: diff.patch(path)[0] for path in diff.files()} == {
        "dir": [f"+{outside}"],
        "dir/file": ["-a"],
        "late/file": ["+b"],
        "link": [f"+{outside / 'file'}"],
        "turned": ["-a", f"+{outside / 'file'}"],
    }
    assert diff.files()["link"]["kind"] == "symlink"
    # Between the list and the request for a file, its folder becomes a link.
    shutil.rmtree(repository.path / "late")
    (repository.path / "late").symlink_to(outside)
    assert diff.patch("late/file") == ([], "This file can't be read.")
    assert diff.try_comment("dir/file", 1).status_code == 422

    for path in (".env", "same", ".git/config", "../outside/file", str(outside / "file"), "./link", "*", "a\0b"):
        assert diff.ask_for(path).status_code == diff.try_comment(path, 1).status_code == 404
        assert diff.comment(path, 1, lines=["private"])["outdated"]


def test_a_folder_that_replaces_a_file_shows_both_changes(start):
    repository, diff = start({"thing": "file\n"})
    repository.write({"thing": None, "thing/inner": "something else\n"})
    repository.git("add", "--all")
    assert (diff.patch("thing")[0], diff.patch("thing/inner")[0]) == (["-file"], ["+something else"])


def test_submodules_and_nested_repositories_are_listed_as_submodules(start, tmp_path):
    library = Repository.create(tmp_path / "library")
    repository, diff = start()
    repository.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), "lib")
    repository.commit()
    inner, first = Repository(repository.path / "lib"), library.git("rev-parse", "HEAD")
    Repository.create(repository.path / "nested")

    versions = set()
    for text in ("one", "two"):
        commit = inner.commit({"file": text})
        versions.add(diff.files()["lib"]["version"])
        assert diff.patch("lib")[0] == [f"-Subproject commit {first}", f"+Subproject commit {commit}"]
    assert len(versions) == 2
    assert {path: file["kind"] for path, file in diff.files().items()} == {"lib": "submodule", "nested": "submodule"}
    assert diff.patch("nested") == ([], "This folder is a repository of its own.")


def test_conflicted_files_are_listed_with_their_markers(start):
    repository, diff = start({"both": "base\n", "kept": "base\n"})
    repository.git("switch", "-c", "theirs")
    repository.commit({"both": "theirs\n", "kept": None})
    repository.git("switch", "main")
    repository.commit({"both": "ours\n", "kept": "ours\n"})
    repository.git("merge", "theirs", check=False)

    assert {path: file["status"] for path, file in diff.files().items()} == {"both": "conflicted", "kept": "conflicted"}
    assert diff.patch("both")[0] == ["+<<<<<<< HEAD", " ours", "+=======", "+theirs", "+>>>>>>> theirs"]
    repository.git("add", "--all")
    assert diff.summary() == {"both": ("modified", "text", 4, 0)}


def test_a_repository_with_no_commit_works_and_a_missing_folder_is_reported(start, tmp_path):
    repository, diff = start({})
    repository.write({"staged": "1\n", "loose": "2\n"})
    repository.git("add", "staged")
    for against in ("base", "head"):
        diff.compare_with(against)
        assert {path: diff.patch(path)[0] for path in diff.files()} == {"loose": ["+2"], "staged": ["+1"]}

    diff.comment("loose", 1)
    repository.path.rename(tmp_path / "away")
    assert (diff.read()["problem"], diff.files()) == (f"The folder {repository.path} has gone.", {})
    assert diff.places() == {"Why?": ("loose", None)}
    (tmp_path / "away").rename(repository.path)
    assert (diff.read()["problem"], diff.places()) == (None, {"Why?": ("loose", 1)})

    shutil.rmtree(repository.path / ".git")
    Repository.create(tmp_path)
    assert "no longer a git checkout" in diff.read()["problem"]


def test_a_binary_file_that_was_only_touched_is_no_change(start):
    repository, diff = start({"same.png": b"\0same", "redrawn.png": b"\0one"})
    repository.git("switch", "--create", "work")
    repository.commit({"redrawn.png": b"\0two"})
    for name in ("same.png", "redrawn.png"):
        os.utime(repository.path / name, (1, 1))
    assert list(diff.files()) == []
    diff.compare_with("base")
    assert list(diff.files()) == ["redrawn.png"]
