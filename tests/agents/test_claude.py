"""Real Claude Code, through the real server."""

import threading

import pytest
from playwright.sync_api import expect

from tests.agents.claude import prepare_claude
from tests.agents.steps import Call, Fail, Say
from tests.support.tab import Tab
from tests.support.wait import wait_until


def touch(name):
    return Call("Bash", {"command": f"touch {name}", "description": "Make a file"})


def answer_dialog(press, is_open):
    """The dialog ignores keys for its first moments, and shows no sign of when they end."""

    def is_answered():
        if not is_open():
            return True
        press()
        return False

    wait_until(is_answered)


@pytest.fixture
def server(stopped_server, model):
    prepare_claude(stopped_server, model)
    stopped_server.configure('[defaults.claude]\npermission_mode = "manual"')
    return stopped_server.start()


def open_claude(server, **options):
    return server.wait_for_state(server.open("claude", **options)["id"], "idle")["id"]


def prompt(server, id, text):
    server.api.post(f"/api/sessions/{id}/prompt", json={"text": text}).raise_for_status()


def test_the_badge_follows_a_turn_that_is_typed_in_the_browser(server, model, open_page):
    finish = threading.Event()
    model.script("make the first file", touch("first"), Say("The first file is there.", finish))
    model.script("make the second file", touch("second"))
    page = open_page(server)

    page.get_by_role("button", name="Claude Code").click()
    node = page.locator("[data-session-id]").filter(has=page.locator(".xterm"))
    expect(node).to_have_attribute("data-state", "idle")
    expect(node).to_contain_text("❯")

    def submit(text):
        page.keyboard.type(text)
        expect(node).to_contain_text(text)
        page.keyboard.press("Enter")
        expect(node).to_have_attribute("data-state", "blocked")
        expect(node).to_contain_text("Do you want to proceed?")

    def is_blocked():
        return node.get_attribute("data-state") == "blocked"

    submit("make the first file")
    expect(node).to_contain_text("Bash: touch first")
    answer_dialog(lambda: page.keyboard.press("Enter"), is_blocked)
    expect(node).to_have_attribute("data-state", "working")
    finish.set()
    expect(node).to_have_attribute("data-state", "done")
    expect(node).to_contain_text("The first file is there.")
    assert (server.home / "first").exists()

    submit("make the second file")
    page.keyboard.press("Escape")
    expect(node).to_have_attribute("data-state", "idle")
    assert not (server.home / "second").exists()


def test_shift_enter_makes_a_newline(server, model, open_page):
    model.script("line one\nline two", Say("Both lines came."))
    id = open_claude(server)
    page = open_page(server)
    page.locator(".xterm").click()

    page.keyboard.type("line one")
    page.keyboard.press("Shift+Enter")
    page.keyboard.type("line two")
    server.wait_for_text(id, "line two")
    page.keyboard.press("Enter")

    server.wait_for_text(id, "Both lines came.")


def test_the_users_settings_are_not_written_and_their_own_hooks_fire(stopped_server, model):
    server = stopped_server
    own_hook = {"type": "command", "command": f"touch {server.home}/own-hook-fired"}
    prepare_claude(server, model, settings={"hooks": {"Stop": [{"hooks": [own_hook]}]}})
    settings = server.home / ".claude" / "settings.json"
    before = settings.read_bytes()
    model.script("say hello", Say("Hello there."))

    id = server.start().open("claude", prompt="say hello")["id"]

    wait_until(lambda: server.session(id)["status"]["reason"] == "Hello there.")  # Only our hook carries these words.
    wait_until((server.home / "own-hook-fired").exists)
    assert settings.read_bytes() == before


def test_a_first_prompt_that_looks_like_flags_arrives_as_text(server, model):
    text = "--help me with \"quotes\", 'more' and $HOME\nand a second line"
    model.script(text, Say("It came whole."))
    server.wait_for_text(server.open("claude", prompt=text)["id"], "It came whole.")


def test_a_question_is_waiting_and_refuses_a_prompt(server, model):
    options = [{"label": "Tabs", "description": "Wide"}, {"label": "Spaces", "description": "Narrow"}]
    question = {"question": "Tabs or spaces?", "header": "Indent", "options": options, "multiSelect": False}
    model.script("ask me", Call("AskUserQuestion", {"questions": [question]}))

    session = server.wait_for_state(server.open("claude", prompt="ask me")["id"], "waiting")

    assert session["status"]["request"]["kind"] == "question"
    assert "Tabs or spaces?" in session["status"]["request"]["summary"]
    assert server.api.post(f"/api/sessions/{session['id']}/prompt", json={"text": "hi"}).status_code == 409


def test_an_api_error_is_an_error(server, model):
    model.script("go wrong", Fail(400, "The scripted fault"))
    id = server.open("claude", prompt="go wrong")["id"]
    server.wait_for_state(id, "error")
    wait_until(lambda: "The scripted fault" in server.session(id)["status"]["reason"])


def test_the_trust_dialog_is_blocked(server):
    (folder := server.root / "untrusted").mkdir()
    server.wait_for_state(server.open("claude", cwd=str(folder))["id"], "blocked")


def test_a_turn_that_ends_while_the_server_is_away_is_caught_up(server, model):
    finish = threading.Event()
    model.script("take your time", Say("Finished in the gap.", finish))
    id = open_claude(server)
    prompt(server, id, "take your time")
    pid = server.wait_for_state(id, "working")["pid"]

    server.kill()
    finish.set()
    spool = server.data / "sessions" / id / "spool"
    wait_until(lambda: any('"Stop"' in event.read_text() for event in spool.glob("*.json")))
    server.port = 0
    server.start()

    session = server.session(id)
    assert (session["pid"], session["status"]["state"], session["status"]["unread"]) == (pid, "done", True)
    assert session["status"]["reason"] == "Finished in the gap."


def test_restart_resumes_the_conversation(server, model):
    model.script("remember the heron", Say("I will."))
    model.script("which bird", Say("The heron."))
    id = server.open("claude", prompt="remember the heron")["id"]
    before = server.wait_for_state(id, "done")

    after = server.api.post(f"/api/sessions/{id}/restart").raise_for_status().json()
    server.wait_for_state(id, "idle")
    server.wait_for_text(id, "I will.")
    prompt(server, id, "which bird")
    server.wait_for_state(id, "done")

    assert after["pid"] != before["pid"]
    assert server.session(id)["conversation_id"] == before["conversation_id"]
    assert "remember the heron" in model.requests[-1].text


def test_restart_before_any_turn_starts_afresh(server):
    id = open_claude(server)
    server.api.post(f"/api/sessions/{id}/restart").raise_for_status()
    server.wait_for_state(id, "idle")


def test_a_background_command_keeps_it_working_until_that_ends(server, model):
    command = {"command": "touch started; until [ -e enough ]; do sleep 0.1; done", "run_in_background": True}
    model.script("start a job", Call("Bash", command), Say("It runs."))
    with Tab(server) as tab:
        id = server.open("claude", prompt="start a job")["id"]
        server.wait_for_text(id, "Do you want to proceed?")
        answer_dialog(lambda: server.type(id, "\r"), lambda: server.session(id)["status"]["request"])
        tab.wait_for("session", lambda message: "in the background" in message["session"]["status"]["reason"])
        assert server.session(id)["status"]["state"] == "working"

    (server.home / "enough").touch()
    server.wait_for_state(id, "done")
