"""Backups of the transcripts that a CLI cleans up, and what needs an account or an agent before it is deleted."""

import shutil

import pytest

from termyard.agents.backends.claude import BACKEND
from termyard.features.conversations import backups
from termyard.store.folder import DataFolder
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
    return {path.name for path in (server.data / "conversations").glob("*")}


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


def test_full_backups_drop_those_of_closed_sessions_and_never_an_open_ones(tmp_path, monkeypatch):
    monkeypatch.setattr(backups, "MAX_TOTAL_BYTES", 250)
    service, folder = backups.TranscriptBackups(None, DataFolder(tmp_path)), tmp_path / "conversations"
    (projects := tmp_path / "cli" / "projects" / "app").mkdir(parents=True)

    def save(id, open_ones):
        (projects / f"{id}.jsonl").write_text("x" * 100)
        backup = backups.Backup(tmp_path / "cli", folder / id / id, id, BACKEND.transcripts, ())
        backup.save(lambda needed: service._make_room(open_ones, needed))
        return sorted(path.stem for path in folder.rglob("*.jsonl"))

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
    assert len(backed_up(server)) == 4
    server.api.delete(deleting, params={"force": True}).raise_for_status()
    refusal = sessions["Asleep"].post("restart").text
    if kind == "account":
        assert (backed_up(server), "account has been deleted" in refusal) == ({other.id}, True)
    else:
        assert "Add it again" in refusal
        server.configure('[agents.mine]\nbase = "claude"')
        sessions["Asleep"].post("restart").raise_for_status()
