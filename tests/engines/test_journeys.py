"""The main workflows in Firefox and WebKit. A browser is slow to start, so each test covers a lot."""

import pytest
from selenium.webdriver import Keys

from tests.e2e.driver import PHONE
from tests.support.browser import DESKTOP
from tests.support.claude_driver import Claude
from tests.support.git import Repository

pytestmark = pytest.mark.timeout(600)

TERMINAL_INPUT = ".xterm-helper-textarea"
# Writing takes a moment, and a page may not read the clipboard to see whether it has.
RECORD_COPY = """navigator.clipboard.writeText = (text) =>
    Clipboard.prototype.writeText.call(navigator.clipboard, text).then(() => { window.copied = text; })"""
# Firefox makes its menu for the event's target, and WebKit for what lies under the pointer afterwards.
RECORD_MENU_TARGET = """addEventListener("contextmenu", (event) => {
    event.preventDefault();
    const isFirefox = navigator.userAgent.includes("Firefox");
    window.menuTarget = (isFirefox ? event.target : document.elementFromPoint(event.x, event.y)).tagName;
})"""
# As Safari reports the Enter that accepts an input method's word.
ACCEPT_A_WORD = """document.activeElement.dispatchEvent(
    new KeyboardEvent("keydown", { key: "Enter", code: "Enter", keyCode: 229, bubbles: true, cancelable: true }))"""
# Otherwise a path's first slash would be at the right. With a child element, WebKit draws the ellipsis over letters.
PATH_READS_FROM_THE_LEFT = """matching(".session-row .folder", "repo").map(({ firstChild: text }) => {
    const slash = new Range();
    slash.setStart(text, 0);
    slash.setEnd(text, 1);
    return text instanceof Text && slash.getBoundingClientRect().x < text.parentNode.getBoundingClientRect().x + 20;
})"""
RAISE_ERRORS = """
console.error("logged");
Promise.reject(new Error("rejected"));
document.head.append(Object.assign(document.createElement("script"), { text: "0" }));
throw new Error("thrown");
"""
ADD_SCRIPT = 'document.head.append(Object.assign(document.createElement("script"), { src: arguments[0] }))'


@pytest.fixture
def repository(tmp_path):
    def program(verb):
        return "".join(f'value_{n} = {verb if n == 20 else "read"}("{n}")  # a remark\n' for n in range(1, 41))

    repository = Repository.create(tmp_path / "repo", {"src/values.py": program("read")})
    repository.write({"src/values.py": program("load")})
    return repository


def answer_a_request(page, claude, button):
    claude.work().ask("Bash", command="make deploy")
    page.shows(".session-row pre", "make deploy")
    assert page.evaluate(PATH_READS_FROM_THE_LEFT) == [True]
    page.screenshot("request")
    page.click(".session-row .answers button", button)
    assert [each["behavior"] for each in page.wait_for(claude.decisions)] == [button.lower()]
    page.lacks(".session-row pre")


def read_the_diff(page, session):
    page.click(f'[data-session-id="{session}"] button', "Session menu")
    page.shows("[role=menuitem]")
    page.screenshot("menu")
    page.click("[role=menuitem]", "Show changes")
    page.shows(".cm-line.removed", 'value_20 = read("20")')
    page.shows(".cm-line.added .diff-word", "load")
    page.screenshot("diff")


def use_the_workspace_and_the_board(page):
    page.click("button", "New shell here")
    page.shows_line("$")
    page.has_focus(TERMINAL_INPUT)
    page.type("git status --short", Keys.ENTER)
    page.shows_line("M src/values.py")
    page.screenshot("workspace")
    page.click(".view-bar button", "Board")
    page.shows(".board")
    page.click(".view-bar button", "Canvas")


def copy_and_paste(page):
    row = page.box(".xterm-rows > div", "word42")
    page.evaluate(f"void ({RECORD_COPY})")
    # A busy machine would make two clicks of a double click.
    page.point_at(row["x"] + 1, row["y"] + 9).click_and_hold().move_by_offset(6 * 8, 0).release().perform()
    page.shows(".xterm-selection > div")
    page.press(Keys.CONTROL, "c")
    assert page.wait_for(lambda: page.evaluate("window.copied")) == "word42"
    page.type("echo pasted-")
    page.press(Keys.CONTROL, "v")
    page.shows_line("$ echo pasted-word42")
    page.type(Keys.ENTER)
    page.shows_line("pasted-word42")


def copy_for_a_program_as_on_plain_http(page, server, shell):
    assert page.evaluate("delete Navigator.prototype.clipboard && !navigator.clipboard")
    page.click(".brand")
    page.has_focus("body")
    server.type(shell["id"], r"printf '\e]52;c;%s\a' $(printf offered | base64)" + "\r")
    page.click("button", "Copy")
    page.click(".xterm-screen")
    page.has_focus(TERMINAL_INPUT)
    page.press(Keys.CONTROL, "v")
    page.shows_line("$ offered")


def assert_a_zoomed_terminal_has_the_menu_with_paste(page, session):
    """Call it last: after WebKit's driver has made a right click, no left click opens a menu of ours."""
    page.click(".session-row .open", session["title"])
    page.click("button", "Zoom out")
    page.shows(".level")
    page.lacks(".level", "100%")
    page.evaluate(RECORD_MENU_TARGET)
    page.hover(f'[data-session-id="{session["id"]}"] .xterm-screen').context_click().perform()
    assert page.wait_for(lambda: page.evaluate("window.menuTarget")) == "TEXTAREA"


def look_at_dialog(page, button):
    page.click("button", button)
    page.shows(".dialog", "Claude")
    page.screenshot(button.lower().replace(" ", "-"))
    page.type(Keys.ESCAPE)
    page.lacks(".dialog")


def assert_errors_are_noticed(page, installation):
    assert page.take_errors() == []
    (installation / "static" / "misbehave.js").write_text(RAISE_ERRORS)
    page.evaluate(ADD_SCRIPT, "static/misbehave.js")
    errors = []
    page.wait_for(lambda: errors.extend(page.take_errors()) or len(errors) >= 4, "An error went unnoticed")
    for word in ("logged", "rejected", "script-src", "thrown"):
        assert word in " ".join(errors)


def test_the_main_workflow_on_a_desktop(server, open_window, repository):
    page = open_window(DESKTOP)
    page.browser.get(server.url)
    # A script that runs while its page goes away gives no answer.
    page.wait_for(lambda: page.browser.current_url == f"{server.url}/login", "Not asked to sign in")
    page.has_focus("[name=token]")
    page.screenshot("sign-in")
    page.type(server.token, Keys.ENTER)
    page.wait_for(lambda: page.browser.current_url == f"{server.url}/", "Not signed in")
    page.shows(".agent-buttons button", "Shell")
    page.shows(".folder-field [autocorrect=off]")
    page.screenshot("empty")

    page.click(".agent-buttons button", "Shell")
    page.shows_line("$")
    page.has_focus(TERMINAL_INPUT)
    page.type("echo word$((6 * 7))", Keys.ENTER)
    page.shows_line("word42")
    copy_and_paste(page)
    page.screenshot("shell")

    page.browser.refresh()
    page.shows_line("pasted-word42")
    [shell] = server.api.get("/api/sessions").json()["sessions"]
    grid = page.box(".xterm-screen")
    # Firefox rounds a character's width to a sixtieth of a pixel.
    assert grid["width"] / shell["cols"] == pytest.approx(8, abs=0.03)
    assert grid["height"] / shell["rows"] == 18
    copy_for_a_program_as_on_plain_http(page, server, shell)
    look_at_dialog(page, "Settings")

    claude = Claude(server, "deploy", cwd=str(repository.path))
    answer_a_request(page, claude, "Allow")
    page.click(".session-row .open", "deploy")
    read_the_diff(page, claude.id)
    use_the_workspace_and_the_board(page)
    assert_a_zoomed_terminal_has_the_menu_with_paste(page, shell)


def test_the_main_workflow_on_a_phone(server, installation, open_window, repository):
    server.open_shell(title="shell", cols=46, rows=20)
    claude = Claude(server, "deploy", cwd=str(repository.path))
    page = open_window(PHONE, has_touch=True)
    page.browser.get(server.sign_in_link())
    page.wait_for(lambda: page.browser.current_url == f"{server.url}/", "Not signed in")
    page.wait_for(lambda: page.evaluate("innerWidth") == PHONE["width"], "The window is not as narrow as a phone")
    look_at_dialog(page, "New task or session")
    answer_a_request(page, claude, "Deny")

    page.click(".session-row .open", "shell")
    page.shows_line("$")
    page.click(".text-box")
    page.type("echo word")
    assert page.evaluate(ACCEPT_A_WORD), "The page took the input method's Enter"
    page.type("$((6 * 7))", Keys.ENTER)
    page.shows_line("word42")
    page.has_focus(".text-box")
    assert page.box(".text-box")["bottom"] <= PHONE["height"]
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    if page.browser.name == "firefox":  # Of these two engines, only it knows the property.
        assert page.evaluate("getComputedStyle(document.body).webkitTextSizeAdjust") == "none"
    page.screenshot("shell")
    page.click("button", "Session menu")
    page.click("[role=menuitem]", "Find")
    page.has_focus(".find-bar [autocorrect=off]")

    page.click("button", "Back to sessions")
    page.click(".session-row .open", "deploy")
    read_the_diff(page, claude.id)
    assert_errors_are_noticed(page, installation)
