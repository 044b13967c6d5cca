"""Reading a conversation through the transcript API."""

import json

import pytest

from tests.support.claude_driver import Claude, install_claude
from tests.support.claude_records import message, prompt


@pytest.fixture(scope="module")
def server(shared_server):
    install_claude(shared_server)
    return shared_server


def ask(server, id, **query):
    return server.api.get(f"/api/sessions/{id}/transcript", params=query)


def read(server, id, **query):
    page = ask(server, id, **query).raise_for_status().json()
    return page | {"texts": [each["text"] for each in page["entries"]]}


def test_the_transcript_follows_a_conversation_through_a_fork_and_a_clear(server):
    claude = Claude(server, "Lamp").work()
    assert read(server, claude.id)["missing"]["reason"] == "not_started"
    claude.write(prompt("Light it"))
    first = read(server, claude.finish("Lit, café").id)
    assert first["texts"] == ["Light it", "Lit, café"]
    assert read(server, claude.post("branch").json()["id"])["entries"] == first["entries"]

    claude.write(prompt("Trim it"))
    update = read(server, claude.id, after=first["newer"])
    assert (update["texts"], update["continues"]) == (["Trim it"], True)
    printed = server.run("ctl", "session.transcript", json.dumps({"id": claude.id, "kind": "message", "limit": 1}))
    assert [each["text"] for each in json.loads(printed.stdout)["entries"]] == ["Lit, café"]

    claude.conversation = "after-the-clear"
    claude.fire("SessionStart", source="clear")
    claude.write(*map(message, "abcdef"))
    cleared = read(server, claude.id, after=update["newer"])
    assert (cleared["texts"], cleared["continues"]) == ([*"abcdef"], False)


def test_a_missing_transcript_says_why(server):
    claude = Claude(server, "Lost").work().finish()
    claude.transcript.unlink()
    missing = read(server, claude.id)["missing"]
    assert missing["reason"] == "not_found"
    assert claude.conversation in missing["message"]
    assert read(server, server.open("shell")["id"])["missing"]["reason"] == "unsupported"


def test_a_bad_request_names_its_fault(server):
    id, cursor = server.open("shell")["id"], "0123abcd-1-1"
    for query, word in (
        ({"after": "x"}, "after"),
        ({"limit": 501}, "500"),
        ({"before": cursor, "after": cursor}, "both"),
    ):
        response = ask(server, id, **query)
        assert (response.status_code, word in response.json()["error"]["message"]) == (422, True)
    assert ask(server, "nobody").status_code == 404
