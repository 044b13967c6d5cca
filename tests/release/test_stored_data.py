"""Data that a release has stored opens completely in the working tree."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.release.compare import answer_breaks
from tests.release.releases import KEPT, RELEASES, assert_no_breaks
from tests.release.stored import DUMP, MAX_PID, PID, FixedKeySubscriber, StoredData
from tests.support.alert_receiver import AlertReceiver, verified_claims
from tests.support.fake_claude import FakeClaude
from tests.support.server import Server
from tests.support.sign_in import SECRET_HEADER, Browser
from tests.support.wait import wait_until


@pytest.fixture(scope="module", params=RELEASES)
def opened(request, tmp_path_factory):
    """A server on a release's data. Responses are fetched at once, so that tests may change things in any order."""
    with AlertReceiver() as receiver, closing(Server(tmp_path_factory.mktemp("stored"))) as server:
        stored = StoredData(KEPT / request.param, server.root, receiver.url)
        stored.open_with(server)
        facts, expected = (json.loads(stored.read(name)) for name in ("facts.json", "answers.json"))
        answers = {path: server.api.get(path).json() for path in expected}
        sessions = {each["id"]: each for each in expected["/api/sessions"]["sessions"]}
        yield SimpleNamespace(
            server=server, receiver=receiver, expected=expected, answers=answers, sessions=sessions, **facts
        )


def value_of(flag, argv):
    return argv[argv.index(flag) + 1]


@pytest.mark.parametrize("version", RELEASES)
def test_the_kept_database_has_a_row_in_every_table_and_no_real_pid(version):
    dump = (KEPT / version / DUMP).read_text()
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(dump)
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")]
        assert tables
        assert [name for name in tables if not database.execute(f"SELECT 1 FROM {name}").fetchone()] == []
    assert min(int(pid) for _, pid in PID.findall(dump)) > MAX_PID


def test_the_api_returns_everything_that_the_release_did(opened):
    """This includes the saved screens, and the sessions of the machine that is offline."""
    breaks = [each for path, old in opened.expected.items() for each in answer_breaks(old, opened.answers[path], path)]
    assert_no_breaks(breaks)


def test_the_tokens_of_the_user_and_of_a_session_still_work(opened):
    def get(path, token):
        return opened.server.api.get(path, headers={"Authorization": f"Bearer {token}"})

    assert get("/api/sessions", opened.token).status_code == 200
    assert get(f"/api/sessions/{opened.alerted}", opened.session_token).status_code == 200


def test_a_browser_is_still_signed_in_or_the_break_is_listed(opened):
    """Other tests show that it is still listed and subscribed: those of the API's responses and of the due alert."""
    kind = "secret" if hasattr(opened, "secret") else "cookie"
    with Browser(opened.server, headers={SECRET_HEADER: getattr(opened, kind)}) as browser:
        (device,) = opened.answers["/api/devices"]["devices"]
        assert browser.is_signed_in() == (kind == "secret") != device["must_sign_in"]
        assert_no_breaks([] if browser.is_signed_in() else [f"a browser's {kind} no longer signs it in"])


def test_uploads_and_logins_are_where_the_conversations_and_the_agents_expect_them(opened):
    assert Path(opened.upload).read_text() == "A trace\n"
    assert "made-up" in (opened.server.data / "accounts" / opened.account / "login.json").read_text()


def test_closed_nodes_reopen_in_their_places_and_the_agent_resumes(opened):
    server, before = opened.server, opened.closed_agent
    for node in opened.closed_nodes:
        reopened = server.api.post(f"/api/canvas/closed/{node['id']}/reopen").raise_for_status().json()
        assert_no_breaks(answer_breaks(node, reopened, "reopened node"))

    agent = FakeClaude(server, before["id"])
    lasting = {key: value for key, value in before.items() if key not in ("pid", "status", "integration")}
    assert_no_breaks(answer_breaks(lasting, agent.session, "reopened session"))
    flags = {"--resume": "conversation_id", "--name": "title", "--model": "model", "--effort": "effort"}
    assert {flag: value_of(flag, agent.argv) for flag in flags} == {flag: before[key] for flag, key in flags.items()}


@pytest.mark.parametrize(("session", "source"), [("parked", "parked"), ("fork", "alerted")])
def test_a_parked_agent_and_a_fork_without_a_turn_resume_the_right_conversation(opened, session, source):
    id = getattr(opened, session)
    opened.server.api.post(f"/api/sessions/{id}/restart").raise_for_status()
    assert (
        value_of("--resume", FakeClaude(opened.server, id).argv)
        == opened.sessions[getattr(opened, source)]["conversation_id"]
    )


def test_a_due_alert_is_sent_on_both_channels_and_a_sent_one_is_not_repeated(opened):
    def posts(path):
        return [post for post in opened.receiver.posts if post.path == path]

    def pushed_sessions():
        return [session for post in posts("/push") if (session := FixedKeySubscriber("").decrypt(post)["session"])]

    wait_until(lambda: opened.due in pushed_sessions() and posts("/webhook"), explain=opened.receiver.texts)
    # A repeated alert would have been sent with the due one, so it arrives before this test alert does.
    opened.server.api.post("/api/alerts/test").raise_for_status()

    assert pushed_sessions() == [opened.due]
    assert verified_claims(posts("/push")[0], opened.expected["/api/alerts/push-key"]["key"])
    assert opened.sessions[opened.due]["title"] in posts("/webhook")[0].title
    assert posts("/webhook")[0].body == b"It has finished."
    assert posts("/webhook")[0].headers["Authorization"] == "Bearer made-up-webhook-token"
