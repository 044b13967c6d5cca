"""Backups of the transcripts that a CLI cleans up, and what needs an account or an agent before it is deleted."""

import json
import os
import shutil
from dataclasses import replace
from functools import partial

import pytest

from termyard.features.conversations import backup_files
from termyard.features.conversations.backup_files import Backup, BackupFolder
from tests.support.claude_driver import Claude, install_claude
from tests.support.fake_claude import FakeClaude, reply
from tests.support.wait import wait_until


def talked(server, agent="claude", **options):
    """Opens a session with a transcript."""
    claude = (
        FakeClaude.open(server, **options)
        if agent == "claude"
        else FakeClaude(server, server.open(agent, **options)["id"])
    )
    claude.turn()
    claude.write(reply("a", "The lamp is lit."))
    return claude


def backed_up(server):
    # Unlike `rglob`, a walk passes over a folder that the server removes meanwhile.
    names = [name for _, _, files in os.walk(server.data / "conversations") for name in files]
    return {name.removesuffix(".jsonl") for name in names if name.endswith(".jsonl")}


def test_a_transcript_comes_back_after_the_clean_up_until_its_session_is_deleted(server):
    parked, closed = talked(server), talked(server)
    (result := parked.transcript.with_suffix("") / "tool-results" / "long.txt").parent.mkdir(parents=True)
    result.write_text("Long")
    (result.parent / "link").symlink_to(server.home / ".bash_profile")
    parked.post("park").raise_for_status()
    server.api.delete(f"/api/sessions/{closed.id}").raise_for_status()
    texts = [each.transcript.read_text() for each in (parked, closed)]
    server.stop()
    shutil.rmtree(server.home / ".claude" / "projects")
    server.start()

    assert "The lamp is lit." in server.api.get(f"/api/sessions/{parked.id}/transcript").text
    assert not any(path.stat().st_mode & 0o077 for path in (server.data / "conversations").rglob("*"))
    parked.post("restart").raise_for_status()
    server.api.post(f"/api/canvas/closed/{closed.id}/reopen").raise_for_status()
    assert [each.transcript.read_text() for each in (parked, closed)] == texts
    assert list(result.parent.iterdir()) == [result]
    assert all("--resume" in FakeClaude(server, each.id).argv for each in (parked, closed))

    server.clear_canvas()
    wait_until(lambda: not backed_up(server))


def test_an_unused_fork_neither_brings_back_nor_deletes_an_older_copy_of_its_parent(server):
    install_claude(server)
    parent = Claude(server, "parent").work().finish("Before the fork.")
    fork = parent.post("branch").raise_for_status().json()["id"]
    server.api.delete(f"/api/sessions/{fork}").raise_for_status()
    parent.work().finish("After the fork.").post("park").raise_for_status()
    parent.transcript.unlink()

    server.api.post(f"/api/canvas/closed/{fork}/reopen").raise_for_status()

    assert "After the fork." in parent.transcript.read_text()
    parent.transcript.unlink()
    server.api.delete(f"/api/sessions/{fork}").raise_for_status()
    server.api.delete(f"/api/canvas/closed/{fork}").raise_for_status()
    parent.post("restart").raise_for_status()
    assert "After the fork." in parent.transcript.read_text()


def test_a_stopping_server_backs_up_a_running_session(server):
    claude = talked(server)
    server.stop()
    assert backed_up(server) == {claude.conversation}


def backup_of(root, id):
    return Backup(root / "cli", root / "conversations" / id, f"*/{id}.jsonl", ())


def records(*years):
    """Returns a transcript with one record from each year, after a header that has no time."""
    timed = ({"timestamp": f"{year}-01-01T00:00:00Z"} for year in years)
    return "".join(f"{json.dumps(each)}\n" for each in ({"type": "mode"}, *timed))


@pytest.mark.parametrize("step", ["save", "restore"])
@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (records(2003), records(2000, 2001) + records(2003)),
        (records(), records(2000, 2001) + records()),
        (records(2000, 2001, 2003), records(2000, 2001, 2003)),
        (records(2001, 2003), records(2001, 2003)),
    ],
    ids=["begun again after a clean-up", "begun again with no time", "continued", "shortened by the CLI"],
)
def test_only_a_transcript_that_has_lost_its_start_is_mended(tmp_path, step, written, expected):
    (transcript := tmp_path / "cli" / "app" / "a.jsonl").parent.mkdir(parents=True)
    transcript.write_text(records(2000, 2001))
    os.utime(transcript, (1e9, 1e9))  # September 2001.
    backup = backup_of(tmp_path, "a")
    save = partial(backup.save, lambda _: 1000)
    save()
    transcript.write_text(written)

    for _ in range(2):
        save() if step == "save" else backup.restore()
        assert transcript.read_text() == expected


def test_a_moved_transcript_comes_back_only_in_its_new_place(tmp_path):
    (transcript := tmp_path / "cli" / "old" / "a.jsonl").parent.mkdir(parents=True)
    transcript.write_text(records(2000))
    (backup := backup_of(tmp_path, "a")).save(lambda _: 1000)
    moved = transcript.parent.rename(tmp_path / "cli" / "new") / "a.jsonl"
    backup.restore()
    backup.save(lambda _: 1000)
    moved.unlink()
    backup.restore()
    assert list((tmp_path / "cli").glob("*/*")) == [moved]


def test_the_copy_of_a_moved_transcript_keeps_the_files_that_did_not_move(tmp_path):
    (transcript := tmp_path / "cli" / "old" / "a.jsonl").parent.mkdir(parents=True)
    transcript.write_text(records(2000))
    (history := tmp_path / "cli" / "history").write_text("Before the edit")
    (backup := replace(backup_of(tmp_path, "a"), companions=("history",))).save(lambda _: 1000)
    transcript.parent.rename(tmp_path / "cli" / "new")
    backup.save(lambda _: 1000)
    history.unlink()
    backup.restore()
    assert history.read_text() == "Before the edit"


def test_full_backups_drop_those_of_closed_sessions_and_never_an_open_ones(tmp_path, monkeypatch):
    monkeypatch.setattr(backup_files, "MAX_TOTAL_BYTES", 250)
    folder = BackupFolder(tmp_path / "conversations")
    (tmp_path / "cli" / "app").mkdir(parents=True)

    def save(id, open_ones):
        (tmp_path / "cli" / "app" / f"{id}.jsonl").write_text("x" * 100)
        backup_of(tmp_path, id).save(partial(folder.make_room, {folder.path / each for each in open_ones}))
        return sorted(path.stem for path in folder.path.rglob("*.jsonl"))

    save("a", {"a"})
    assert save("b", {"a", "b"}) == ["a", "b"]
    assert save("c", {"a", "b", "c"}) == ["a", "b"]
    assert save("c", {"a", "c"}) == ["a", "c"]


@pytest.mark.parametrize("kind", ["account", "agent"])
def test_what_needs_an_account_or_an_agent_is_named_before_it_goes(server, kind):
    other = talked(server, title="Other")
    server.configure('[agents.mine]\nbase = "claude"')  # It has no command of its own.
    account = server.api.post("/api/accounts", json={"agent": "mine", "label": "Work"}).json()["id"]
    sessions = {title: talked(server, "mine", title=title, account=account) for title in ("Busy", "Asleep", "Shut")}
    for each in sessions.values():
        (folder := server.data / "accounts" / account / "projects" / "home").mkdir(parents=True, exist_ok=True)
        each.transcript.rename(folder / each.transcript.name)
    for each in (sessions["Asleep"], other):
        each.post("park").raise_for_status()
    server.api.delete(f"/api/sessions/{sessions['Shut'].id}").raise_for_status()
    preset = {"label": "Daily", "agent": "mine", "cwd": "~", "account": "work"}
    server.api.post("/api/presets", json=preset).raise_for_status()
    listing = f"/api/accounts/{account}" if kind == "account" else "/api/agents/mine"
    deleting = listing if kind == "account" else "/api/config/agents/mine"

    found = [(each["title"], each["kind"]) for each in server.api.get(f"{listing}/dependants").json()["dependants"]]

    assert found == [("Busy", "running"), ("Asleep", "parked"), ("Shut", "closed"), ("Daily", "preset")]
    server.api.delete(f"/api/sessions/{sessions['Busy'].id}").raise_for_status()
    error = server.api.delete(deleting).json()["error"]
    assert (error["code"], all(title in error["message"] for title, _ in found)) == ("in_use", True)
    wait_until(lambda: len(backed_up(server)) == 4)
    server.api.delete(deleting, params={"force": True}).raise_for_status()
    promise, refusal = sessions["Asleep"].session, sessions["Asleep"].post("restart").text
    if kind == "account":
        assert (backed_up(server), "account has been deleted" in refusal) == ({other.conversation}, True)
        assert (promise["resume_problem"] in refusal, promise["stall"]) == (True, None)
    else:
        assert "Add it again" in refusal
        server.configure('[agents.mine]\nbase = "claude"')
        sessions["Asleep"].post("restart").raise_for_status()
