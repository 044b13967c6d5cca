"""Creating worktrees, running their set-up commands, and removing them without losing work."""

import shutil
from datetime import timedelta
from pathlib import Path

import psutil
import pytest

from termyard.features.git.options import check_location
from termyard.model.errors import Invalid
from tests.support.clock import let_time_pass
from tests.support.diffs import Diff
from tests.support.fake_claude import FakeClaude, install_fake_claude
from tests.support.fakes import install_script
from tests.support.git import Repository
from tests.support.wait import wait_until
from tests.support.worktrees import add_worktree, listed, losses, offer, refusal_to_remove, remove, start


@pytest.fixture
def server(shared_server):
    yield shared_server
    shared_server.clear_canvas()


@pytest.fixture
def repository(tmp_path):
    """A repository that is named after its test, since all tests share one home folder."""
    files = {".gitignore": ".env*\n*.key\nbuild/\n.editor/\n", "src/a.txt": "a\n", "tuned": "1\n"}
    repository = Repository.create(tmp_path / tmp_path.name, files)
    repository.write({".env": "SECRET=1\n", "src/dev.key": "key", ".editor/settings": "{}"})
    repository.write({f"build/{number}": "" for number in range(30)})
    return repository


def test_a_session_starts_in_a_new_worktree_and_the_choices_are_remembered(server, repository, tmp_path):
    (tmp_path / "outside").write_text("private")
    (repository.path / ".env.link").symlink_to(tmp_path / "outside")
    (repository.path / "src/dev.key").chmod(0o640)
    repository.git("update-ref", "refs/remotes/origin/next", repository.commit({"next": ""}))
    repository.git("reset", "--hard", "HEAD~")
    project = server.api.post("/api/projects", json={"folder": str(repository.path)}).json()["id"]
    first = offer(server, repository.path / "src")
    assert first["ignored_files"] == [".env", ".editor/settings", "src/dev.key"]
    assert (first["base"], first["remote_branches"], first["copies"]) == ("main", ["origin/next"], [".env"])
    assert offer(server, tmp_path) is offer(server, tmp_path / "half typ") is None

    choices = {"base": "origin/next", "location": "~/my trees", "copies": ["src/dev.key"]}
    session = start(server, repository.path / "src", "fix/é", **choices).raise_for_status().json()
    worktree = Repository(server.home / "my trees/fix-é")
    assert (session["cwd"], session["project"]) == (str(worktree.path / "src"), project)
    assert worktree.git("status", "--short", "--branch", "--ignored") == "## fix/é\n!! src/dev.key"
    assert (worktree.path / "next").exists()
    assert (worktree.path / "src/dev.key").stat().st_mode & 0o777 == 0o640
    [checkout] = wait_until(lambda: server.api.get("/api/checkouts").json()["checkouts"])
    assert (checkout["base"], checkout["ahead"], checkout["is_worktree"]) == ("origin/next", 0, True)

    assert offer(server, worktree.path).items() >= choices.items()
    assert start(server, repository.path, "fix-é").json()["cwd"] == f"{worktree.path}-2"
    assert [len(each["sessions"]) for each in listed(server, repository)] == [1, 1]


def test_a_refused_launch_leaves_nothing_behind(server, repository, tmp_path):
    repository.git("branch", "taken/one")
    repository.git("switch", "--create", "linked")
    shutil.rmtree(repository.path / ".editor")
    repository.write({".gitignore": ""})
    (repository.path / ".editor").symlink_to(tmp_path)
    repository.git("add", ".editor")
    repository.git("commit", "--message", "Link out")
    repository.git("switch", "--force", "main")
    repository.write({".editor/settings": "{}"})
    branches, location = repository.git("branch"), tmp_path / "trees"

    def refused(words, branch="new", folder=repository.path, **choices):
        response = start(server, folder, branch, **{"location": str(location)} | choices)
        assert words in response.json()["error"]["message"]
        assert (repository.git("branch"), list(location.glob("*"))) == (branches, [])
        assert len(repository.git("worktree", "list").splitlines()) == 1

    refused("not installed", launch={"agent": "codex"})
    refused("no project", launch={"project": "none"})
    refused("not in a git repository", folder=tmp_path)
    refused("Make a first commit", folder=Repository.create(tmp_path / "empty", {}).path)
    for name in ("two words", "--force", "a..b", "@{-1}", "HEAD"):
        refused("can't be a branch's name", name)
    for name in ("Main", "taken", "main/below"):
        refused("already", name)
    refused("no branch gone", base="gone")
    refused("inside the checkout", location=str(repository.path / "trees"))
    refused("not one of the ignored files", copies=["../outside"])
    refused("a link leads out", base="linked", copies=[".editor/settings"])
    assert not (tmp_path / "settings").exists()
    repository.write({".git/hooks/post-checkout": "#!/bin/sh\necho No way >&2; exit 1\n"})
    (repository.path / ".git/hooks/post-checkout").chmod(0o755)
    refused("No way")


def test_a_permanent_repository_gets_no_worktree_in_temporary_storage():
    with pytest.raises(Invalid, match="temporary storage"):
        check_location("/tmp/trees", [Path("/srv/app")])
    assert check_location(" '/srv/my trees' ", [Path("/srv/app")]) == Path("/srv/my trees")


def test_the_set_up_command_runs_once_in_the_terminal_before_the_agent(server, repository):
    install_fake_claude(server)
    command = 'echo run >> runs; cat .env; test -e "$TERMYARD_SOURCE_CHECKOUT/fixed"'
    launch = {"agent": "claude", "prompt": "it's $HOME"}
    session = start(server, repository.path, "new", set_up=command, launch=launch).raise_for_status().json()
    id, runs = session["id"], Path(session["cwd"], "runs")
    request = wait_until(lambda: server.session(id)["status"]["request"])
    assert (request["summary"], request["answerable"]) == ("The set-up command failed with exit code 1", False)
    assert "SECRET=1" in server.screen(id)

    repository.write({"fixed": ""})
    server.type(id, "r")
    agent = FakeClaude(server, id)
    assert (agent.session["pid"], agent.argv[-1], agent.keys) == (session["pid"], "it's $HOME", b"")
    assert server.wait_for_state(id, "unknown")["status"]["request"] is None
    agent.post("restart").raise_for_status()
    FakeClaude(server, id)
    assert runs.read_text() == "run\nrun\n"


def test_during_the_set_up_a_prompt_is_refused_and_a_follow_up_waits_even_if_it_fails(server, repository):
    install_fake_claude(server)
    session = start(server, repository.path, "slow", set_up="read answer; false", launch={"agent": "claude"}).json()
    url = f"/api/sessions/{server.wait_for_state(session['id'], 'working')['id']}"
    assert server.api.post(f"{url}/prompt", json={"text": "now"}).json()["error"]["code"] == "setting_up"
    server.api.post(f"{url}/follow-ups", json={"text": "later"}).raise_for_status()

    server.type(session["id"], "\r")
    server.wait_for_state(session["id"], "waiting")
    server.type(session["id"], "\r")
    agent = FakeClaude(server, session["id"]).show_box()
    agent.report("state=idle")
    wait_until(lambda: agent.prompts == ["later"], explain=lambda: server.api.get("/api/follow-ups").text)


def test_after_a_long_set_up_a_prompt_waits_for_the_agent_and_the_output_is_kept(stopped_server, repository):
    drop_early_keys = r"printf '\e]7501;state=idle\a'; read -rst 1"
    install_script(stopped_server, "openclaude", f'{drop_early_keys}; echo up; read -r line; echo "<$line>"; read -r')
    server, command = stopped_server.start(), "seq 1001 1003; read answer"
    id = start(server, repository.path, "long", set_up=command, launch={"agent": "openclaude"}).json()["id"]
    server.wait_for_state(id, "working")
    let_time_pass(server, timedelta(minutes=10))
    server.type(id, "\r")
    server.wait_for_state(id, "idle")

    server.api.post(f"/api/sessions/{id}/prompt", json={"text": "early"}).raise_for_status()

    server.wait_for_text(id, "<early>")
    assert "1001\n1002\n1003\n" in server.screen(id, scrollback=True)


@pytest.mark.parametrize("key", ["\r", "q"])
def test_after_an_interrupted_set_up_the_user_can_continue_or_quit(server, repository, key):
    session = start(server, repository.path, f"key-{ord(key)}", set_up="sleep 60").json()
    wait_until(lambda: "sleep" in [each.name() for each in psutil.Process(session["pid"]).children(recursive=True)])
    assert server.wait_for_state(session["id"], "working")["status"]["reason"] == "Running the set-up command"
    server.type(session["id"], "\x03")
    wait_until(lambda: server.session(session["id"])["status"]["request"])
    server.type(session["id"], key)
    if key == "q":
        assert server.wait_for_state(session["id"], "exited")["exit_code"] == 130
    else:
        server.wait_for_state(session["id"], "unknown")
        server.type(session["id"], "yes | head -1; echo yes ended with ${PIPESTATUS[0]}\r")
        server.wait_for_text(session["id"], "yes ended with 141")  # SIGPIPE is not ignored.


def test_closing_keeps_the_work_and_removal_deletes_only_what_was_shown(server, repository):
    session = start(server, repository.path, "work", copies=[".env", "src/dev.key", ".editor/settings"]).json()
    worktree = Repository(session["cwd"])
    commit = worktree.commit({"done": ""}, "Finish")
    worktree.git("update-index", "--assume-unchanged", "tuned")
    worktree.write({"src/a.txt": "b\n", "new file": "", ".env": "SECRET=2\n", "build/own": "", "tuned": "2\n"})
    seen = losses(server, repository, worktree)
    assert {kind: seen[kind]["first"] for kind in ("edits", "untracked", "ignored", "commits")} == {
        "edits": ["src/a.txt", "tuned"],
        "untracked": ["new file"],
        "ignored": [".env", "build/"],
        "commits": [f"{commit[:7]} Finish"],
    }
    assert "in use by “Shell”" in remove(server, seen).json()["error"]["message"]
    server.api.delete(f"/api/sessions/{session['id']}").raise_for_status()

    for change in ({"src/a.txt": "more\n"}, {"build/own": "more"}, {"src/dev.key": "another"}):
        seen = losses(server, repository, worktree)
        worktree.write(change)
        assert remove(server, seen).status_code == 412
    repository.git("worktree", "lock", str(worktree.path))
    assert "locked" in remove(server, losses(server, repository, worktree)).json()["error"]["message"]
    repository.git("worktree", "unlock", str(worktree.path))
    assert (worktree.path / "new file").exists()

    remove(server, losses(server, repository, worktree)).raise_for_status()
    assert (worktree.path.exists(), listed(server, repository)) == (False, [])
    assert repository.git("rev-parse", "work") == commit
    params = {"repository": str(repository.path), "path": str(repository.path)}
    assert server.api.get("/api/worktrees/losses", params=params).status_code == 404


def test_a_worktree_that_was_deleted_by_hand_can_be_removed_with_its_branch(server, repository):
    session = start(server, repository.path, "gone").json()
    worktree = Repository(session["cwd"])
    worktree.commit()
    server.api.delete(f"/api/sessions/{session['id']}").raise_for_status()
    shutil.rmtree(worktree.path)
    assert [each["is_missing"] for each in listed(server, repository)] == [True]
    seen = losses(server, repository, worktree)
    assert (seen["commits"]["count"], seen["edits"]["count"]) == (1, 0)
    remove(server, seen, delete_branch=True).raise_for_status()
    assert (repository.git("branch"), listed(server, repository)) == ("* main", [])


def test_work_that_git_status_does_not_show_is_named_or_stops_a_removal(server, repository, tmp_path):
    embedding = add_worktree(repository, tmp_path / "embedding")
    Repository.create(embedding.path / "lib")
    embedding.commit()
    assert losses(server, repository, embedding)["submodule_commits"]["first"][0].endswith(" Begin")

    repository.git("merge", "embedding")
    other = add_worktree(repository, tmp_path / "other")
    other.write({"lib/notes": "In a submodule that is not checked out"})
    assert losses(server, repository, other)["untracked"]["first"] == ["lib/"]
    other.write({"lib/notes": None})

    other.commit({"done": ""})
    other.write({"tuned": "2\n"})
    other.git("rebase", "--autostash", "--exec", "false", "main", check=False)
    assert "edits aside" in refusal_to_remove(server, repository, other)
    other.git("rebase", "--abort")

    inner = add_worktree(repository, other.path / "build/inner")
    assert f"{inner.path} lies inside it" in refusal_to_remove(server, repository, other)
    for worktree in (inner, other):
        remove(server, losses(server, repository, worktree)).raise_for_status()


def test_a_session_is_found_in_a_worktree_that_has_moved_behind_a_symlink(server, repository, tmp_path):
    worktree = add_worktree(repository, tmp_path / "trees/work")
    (tmp_path / "trees").rename(tmp_path / "disk")
    (tmp_path / "trees").symlink_to(tmp_path / "disk")
    session = server.open("shell", cwd=str(worktree.path))
    assert "in use" in refusal_to_remove(server, repository, worktree)
    server.api.delete(f"/api/sessions/{session['id']}").raise_for_status()
    remove(server, losses(server, repository, worktree)).raise_for_status()
    assert list((tmp_path / "disk").iterdir()) == []


def test_the_path_of_a_worktree_that_was_deleted_by_hand_is_not_reused(server, repository):
    first = start(server, repository.path, "fix/it").json()["cwd"]
    shutil.rmtree(first)
    assert start(server, repository.path, "fix-it").raise_for_status().json()["cwd"] == f"{first}-2"


def test_a_bare_repository_in_a_hidden_folder_is_named_after_its_parent_folder(server, repository, tmp_path):
    repository.git("clone", "--bare", ".", str(tmp_path / "app/.bare"))
    worktree = add_worktree(Repository(tmp_path / "app/.bare"), tmp_path / "app/work")
    assert offer(server, worktree.path)["location"] == "~/worktrees/app"


def test_a_hard_link_made_elsewhere_does_not_count_as_a_change(server, tmp_path):
    repository, worktree = Repository.create(tmp_path / "linked", {".gitignore": "modules\n"}), tmp_path / "tree"
    repository.git("worktree", "add", "-b", "tree", str(worktree))
    (worktree / "modules").mkdir()
    (shared := worktree / "modules" / "shared.js").write_text("shared")
    which = {"repository": str(repository.path), "path": str(worktree)}
    fingerprint = server.api.get("/api/worktrees/losses", params=which).json()["fingerprint"]

    (tmp_path / "store.js").hardlink_to(shared)

    assert server.api.post("/api/worktrees/remove", json=which | {"fingerprint": fingerprint}).status_code == 204


def test_tags_with_the_names_of_the_branches_change_nothing(server, repository):
    repository.git("tag", "main")
    repository.git("tag", "work")
    newest = repository.commit({"newer": "1\n"})
    session = start(server, repository.path, "work").raise_for_status().json()
    worktree, diff = Repository(session["cwd"]), Diff(server, session["id"]).read()
    assert (worktree.git("rev-parse", "HEAD"), worktree.git("symbolic-ref", "HEAD")) == (newest, "refs/heads/work")
    assert (diff["against"], diff["base"], diff["files"]) == ("base", "main", [])


@pytest.mark.slow
def test_a_removal_names_the_sessions_and_presets_that_need_the_worktree(server, repository, tmp_path):
    worktree = add_worktree(repository, server.home / "needed")
    (tmp_path / "link").symlink_to(worktree.path)
    unused = losses(server, repository, worktree)
    parked = FakeClaude.open(server, cwd=str(worktree.path / "src"), title="Parked")
    parked.turn()
    parked.post("park").raise_for_status()
    stopped = server.open_shell(cwd=str(tmp_path / "link"), title="Stopped")["id"]
    server.type(stopped, "exit 1\r")
    server.wait_for_state(stopped, "exited")
    visitor = server.open_shell(title="Visitor")["id"]
    server.type(visitor, "cd needed\r")
    wait_until(lambda: listed(server, repository)[0]["sessions"] == [visitor])
    assert "in use by “Visitor”" in refusal_to_remove(server, repository, worktree)
    server.api.delete(f"/api/sessions/{visitor}").raise_for_status()
    for label, cwd in {"Here": "~/needed/", "Elsewhere": "~"}.items():
        server.api.post("/api/presets", json={"label": label, "agent": "shell", "cwd": cwd}).raise_for_status()

    assert remove(server, unused).status_code == 412
    seen = losses(server, repository, worktree)
    assert [(each["kind"], each["title"]) for each in seen["worktree"]["needed_by"]] == [
        ("parked", "Parked"),
        ("stopped", "Stopped"),
        ("closed", "Visitor"),
        ("preset", "Here"),
    ]
    assert listed(server, repository) == [seen["worktree"]]
    remove(server, seen).raise_for_status()


@pytest.mark.parametrize("by_hand", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_comments_are_named_as_losses_and_end_with_their_worktree(server, repository, by_hand):
    def review():
        session = start(server, repository.path, "reviewed").raise_for_status().json()
        (worktree := Repository(session["cwd"])).write({"tuned": "2\n"})
        diff = Diff(server, session["id"])
        server.api.delete(f"/api/sessions/{session['id']}").raise_for_status()
        return worktree, diff

    worktree, diff = review()
    diff.comment("tuned", 1)
    seen = losses(server, repository, worktree)
    assert seen["comments"]["first"] == ["tuned:1 Why?"]
    if by_hand:
        repository.git("worktree", "remove", "--force", str(worktree.path))
        repository.git("branch", "-D", "reviewed")
    else:
        remove(server, seen, delete_branch=True).raise_for_status()
        assert diff.places() == {}
    again, diff = review()
    assert (again.path, diff.places()) == (worktree.path, {})
