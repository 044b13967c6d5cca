"""Answering permissions and questions in the page, outside the terminal."""

import pytest
from playwright.sync_api import expect

from tests.e2e.axe import assert_accessible
from tests.e2e.driver import PHONE, Node, row_of, zoom_to
from tests.e2e.phone import TOUCH, Phone
from tests.support.claude_driver import question
from tests.support.wait import wait_until


def answers_of(claude):
    (decision,) = wait_until(claude.decisions)
    return decision["updatedInput"]["answers"]


@pytest.mark.parametrize(("button", "behavior"), [("Allow", "allow"), ("Deny", "deny")])
@pytest.mark.journey
def test_a_permission_shows_its_whole_command_as_text_and_is_answered(
    server, open_page, start_claude, button, behavior
):
    command = "\n".join(["echo '<img src=x>'", "x" * 300, *(f"touch file-{number}" for number in range(80))])
    claude = start_claude("asking").work().ask("Bash", command=command)
    row = row_of(open_page(server), "asking")
    shown = row.locator("pre")
    assert shown.text_content() == command
    assert shown.evaluate("pre => pre.scrollHeight > pre.clientHeight && pre.scrollWidth === pre.clientWidth")

    row.get_by_role("button", name=button).click()

    assert [each["behavior"] for each in wait_until(claude.decisions)] == [behavior]
    expect(row.page.get_by_role("heading", name="Needs you")).to_have_text("Needs you 0")


def test_an_edit_shows_as_a_diff_and_can_be_allowed_only_once_it_has_fully_loaded(server, open_page, start_claude):
    (file := server.home / "notes.txt").write_text("old\n")
    content, edits = "".join(f"line {number}\n" for number in range(900)), {"type": "setMode", "mode": "acceptEdits"}
    page = open_page(server)
    page.route("**/requests/*", lambda route: route.abort(), times=1)
    claude = start_claude("asking").work().ask("Write", [edits], file_path=str(file), content=content, owner="root")
    row = row_of(page, "asking")
    expect(row.get_by_role("alert")).to_contain_text("The rest could not be loaded")
    expect(row.get_by_role("button", name="Allow")).to_have_count(0)

    row.get_by_role("button", name="Try again").click()
    expect(row.locator('[data-line="added"]')).to_have_count(900)
    expect(row.locator('[data-line="file"], [data-line="removed"]')).to_have_text([f"Overwrite {file}", "-old"])
    expect(row).to_contain_text('owner: "root"')
    assert_accessible(page)
    row.get_by_role("button", name="Allow for this session Covers all edits").click()
    assert wait_until(claude.decisions)[0]["updatedPermissions"] == [edits | {"destination": "session"}]


def test_a_denial_sends_its_reason_and_a_late_reason_is_kept(server, open_page, start_claude):
    claude = start_claude("asking").work().ask("Bash", command="x" * 100_001)
    page, delayed = open_page(server), []
    row = row_of(page, "asking")
    expect(row).to_contain_text("too long to show in full")
    expect(row.get_by_role("button", name="Allow")).to_have_count(0)

    def deny(reason):
        row.get_by_label("Deny, and tell it why").fill(reason)
        expect(row.get_by_role("button", name="Send")).to_be_enabled()
        page.keyboard.press("Enter")

    deny("Split it up")
    assert wait_until(claude.decisions)[0]["message"].endswith("said: Split it up")
    expect(row.locator("pre")).to_have_count(0)

    claude.ask("Bash", command="ls")
    expect(row.get_by_label("Deny, and tell it why")).to_have_value("")
    page.route("**/answer", lambda route: delayed.append(route))
    deny("Not there")
    claude.fire("PostToolUse", tool_name="Bash", tool_input={"command": "ls"})
    expect(row.locator("pre")).to_have_count(0)
    delayed[0].continue_()
    expect(page.get_by_role("alert")).to_contain_text("You wrote: Not there")
    expect(page.get_by_role("button", name="Send as a prompt")).to_be_visible()


def test_a_draft_on_the_phone_is_a_reason_or_an_answer_and_never_keys(server, open_page, start_claude):
    claude = start_claude("asking").work().ask("Bash", command="make")
    page = open_page(server, **TOUCH)
    phone = Phone(page).open("asking")
    phone.tap("Raw")
    page.get_by_label("Raw keys").fill("Stop")
    expect(page.get_by_role("alert")).to_contain_text("one key at a time")
    phone.tap("Enter", "Raw")

    phone.send("Stop, do not run that")
    phone.tap("Deny, and tell it why")
    assert wait_until(claude.decisions)[0]["message"].endswith("said: Stop, do not run that")
    expect(phone.box).to_have_value("")

    claude.ask("AskUserQuestion", questions=[question("Which store?", "PG", "Lite")])
    phone.box.fill("lite")
    page.locator(".input-bar").get_by_role("button", name="Send").tap()
    phone.tap("Answer with it")
    assert wait_until(lambda: claude.decisions()[1:])[0]["updatedInput"]["answers"] == {"Which store?": "Lite"}
    assert claude.keys == b""


def test_an_answer_shows_progress_until_its_dialog_is_there_to_type_into(server, open_page, start_claude):
    claude = start_claude("asking").work()
    claude.report("state=blocked")
    claude.show_permission("make lint")
    row = row_of(open_page(server), "asking")
    expect(row.locator("pre")).to_have_text("make lint")
    claude.show("Redrawing")
    row.get_by_role("button", name="Allow").click()
    expect(row.get_by_role("button", name="Allowing…")).to_be_disabled()
    expect(row.get_by_role("button", name="Deny")).to_be_disabled()

    claude.show_permission("make lint")

    expect(row.locator("pre")).to_have_count(0)
    assert claude.keys == b"1"


def test_a_late_answer_names_the_request_that_was_shown_and_gets_an_error_message(server, open_page, start_claude):
    claude = start_claude("asking").work().ask("Bash", command="ls")
    shown, page, delayed = claude.status["request"]["id"], open_page(server), []
    page.route("**/answer", lambda route: delayed.append(route))
    row_of(page, "asking").get_by_role("button", name="Allow").click()
    claude.fire("PostToolUse", tool_name="Bash", tool_input={"command": "ls"})
    claude.ask("Bash", command="rm -r build")
    expect(row_of(page, "asking").locator("pre")).to_have_text("rm -r build")

    (route,) = delayed
    route.continue_()

    expect(page.get_by_role("alert")).to_contain_text("asking: That request is no longer open.")
    assert route.request.post_data_json == {"request": shown, "decision": "allow"}
    assert (claude.decisions(), claude.keys) == ([], b"")


def test_a_single_question_takes_one_click_or_your_own_words(server, open_page, start_claude):
    clicked, typed = (start_claude(title).work() for title in ("clicked", "typed"))
    for claude in (clicked, typed):
        claude.ask("AskUserQuestion", questions=[question("Which store?", "Redis", "SQLite")])
    page = open_page(server)
    expect(row_of(page, "typed")).to_contain_text("Go with Redis")

    row_of(page, "typed").get_by_role("textbox", name="Your own words").fill("Neither")
    row_of(page, "clicked").get_by_role("button", name="SQLite").click()
    assert answers_of(clicked) == {"Which store?": "SQLite"}
    row_of(page, "typed").get_by_role("button", name="Send").click()
    assert answers_of(typed) == {"Which store?": "Neither"}


def test_several_questions_are_sent_once_each_has_an_answer(server, open_page, start_claude):
    questions = [
        question("Which browsers?", "Chrome", "Safari", "Edge", multiple=True),
        question("Retry?", "Yes", "No"),
    ]
    claude = start_claude("asking").work().ask("AskUserQuestion", questions=questions)
    row = row_of(open_page(server), "asking")
    send, retry = row.get_by_role("button", name="Send"), row.get_by_role("group", name="Retry?")
    for name in ("Chrome", "Safari", "Edge", "Safari"):
        row.get_by_role("checkbox", name=name).click()
    row.get_by_role("group", name="Which browsers?").get_by_role("textbox").fill("Lynx")
    retry.get_by_role("textbox").fill("Twice")
    expect(send).to_be_enabled()
    retry.get_by_role("textbox").fill(" ")
    expect(send).to_be_disabled()

    retry.get_by_role("radio", name="No").check()
    send.click()

    assert answers_of(claude) == {"Which browsers?": "Chrome, Edge, Lynx", "Retry?": "No"}


def test_a_trust_dialog_is_a_guess_that_only_its_terminal_can_answer(server, open_page, start_claude):
    claude = start_claude("starting", is_silent=True)
    claude.print(" ❯ 1. Yes, I trust this folder\r\n   2. No")
    row = row_of(open_page(server), "starting")
    expect(row).to_contain_text("Do you trust this folder?")
    expect(row.locator(".badge")).to_contain_text("guess")
    expect(row.get_by_role("button", name="Allow")).to_have_count(0)
    row.get_by_role("button", name="Open terminal").click()
    expect(Node(row.page, claude.id).input).to_be_focused()


def test_a_card_offers_allow_only_for_a_command_that_it_shows_in_full(server, open_page, start_claude):
    short, long = (
        start_claude(title, cols=100, rows=30).work().ask("Bash", command=command)
        for title, command in [("short", "make test"), ("long", "true\n" * 30 + "rm -r build")]
    )
    page = open_page(server)
    zoom_to(page, 35)
    expect(Node(page, long.id).element).to_contain_text("Needs approval")
    Node(page, short.id).element.get_by_role("button", name="Allow").click()

    assert wait_until(short.decisions) == [{"behavior": "allow"}]
    expect(Node(page, long.id).element.get_by_role("button", name="Allow")).to_have_count(0)
    expect(page.get_by_title("Zoom to 100%")).to_have_text("35%")


@pytest.mark.journey
def test_a_phone_answers_with_one_tap_in_the_list_or_below_the_terminal(server, open_page, start_claude):
    listed, opened = (start_claude(title).work().ask("Bash", command="make") for title in ("listed", "opened"))
    page = open_page(server, viewport=PHONE, has_touch=True, is_mobile=True)

    row_of(page, "listed").get_by_role("button", name="Allow").tap()
    assert wait_until(listed.decisions) == [{"behavior": "allow"}]

    page.get_by_role("button", name="opened").first.tap()
    opened.print("Its own screen")
    Node(page, opened.id).shows("Its own screen")
    page.get_by_role("button", name="Allow").tap()
    assert wait_until(opened.decisions) == [{"behavior": "allow"}]
