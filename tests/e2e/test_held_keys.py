"""Keys that are typed while their target is starting, on a slow link."""

import re
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.e2e.axe import assert_accessible
from tests.e2e.driver import (
    Node,
    Program,
    add_note,
    allow_clipboard,
    open_composer,
    open_shell,
    read_clipboard,
    write_clipboard,
)
from tests.e2e.palette import open_palette
from tests.e2e.phone import HIDE_TAB
from tests.support.claude_driver import install_claude
from tests.support.fake_claude import FakeClaude
from tests.support.git import Repository
from tests.support.proxy import Proxy
from tests.support.server import Server
from tests.support.wait import wait_until

ROUND_TRIP_SECONDS = 0.2
#: It has the canvas's shortcuts for a note, a project and the zoom, and prints what was not typed.
COMMAND, OUTPUT = "echo npm-$((6 * 7))\n", "npm-42"


@pytest.fixture(scope="module")
def proxy():
    with closing(Proxy()) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def shared_server(proxy, tmp_path_factory):
    """Like the usual one, but it knows the proxy's address."""
    with closing(Server(tmp_path_factory.mktemp("held"))) as server:
        proxy.target_port = server.start("--public-url", proxy.url).port
        yield server


@pytest.fixture
def page(proxy, server, tabs, program):
    """A page on a slow link, in which the terminal of `program` has the keyboard. No key may reach that."""
    proxy.round_trip = 0
    page = tabs.blank()
    page.goto(f"{proxy.url}/login?{urlsplit(server.sign_in_link()).query}")
    program.shown_in(page).focus()
    expect(open_palette(page, "Start Shell").get_by_role("option", selected=True)).to_contain_text("Start Shell")
    page.keyboard.press("Escape")
    proxy.round_trip = ROUND_TRIP_SECONDS
    yield page
    assert program.received() == b""


@pytest.fixture
def stall(proxy):
    """Stops the link within a block, so that its keys come before the server's reply on a machine of any speed."""

    @contextmanager
    def stall():
        proxy.hold()
        try:
            yield
        finally:
            proxy.release()

    return stall


def choose(page, title):
    """Selects an entry in the palette, which Enter then runs."""
    expect(open_palette(page, title).get_by_role("option", selected=True)).to_contain_text(title)


def focused_node(page):
    return page.locator("[data-session-id]:has(.xterm-helper-textarea:focus)")


def not_sent(page):
    return page.get_by_role("region", name="Text that was not sent")


def start_claude_typing(server, page, stall, *keys, set_up=None):
    """Starts the fake from the dialog, and presses keys before the reply. Returns the id of its session."""
    install_claude(server)
    dialog = open_composer(page, "Claude Code")
    if set_up:
        expect(dialog).to_contain_text("not in a git repository")  # If this came later, it would disable the box.
        dialog.get_by_label("Folder").fill(str(Repository.create(server.root / "app").path))
        dialog.get_by_role("checkbox", name="worktree").check()
        dialog.get_by_text("Set-up:").click()
        dialog.get_by_label("Set-up command").fill(set_up)
    with stall():
        for key in ("Enter", *keys):
            page.keyboard.press(key)
    return page.get_by_role("region", name="Claude Code").get_attribute("data-session-id")


def make_ready(server, id):
    claude = FakeClaude(server, id).show_box()
    claude.report("state=idle")
    return claude


def from_the_palette(server, page):
    choose(page, "Start Shell")


def from_the_dialog(server, page):
    page.keyboard.press("Control+Shift+Enter")
    expect(page.get_by_role("checkbox", name="Shell")).to_be_checked()


def from_a_preset(server, page):
    server.api.post("/api/presets", json={"agent": "shell", "cwd": "~", "label": "Scratch"}).raise_for_status()
    page.get_by_role("button", name="Start Scratch").focus()


def by_reopening(server, page):
    server.api.post("/api/canvas/close", json={"ids": [open_shell(server, title="old")]}).raise_for_status()
    page.get_by_role("button", name="Recently closed").click()
    expect(page.get_by_role("button", name="Reopen old")).to_be_focused()


def by_restarting(server, page):
    session = open_shell(server)
    server.type(session, "exit\r")
    Node(page, session).element.get_by_role("button", name="Restart").focus()


@pytest.mark.parametrize("prepare", [from_the_palette, from_the_dialog, from_a_preset, by_reopening, by_restarting])
def test_a_command_typed_while_a_shell_starts_runs_in_that_shell(server, page, stall, prepare):
    prepare(server, page)
    with stall():
        page.keyboard.type(f"\n{COMMAND}")
        expect(page.get_by_role("region", name="Text that waits")).to_contain_text(COMMAND.strip())
    expect(focused_node(page)).to_contain_text(OUTPUT)
    expect(page.locator("[data-node-id]")).to_have_count(2)


def test_editing_keys_and_pastes_are_held_in_order(server, page, stall):
    allow_clipboard(page)
    write_clipboard(page, "pasted")
    choose(page, "Start Shell")
    with stall():
        page.keyboard.type("\nwrong")
        for key in ("Control+u", *"echo ", "Control+v", *"-xy", "Backspace"):
            page.keyboard.press(key)
        page.keyboard.insert_text("é")
    page.keyboard.type("-$((6 * 7))\n")
    expect(focused_node(page)).to_contain_text("pasted-xé-42")


def test_a_fork_gets_what_is_typed_while_it_starts(server, page, stall, start_claude):
    parent = start_claude("parent").work().finish()
    Node(page, parent.id).element.wait_for()
    choose(page, "parent")
    page.keyboard.press("Enter")
    choose(page, "Fork")
    with stall():
        page.keyboard.type("\ntry the other way")
    active = page.locator(f'[data-session-id][aria-current=true]:not([data-session-id="{parent.id}"])')
    fork = FakeClaude(server, active.get_attribute("data-session-id"))
    fork.report("state=idle")
    wait_until(lambda: fork.keys == b"try the other way")
    assert parent.keys == b""


def test_a_new_note_and_a_new_group_get_their_text(server, page, stall):
    page.keyboard.press("Control+Shift+Backspace")
    with stall():
        page.keyboard.type("nopen points\nnone")
    expect(page.get_by_role("textbox", name="Note")).to_have_value("open points\nnone")

    page.keyboard.press("Escape")
    with stall():
        page.keyboard.press("Control+g")
        page.keyboard.type("planning\n")
    expect(page.get_by_role("heading", name="planning", exact=True)).to_be_attached()
    assert sorted(node["kind"] for node in server.nodes().values()) == ["group", "note", "session"]


def test_keys_follow_at_once_to_a_session_in_another_project(server, page):
    (server.home / "shop").mkdir(exist_ok=True)
    shop = server.api.post("/api/projects", json={"folder": "~/shop"}).json()["id"]
    asking = Program(server, project=shop, title="asking")
    server.hook(asking.id, {"state": "blocked", "message": "Migrate?"})
    expect(page.get_by_text("Migrate?")).to_be_visible()

    # In one task, since a key that is already queued comes before the page has drawn anything.
    page.evaluate("""() => {
        const chord = { key: " ", code: "Space", ctrlKey: true, shiftKey: true, bubbles: true };
        document.activeElement.dispatchEvent(new KeyboardEvent("keydown", chord));
        document.execCommand("insertText", false, "n");
    }""")
    page.keyboard.type("o")
    wait_until(lambda: asking.received() == b"no")


def test_a_dialog_that_is_loading_gets_the_keys_and_the_canvas_none(server, page, stall):
    (server.home / "barn").mkdir(exist_ok=True)
    barn = server.api.post("/api/projects", json={"folder": "~/barn"}).json()["id"]
    add_note(server, project=barn)
    expect(page.locator(".project")).to_have_count(2)
    page.keyboard.press("Control+Shift+Backspace")
    with stall():
        page.keyboard.type("pbarn")
    expect(page.get_by_role("dialog").get_by_role("combobox")).to_have_value("barn")
    assert len(server.nodes()) == 2


def test_after_a_failed_start_the_text_is_kept_and_runs_nowhere(server, page, program, stall):
    allow_clipboard(page)
    (folder := server.home / "gone").mkdir()
    server.api.post("/api/presets", json={"agent": "shell", "cwd": str(folder), "label": "Gone"}).raise_for_status()
    expect(page.get_by_role("button", name="Start Gone")).to_be_visible()
    folder.rmdir()
    choose(page, "Start Gone")
    with stall():
        page.keyboard.type("\nrm -r ")
    expect(not_sent(page)).to_be_visible()
    page.keyboard.type("build\n")  # The user has not noticed yet.

    expect(not_sent(page)).to_contain_text("rm -r build")
    page.keyboard.press("Control+c")
    assert read_clipboard(page) == "rm -r build\n"
    not_sent(page).get_by_role("button", name="Copy").click()
    expect(Node(page, program.id).input).to_be_focused()
    assert read_clipboard(page) == "rm -r build"


def test_held_text_never_answers_a_start_up_dialog(server, page, stall):
    log = server.home / "answers"
    asks = r"printf 'Trust this folder?\033]7501;state=blocked\033\\'"
    server.install("claude", f"#!/bin/sh\n[ -t 0 ] || exit 0\n{asks}\nexec cat > {log}\n")
    server.refresh("claude")
    open_composer(page, "Claude Code")
    with stall():
        page.keyboard.type("\nfix it\n")
    expect(not_sent(page)).to_contain_text("fix it")
    assert_accessible(page)

    page.keyboard.press("Escape")
    expect(focused_node(page)).to_contain_text("Trust this folder?")
    page.keyboard.type("y\n")
    wait_until(lambda: log.read_text() == "y\n")


def test_a_dialog_that_follows_the_first_idle_gets_no_key(server, page, stall):
    claude = FakeClaude(server, start_claude_typing(server, page, stall, *"yes", "Enter"))
    claude.show_permission("make")  # The status has yet to catch up with the screen.
    claude.report("state=idle")
    expect(not_sent(page)).to_contain_text("yes")
    page.keyboard.type("1\n")  # The user has not noticed yet.
    expect(not_sent(page)).to_contain_text("1")
    assert claude.keys == b""


def test_an_agent_without_a_status_gets_no_held_key(server, page, stall):
    log = server.home / "helper-answers"
    server.install("helper", f"#!/bin/sh\n[ -t 0 ] || exit 0\nprintf 'Delete all? [Y/n]'\nexec cat > {log}\n")
    server.configure('[agents.helper]\ncommand = "helper"\nlabel = "Helper"')
    open_composer(page, "Helper")
    with stall():
        page.keyboard.type("\nyes please\n")
    expect(not_sent(page)).to_contain_text("yes please")
    page.keyboard.press("Escape")
    expect(focused_node(page)).to_contain_text("Delete all?")
    page.keyboard.type("n\n")
    wait_until(lambda: log.read_text() == "n\n")


def test_a_prompt_waits_for_the_set_up_command_and_the_agent(server, page, stall):
    id = start_claude_typing(server, page, stall, *"fix", "Enter", set_up='read answer; echo "<$answer>"')
    expect(page.locator(f'[data-session-id="{id}"]')).to_contain_text("Working")
    server.type(id, "own\r")
    claude = make_ready(server, id)
    wait_until(lambda: claude.prompts == ["fix"])
    assert "<own>" in server.screen(id, scrollback=True)


def test_prompts_are_submitted_while_the_tab_is_hidden_and_the_rest_waits(server, page, stall):
    keys = ("Enter", *"one", "Enter", *"two", "Enter", *"three")
    id = start_claude_typing(server, page, stall, *keys)
    page.evaluate(HIDE_TAB, True)
    claude = make_ready(server, id)
    wait_until(lambda: claude.prompts == ["one", "two"])
    page.evaluate(HIDE_TAB, False)
    expect(focused_node(page)).to_contain_text("three")


def test_a_command_runs_while_the_tab_is_hidden(server, page, stall):
    choose(page, "Start Shell")
    with stall():
        page.keyboard.type(f"\n{COMMAND}")
        page.evaluate(HIDE_TAB, True)
    server.wait_for_text(page.get_by_role("region", name="Shell 2").get_attribute("data-session-id"), OUTPUT)


def test_a_prompt_is_not_sent_without_the_switch_of_mode_before_it(server, page, stall):
    claude = make_ready(server, start_claude_typing(server, page, stall, "Shift+Tab", *"plan", "Enter"))
    expect(not_sent(page)).to_contain_text("plan")
    assert claude.keys == b""


def test_the_text_is_kept_if_its_session_is_closed(server, page, stall):
    server.api.delete(f"/api/sessions/{start_claude_typing(server, page, stall, *'fix')}").raise_for_status()
    expect(not_sent(page)).to_contain_text("fix")


def test_a_waiting_prompt_can_be_called_off(server, page, stall):
    id = start_claude_typing(server, page, stall, *"oops", "Enter")
    page.get_by_role("button", name="Don’t send").click()
    claude = make_ready(server, id)
    expect(page.locator(f'[data-session-id="{id}"]')).to_contain_text("Idle")
    for key in ("Escape", "x"):
        page.keyboard.press(key)
    wait_until(lambda: claude.keys == b"x")


def test_text_held_for_a_start_that_loses_its_connection_is_kept(server, page, proxy, stall):
    choose(page, "Start Shell")
    proxy.lose_reply_to(b"POST /api/sessions ")
    with stall():
        page.keyboard.type(f"\n{COMMAND}")
    expect(not_sent(page)).to_contain_text(COMMAND.strip())


def test_a_user_who_has_moved_on_keeps_the_keyboard_and_the_held_command_still_runs(server, page, program, stall):
    page.set_viewport_size({"width": 2400, "height": 1300})
    first = Node(page, program.id)
    choose(page, "Start Shell")
    with stall():
        page.keyboard.type(f"\n{COMMAND}")
        first.focus()
    expect(page.get_by_role("region", name=re.compile("Shell 2"))).to_contain_text(OUTPUT)
    expect(page.get_by_role("button", name="Go there")).to_be_visible()
    expect(first.input).to_be_focused()
