"""Tests that are specific to real Claude Code, through the real server."""

import json
import threading

import pytest
from playwright.sync_api import expect

from tests.agents.claude_setup import prepare_claude
from tests.agents.model_steps import Call, Say
from tests.support.wait import wait_until


def touch(name):
    return Call("Bash", {"command": f"touch {name}", "description": "Make a file"})


def answer_dialog(press, is_open):
    """Presses until the dialog closes, since it silently ignores keys for its first moments."""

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


def wait_for_request(server, id, subject=""):
    def is_answerable():
        request = server.session(id)["status"]["request"]
        return request and request["answerable"] and subject in request["detail"]

    wait_until(is_answerable, explain=lambda: f"{server.session(id)['status']}\n{server.screen(id)}")


def answer(server, id, decision="allow"):
    request = server.session(id)["status"]["request"]["id"]
    return server.api.post(f"/api/sessions/{id}/answer", json={"request": request, "decision": decision})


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


REFUSING_HOOK = {"matcher": "AskUserQuestion", "hooks": [{"type": "command", "command": "exit 2"}]}


@pytest.mark.parametrize(
    "settings",
    [{"permissions": {"defaultMode": "dontAsk"}}, {"hooks": {"PreToolUse": [REFUSING_HOOK]}}],
    ids=["mode", "hook"],
)
def test_a_question_that_is_refused_without_a_dialog_stays_working(stopped_server, model, settings):
    server, finish = stopped_server, threading.Event()
    prepare_claude(server, model, settings=settings)
    options = [{"label": label, "description": label} for label in ("Red", "Blue")]
    question = {"question": "Which colour?", "header": "Colour", "multiSelect": False, "options": options}
    model.script("paint it", Call("AskUserQuestion", {"questions": [question]}), last := Say("Red, then.", finish))

    id = server.start().open("claude", prompt="paint it")["id"]

    wait_until(lambda: model.request_for(last), explain=lambda: server.screen(id))
    assert server.session(id)["status"]["state"] == "working"
    finish.set()
    server.wait_for_state(id, "done")


def test_a_first_prompt_that_looks_like_flags_arrives_as_text(server, model):
    text = "--help me with \"quotes\", 'more' and $HOME\nand a second line"
    model.script(text, Say("It came whole."))
    server.wait_for_text(server.open("claude", prompt=text)["id"], "It came whole.")


def test_start_up_dialogs_are_blocked_and_left_to_the_user(server):
    (folder := server.root / "untrusted").mkdir()
    asking_trust = server.wait_for_state(server.open("claude", cwd=str(folder))["id"], "blocked")["id"]
    state = server.home / ".claude.json"
    state.write_text(json.dumps(json.loads(state.read_text()) | {"customApiKeyResponses": {}}))
    asking_about_key = server.open("claude")["id"]

    for id, words in ((asking_trust, "trust"), (asking_about_key, "API key")):
        wait_until(lambda id=id, words=words: words in server.session(id)["status"]["reason"])
        assert answer(server, id).json()["error"]["code"] == "not_answerable"


def test_a_subagents_requests_are_answered_by_typing(server, model):
    write = Call("Write", {"file_path": str(server.home / "new file.txt"), "content": "Three ships"})
    fetch = Call("WebFetch", {"url": f"{model.url}/ships", "prompt": "Count them"})
    model.script("count the ships", touch(" ".join(f"ship-{number}" for number in range(40))), write, fetch)
    model.script("delegate", Call("Agent", {"description": "Count", "prompt": "count the ships"}), Say("Sent."))
    id = server.open("claude", prompt="delegate")["id"]

    for subject, decision in (("ship-39", "allow"), ("new file.txt", "allow"), ("/ships", "deny")):
        wait_for_request(server, id, subject)
        answer(server, id, decision).raise_for_status()

    wait_until(lambda: server.session(id)["status"]["state"] in ("done", "idle"))
    assert (server.home / "ship-39").exists()
    assert (server.home / "new file.txt").read_text() == "Three ships"


def test_claude_started_in_a_shell_has_a_status_and_can_be_answered(server, model):
    model.script("by hand", touch("made"), Say("Made."))
    id = server.open_shell()["id"]
    server.type(id, "claude --permission-mode manual 'by hand'\r")
    wait_for_request(server, id, "touch made")
    answer(server, id).raise_for_status()
    server.wait_for_state(id, "done")
    assert (server.home / "made").exists()


def test_a_plan_is_approved_from_the_inbox_and_a_restart_keeps_the_mode_that_follows(server, model):
    model.script("make a plan", Call("ExitPlanMode", {}), Say("Planned."))
    id = server.open("claude", permission_mode="plan", prompt="make a plan")["id"]
    wait_for_request(server, id)
    answer(server, id).raise_for_status()
    server.wait_for_state(id, "done")

    server.api.post(f"/api/sessions/{id}/restart").raise_for_status()
    server.wait_for_text(id, "manual mode on")


def test_the_conversation_sets_the_title_until_the_user_renames_it_and_claude_gets_that_name(server, model):
    id = server.open("claude", prompt="say something about the lamp")["id"]
    wait_until(lambda: server.session(id)["title"] == "Scripted conversation")
    server.wait_for_state(id, "done")
    server.api.patch(f"/api/sessions/{id}", json={"title": "My lamp"}).raise_for_status()
    prompt(server, id, "go on")
    server.wait_for_text(id, "My lamp")


def test_a_nested_run_with_our_hooks_changes_neither_status_nor_conversation(server, model):
    finish = threading.Event()
    nested = 'claude -p --settings "$(dirname "$TERMYARD_SESSION_FILE")/claude-settings.json" "inner job" > inner'
    model.script("inner job", Say("Inner done."))
    model.script("outer job", Call("Bash", {"command": nested}), Say("Outer goes on.", finish))
    session = server.open("claude", prompt="outer job")
    wait_for_request(server, id := session["id"], "claude -p")
    answer(server, id).raise_for_status()

    server.wait_for_text(id, "Outer goes on.")
    assert "Inner done." in (server.home / "inner").read_text()
    now = server.session(id)
    assert (now["status"]["state"], now["conversation_id"]) == ("working", session["conversation_id"])


def test_a_parked_conversation_comes_back_and_a_lost_one_is_not_replaced(server, model):
    model.script("remember the heron", Say("I will."))
    id = server.wait_for_state(server.open("claude", prompt="remember the heron")["id"], "done")["id"]
    assert server.api.post(f"/api/sessions/{id}/park").json()["parked"]
    transcript = next(server.home.glob(".claude/projects/*/*.jsonl"))
    for is_emptied in (False, True):
        if is_emptied:
            transcript.write_text("")  # Termyard's copy puts it back.
        server.api.post(f"/api/sessions/{id}/restart").raise_for_status()
        server.wait_for_state(id, "idle")
        server.wait_for_text(id, "I will.")
        server.api.post(f"/api/sessions/{id}/park").raise_for_status()

    for each in (*server.data.glob("conversations/**/*.jsonl"), transcript):
        each.write_text("")
    server.api.post(f"/api/sessions/{id}/restart").raise_for_status()
    assert "could not be resumed" in server.wait_for_state(id, "exited")["status"]["reason"]


def test_a_restart_before_any_turn_starts_a_new_conversation(server):
    id = open_claude(server)
    server.api.post(f"/api/sessions/{id}/restart").raise_for_status()
    server.wait_for_state(id, "idle")
