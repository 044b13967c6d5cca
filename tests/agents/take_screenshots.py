"""Takes the manual's pictures from the running product, and follows docs/getting-started.md step by step to do so.

Build the page first. It needs pngquant.

.venv/bin/python -m tests.agents.offline .venv/bin/python -m tests.agents.take_screenshots
"""

import re
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from playwright.sync_api import expect

from tests.agents.demo_project import EXACT_CART, DemoProject
from tests.agents.harness import TIMEOUT_SECONDS
from tests.agents.model_server import ModelServer
from tests.agents.model_steps import Call, Say
from tests.e2e.driver import (
    Node,
    box_of,
    frame_of,
    only_node,
    only_session,
    open_composer,
    zoom_to,
)
from tests.e2e.phone import TOUCH, Phone
from tests.support.browser import DESKTOP, Tabs, launch_chromium
from tests.support.server import Server

IMAGES = Path(__file__).parents[2] / "docs" / "images"
WINDOW = {"width": 1660, "height": 1040}
MARGINS = {"x": 40, "y": 84}
PROMPT, BRANCH = "Make the totals exact", "make-totals-exact"
COMMENT = "Say in the docstring that half a cent rounds up."
WALK = (IMAGES.parent / "getting-started.md").read_text()


def screenshot(page, server, name, part=None, **options):
    expect(page.locator("body")).not_to_contain_text(server.root.name)
    page.evaluate("document.fonts.ready")
    (part or page).screenshot(path=(path := IMAGES / f"{name}.png"), animations="disabled", **options)
    subprocess.run(["pngquant", "--force", "--strip", "--nofs", "--output", path, path], check=True)


def start_the_first_task(page, server):
    page.get_by_role("button", name="Add project").click()
    page.get_by_role("dialog").get_by_role("combobox", name="Folder").fill("~/shop")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_have_count(0)

    dialog = open_composer(page, "Claude Code")
    dialog.get_by_label("Prompt").fill(PROMPT)
    dialog.get_by_label("Permissions").select_option(label="Accept edits", timeout=TIMEOUT_SECONDS * 1000)
    dialog.get_by_label("In a new worktree").check()
    expect(dialog.get_by_label("Named")).to_have_attribute("placeholder", BRANCH)
    screenshot(page, server, "launch", dialog)
    dialog.get_by_role("button", name="Start", exact=True).click()


def follow_getting_started(tabs, server, demo):
    cart = {"file_path": "cart.py"}
    run_tests = Call("Bash", {"command": "python3 -B -m unittest", "description": "Run the tests"})
    edit = Call("Read", cart), Call("Write", cart | {"content": EXACT_CART})
    demo.model.script(PROMPT, *edit, run_tests, Say("Totals now round to a cent, and the tests pass."))
    documented = EXACT_CART.replace("costs.", "costs. Half a cent rounds up.")
    demo.model.script(COMMENT, Call("Write", cart | {"content": documented}), Say("The docstring now says so."))
    page = tabs.signed_in(server, viewport={"width": 1366, "height": 768}, color_scheme="dark")
    start_the_first_task(page, server)

    session, node = only_session(page), only_node(page)
    server.wait_for_state(session, "blocked", TIMEOUT_SECONDS)
    node.shows("Do you want to proceed?")
    expect(allow := page.get_by_role("button", name="Allow", exact=True)).to_be_enabled()
    screenshot(page, server, "request")
    allow.click()
    server.wait_for_state(session, "done", TIMEOUT_SECONDS)

    page.get_by_role("region", name="Projects").get_by_role("button", name=PROMPT).click()
    (line := page.locator(".cm-line", has_text="quantize")).hover()
    page.mouse.click(box_of(line)["x"] - 25, box_of(line)["y"] + 6)
    page.get_by_role("textbox", name="Comment", exact=True).fill(COMMENT)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("article").filter(has_text=COMMENT)).to_be_visible()
    node.shows("the tests pass")
    screenshot(page, server, "review", page.get_by_role("main"))
    diff = page.locator(".diff")
    page.get_by_role("button", name="Send to agent").click()
    diff.get_by_role("button", name=re.compile("^Send 1")).click()
    expect(diff).to_contain_text("Half a cent rounds up.", timeout=TIMEOUT_SECONDS * 1000)
    server.wait_for_state(session, "done", TIMEOUT_SECONDS)

    (server.home / ".gitconfig").write_text("[user]\nname = Example\nemail = example@example.com\n")
    page.keyboard.press("Control+Shift+S")
    page.keyboard.type(re.search(r"```sh\n(git add .*?)```", WALK, re.S)[1])
    expect(page.get_by_role("main")).to_contain_text("Landed", timeout=TIMEOUT_SECONDS * 1000)
    assert (demo.shop / "cart.py").read_text() == documented
    page.get_by_role("button", name="Task menu").click()
    page.get_by_role("menuitem", name="Archive task").click()
    expect(node.element).to_have_count(0)


def on_a_laptop(tabs, server, nodes):
    page = tabs.signed_in(server, viewport=WINDOW, color_scheme="dark")

    def whole_window(name):
        page.mouse.move(page.viewport_size["width"] - 1, 0)
        screenshot(page, server, name)

    page.locator(".project-row").get_by_text("shop").first.click()
    zoom_to(page, 100)
    first, pane = box_of(frame_of(page, nodes["totals"])), box_of(page.locator(".canvas"))
    page.mouse.move(pane["x"] + pane["width"] / 2, pane["y"] + 2)
    page.mouse.wheel(*(round(first[axis] - pane[axis] - margin) for axis, margin in MARGINS.items()))
    for name, text in {"totals": "to a cent", "claude": "coupon", "codex": "coupon"}.items():
        Node(page, nodes[name]).shows(text)
    whole_window("canvas")

    page.set_viewport_size({"width": 1230, "height": 770})
    page.get_by_role("button", name="Fit all").click()
    expect(page.locator(".xterm")).to_have_count(0)
    whole_window("cards")

    page.keyboard.press("Control+Shift+B")
    expect(page.get_by_role("region", name="Landed")).to_contain_text("Explain", timeout=TIMEOUT_SECONDS * 1000)
    whole_window("board")

    page.set_viewport_size(DESKTOP)
    page.get_by_role("region", name="Projects").get_by_role("button", name=PROMPT).click()
    expect(page.locator(".diff")).to_contain_text("quantize")
    Node(page, nodes["tests"]).shows("OK")
    expect(Node(page, nodes["totals"]).rows.last).to_contain_text("accept edits")
    whole_window("workspace")

    dialog = open_composer(page, "Claude Code")
    dialog.get_by_role("checkbox", name="Codex").check()
    dialog.get_by_label("Prompt").fill("Add gift cards")
    expect(dialog.get_by_label("Named")).to_have_attribute("placeholder", re.compile("gift-cards-codex"))
    expect(dialog.get_by_label("Permissions")).to_have_count(2, timeout=TIMEOUT_SECONDS * 1000)
    screenshot(page, server, "composer", dialog)
    page.close()


def on_a_phone(tabs, server):
    page = tabs.signed_in(server, **TOUCH, color_scheme="dark", device_scale_factor=2)
    phone = Phone(page)
    expect(phone.button("Allow")).to_be_enabled()
    screenshot(page, server, "phone")

    page.locator("html").evaluate("html => html.style.webkitTapHighlightColor = 'transparent'")  # It outlasts a tap.
    phone.tap(PROMPT)
    phone.tap("Conversation")
    expect(page.get_by_text("Totals now round to a cent.").last).to_be_visible()
    phone.box.fill("Add a test for half a cent")
    screenshot(page, server, "phone-conversation")


@contextmanager
def fresh_demo():
    with tempfile.TemporaryDirectory() as root, ModelServer() as model, closing(Server(Path(root))) as server:
        demo = DemoProject(server, model)
        server.start()
        yield demo, server


def main():
    with launch_chromium() as browser:
        with fresh_demo() as (demo, server), closing(Tabs(browser)) as tabs:
            follow_getting_started(tabs, server, demo)
        with fresh_demo() as (demo, server), closing(Tabs(browser)) as tabs:
            nodes = demo.populate()
            on_a_laptop(tabs, server, nodes)
            on_a_phone(tabs, server)


if __name__ == "__main__":
    main()
