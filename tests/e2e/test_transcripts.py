"""The transcript view, which shows a conversation as text."""

import pytest
from playwright.sync_api import expect

from tests.e2e.axe import assert_accessible
from tests.e2e.driver import Node, allow_clipboard, box_of, choose_in_menu, open_shell, read_clipboard
from tests.support.claude_records import call, message, prompt, record, result

ANSWER = """## The café's façade

The lamp **failed** because `trim()` ran before the wick was lit. <img src=x onerror=alert(1)>

1. Light the wick first
2. Then trim it

```python
def tend(lamp: Lamp, wick: Wick, *, is_stormy: bool = False) -> Light:
    return lamp.light(wick).trim()
```

| Check | Before | After |
|---|---|---|
| `test_lamp.py` | 1 failed | 12 passed |"""
SELECT = "element => getSelection().selectAllChildren(element)"


def open_view(page, session):
    choose_in_menu(Node(page, session), "Read conversation")
    return page.get_by_role("dialog")


def begin(start_claude, turns):
    claude = start_claude("Lighthouse")
    for number in range(turns):
        claude.write(prompt(f"Question {number}."), message(f"Answer {number}."))
    return claude


@pytest.mark.journey
def test_a_conversation_is_read_opened_and_copied(server, open_page, start_claude):
    claude = begin(start_claude, turns=0)
    page = open_page(server)
    view = open_view(page, claude.id)
    expect(view).to_contain_text("Nothing has been said yet.")

    claude.work()
    claude.write(
        prompt("Here is the log:\n" + "".join(f"line {number}\n" for number in range(40))),
        message("Overloaded", isApiErrorMessage=True),
        prompt("Try again"),
        prompt("[Request interrupted by user]"),
        record("system", subtype="compact_boundary"),
        prompt("Why does the lamp fail?<system-reminder>Be brief.</system-reminder>"),
        message("I'll run its tests."),
        call("a", "Read", file_path=f"{claude.session['cwd']}/src/lamp.py"),
        result("a", "def tend(): ..."),
        call("b", command="pytest tests/test_lamp.py --maxfail 1 --tb short"),
    )
    view.get_by_role("button", name="Bash pytest tests/test_lamp.py").click()
    expect(view).to_contain_text("No result so far.")
    claude.write(result("b", "\x1b[31mFAILED\x1b[0m test_trim", is_error=True))
    expect(view.get_by_text("FAILED test_trim")).to_be_visible()
    expect(view.get_by_role("button", name="Failed")).to_have_count(1)
    claude.finish(ANSWER)

    expect(view.get_by_role("heading", name="The café's façade")).to_be_attached()
    expect(view.get_by_role("button", name="Read src/lamp.py", exact=True)).to_be_attached()
    for shown in ("<img src=x", "Overloaded", "Interrupted", "Conversation compacted"):
        expect(view).to_contain_text(shown)
    for hidden in ("Be brief", "line 39"):
        expect(view).not_to_contain_text(hidden)
    view.get_by_role("button", name="Show all").click()
    expect(view).to_contain_text("line 39")
    assert_accessible(page)

    allow_clipboard(page)
    page.evaluate(
        "Object.defineProperty(navigator, 'clipboard', {value: undefined, configurable: true})"
    )  # As on HTTP.
    view.get_by_role("button", name="Copy").last.click()
    expect(view.get_by_role("button", name="Copied")).to_be_visible()
    page.evaluate("delete navigator.clipboard")
    assert read_clipboard(page) == ANSWER

    claude.conversation = "after-the-clear"
    claude.fire("SessionStart", source="clear")
    expect(view).to_contain_text("Nothing has been said yet.")
    page.keyboard.press("Escape")
    expect(Node(page, claude.id).input).to_be_focused()


def test_the_view_scrolls_to_new_messages_only_when_it_is_at_the_end(server, open_page, start_claude):
    claude = begin(start_claude, turns=40).work()
    view = open_view(page := open_page(server), claude.id)
    expect(view.get_by_text("Answer 39.")).to_be_in_viewport()
    claude.write(message("Followed.\n\n" * 5 + "To here."))
    expect(view.get_by_text("To here.")).to_be_in_viewport()

    view.get_by_text("To here.").evaluate(SELECT)
    claude.write(message("Filler.\n\n" * 60 + "Far below."))
    expect(view.get_by_role("button", name="Go to the latest")).to_be_visible()
    expect(view.get_by_text("To here.")).to_be_in_viewport()
    assert page.evaluate("String(getSelection())").strip() == "To here."
    page.evaluate("getSelection().removeAllRanges()")

    earlier, first = view.get_by_role("button", name="Show earlier messages"), view.get_by_text("Question 10.")
    earlier.scroll_into_view_if_needed()
    place = box_of(first)["y"]
    earlier.click()
    expect(view.get_by_text("Question 0.")).to_be_attached()
    expect(earlier).to_have_count(0)
    claude.write(message("The last word."))
    expect(view.get_by_text("The last word.")).to_be_attached()
    assert abs(box_of(first)["y"] - place) < 2

    view.get_by_role("button", name="Go to the latest").click()
    expect(view.get_by_text("The last word.")).to_be_in_viewport()


def test_a_shell_shows_its_scrollback_and_keeps_a_selection(server, open_page):
    shell = open_shell(server)
    server.type(shell, "seq -f 'row %g.' 100\r")
    view = open_view(page := open_page(server), shell)
    text = view.locator("pre")
    expect(text).to_contain_text("row 1.")
    expect(view).to_contain_text("A shell has no conversation.")
    assert_accessible(page)

    text.evaluate(SELECT)
    with page.expect_response(lambda response: "/screen" in response.url and "later" in response.text()):
        server.type(shell, "echo la''ter\r")
    assert "row 100." in page.evaluate("String(getSelection())")
    expect(text).not_to_contain_text("later")
    page.evaluate("getSelection().removeAllRanges()")
    expect(text).to_contain_text("later")
