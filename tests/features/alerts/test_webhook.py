"""The alert webhook: its settings, what it posts, and the secrets that it must not reveal."""

import socket

import pytest

from tests.support.agent import Agent
from tests.support.alert_receiver import AlertReceiver
from tests.support.fake_claude import FakeClaude
from tests.support.wait import wait_until

TOKEN = "tk_madeup0123456789"


@pytest.fixture
def server(shared_server):
    yield shared_server
    shared_server.api.delete("/api/alerts/webhook").raise_for_status()


@pytest.fixture
def ntfy(server):
    with AlertReceiver() as receiver:
        set_webhook(server, f"{receiver.url}/private-topic", token=TOKEN)
        yield receiver


def set_webhook(server, url, **fields):
    server.api.put("/api/alerts/webhook", json={"url": url, **fields}).raise_for_status()


def send_test(server):
    return server.api.post("/api/alerts/test").raise_for_status().json()["deliveries"]


def test_there_is_no_webhook_until_one_is_set(stopped_server):
    server = stopped_server.start()
    assert server.api.get("/api/alerts").json()["webhook"] is None
    assert send_test(server) == []


@pytest.mark.parametrize(
    ("status", "ok", "detail"),
    [
        (200, True, "The webhook answered 200 OK."),
        (403, False, "The webhook answered 403 Forbidden."),
        (307, False, "The webhook answered 307 Temporary Redirect. Redirects are not followed."),
        pytest.param(None, False, "The webhook did not answer within 10 seconds.", marks=pytest.mark.slow),
    ],
)
def test_a_test_alert_reports_the_real_result_and_reveals_no_secret(server, ntfy, status, ok, detail):
    ntfy.status = status
    assert send_test(server) == [{"channel": "webhook", "ok": ok, "detail": detail}]

    assert [post.headers["Authorization"] for post in ntfy.posts] == [f"Bearer {TOKEN}"]
    shown = {"url": f"{ntfy.url}/***", "has_token": True, "include_text": False, "problem": None if ok else detail}
    assert server.api.get("/api/alerts").json()["webhook"] == shown
    assert ok or detail in server.output
    assert [secret for secret in (TOKEN, "private-topic", ntfy.url) if secret in server.output] == []


def test_a_test_alert_says_why_the_webhook_was_not_reached(server, ntfy):
    set_webhook(server, ntfy.url.replace("http:", "https:"))
    assert send_test(server)[0]["detail"] == "The webhook could not be reached: the TLS handshake failed."
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        set_webhook(server, f"http://127.0.0.1:{not_listening.getsockname()[1]}/")
        assert send_test(server)[0]["detail"] == "The webhook could not be reached: connection refused."


def test_the_token_is_sent_only_to_the_server_that_it_was_set_for(server, ntfy):
    set_webhook(server, f"{ntfy.url}/another-topic")
    send_test(server)
    assert ntfy.posts[0].headers["Authorization"] == f"Bearer {TOKEN}"

    with AlertReceiver() as other:
        set_webhook(server, other.url)
        send_test(server)
    assert "Authorization" not in other.posts[0].headers


def test_by_default_no_text_from_an_agent_or_a_prompt_is_posted(server, ntfy):
    (folder := server.home / "fix-hunter2").mkdir()
    claude = FakeClaude.open(server, cwd=str(folder))
    claude.turn()
    claude.write({"type": "ai-title", "aiTitle": "Log in with hunter2"})
    claude.wait_for(lambda session: "hunter2" in session["title"])
    branch = claude.post("branch").raise_for_status().json()["id"]
    child = Agent(server, claude.id).call("session.open", agent="claude", cwd=str(folder), title="Use hunter2")["id"]
    mine = server.open("shell", title="Mine")["id"]
    server.api.patch(f"/api/sessions/{child}", json={"title": "Renamed"}).raise_for_status()
    other = Agent(server, claude.id).call("session.open", agent="claude", cwd=str(folder), title="Use hunter2")["id"]
    for id in (claude.id, branch, child, mine, other):
        server.hook(id, {"state": "blocked", "message": "mysql -phunter2"})

    def blocked():
        return sorted(post.title for post in ntfy.posts if post.body == b"It asks for permission.")

    wait_until(lambda: len(blocked()) == 5, explain=ntfy.texts)
    assert blocked() == [
        *["Home: Claude Code needs you"] * 3,
        "Home: Mine (shell) needs you",
        "Home: Renamed (claude) needs you",
    ]
    assert "hunter2" not in str([(post.title, post.headers.items(), post.body) for post in ntfy.posts])
    server.clear_canvas()


def test_include_text_is_reset_when_the_address_changes(server, ntfy):
    def is_included_after(url, **fields):
        set_webhook(server, url, **fields)
        return server.api.get("/api/alerts").json()["webhook"]["include_text"]

    assert is_included_after(f"{ntfy.url}/***", include_text=True)
    assert is_included_after(f"{ntfy.url}/private-topic", token="another")
    assert not is_included_after(f"{ntfy.url}/public-topic")


def test_any_text_is_encoded_safely_and_secrets_are_masked(server, ntfy):
    set_webhook(server, ntfy.url, include_text=True)
    folder = server.home / "café\r\nTags: skull"
    folder.mkdir()
    id = server.open("shell", cwd=str(folder), title="修正 =?x?= shell")["id"]
    server.hook(id, {"state": "error", "message": "Zoë ran: deploy --token=abc123def456 " + "😀" * 5000})

    post = ntfy.wait_for(1)
    assert post.title == "café Tags: skull: 修正 =?x?= shell has failed"
    assert post.headers.get_all("Tags") == ["x"]
    assert post.body.decode().startswith("Zoë ran: deploy --token=*** 😀")
    assert len(post.body) < 4096


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"url": "my-topic"}, "URL must be a whole"),
        ({"url": "ftp://127.0.0.1/topic"}, "URL must be a whole"),
        ({"url": "http://127.0.0.1:port/topic"}, "URL must be a whole"),
        ({"url": "http://127.0.0.1/a\nb"}, "URL must be ASCII"),
        ({"url": "http://me:hunter2@127.0.0.1/"}, "URL must not hold a user name"),
        ({"url": "http://127.0.0.1/***x"}, "type it in full"),
        ({"token": "hunter2\r\nTags: x"}, "token must be ASCII"),
    ],
)
def test_a_bad_webhook_is_refused_and_the_old_one_stays(server, ntfy, fields, fault):
    response = server.api.put("/api/alerts/webhook", json={"url": ntfy.url} | fields)
    assert response.status_code == 422
    assert fault in response.text
    assert "hunter2" not in response.text
    send_test(server)
    assert ntfy.posts[0].path == "/private-topic"
