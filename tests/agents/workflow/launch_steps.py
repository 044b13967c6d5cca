"""The first half of the full workflow: open the page, answer a request, launch agents, sign in, paste and copy."""

from pathlib import Path

from playwright.sync_api import expect

from tests.agents.harness import TIMEOUT_SECONDS
from tests.agents.install import write
from tests.agents.model_steps import Call, Fail, Say
from tests.e2e.driver import Node, allow_clipboard, open_settings, read_clipboard, row_of, write_clipboard, zoom_to
from tests.support.wait import wait_until

EXISTING_SESSIONS = {
    "Release": ("api", "blocked", [Call("Bash", {"command": "git tag v1.0.0"}), Say("Tagged.")]),
    "Paging": ("api", "done", [Say("Lists now come in pages.")]),
    "Footer": ("web", "done", [Say("The footer has its links.")]),
    "Import": ("side", "error", [Fail(400, "QUOTA_4711 is used up")]),
}
COPY_A_PICTURE = """async () => {
    const canvas = new OffscreenCanvas(64, 64);
    canvas.getContext("2d").fillRect(0, 0, 32, 32);
    await navigator.clipboard.write([new ClipboardItem({"image/png": await canvas.convertToBlob()})]);
}"""
MIDDLE_OF_WORD = """(rows, word) => {
    const texts = document.createTreeWalker(rows, NodeFilter.SHOW_TEXT), range = new Range();
    while (!texts.nextNode().data.includes(word));
    const at = texts.currentNode.data.indexOf(word);
    range.setStart(texts.currentNode, at);
    range.setEnd(texts.currentNode, at + word.length);
    const box = range.getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2];
}"""


def open_the_page(workstation):
    for title, (repository, state, steps) in EXISTING_SESSIONS.items():
        workstation.model.script(f"Work on {title}", *steps)
        account = workstation.accounts["Personal" if repository == "side" else "Work"]
        choices = {"account": account, "model": "sonnet", "permission_mode": "manual"}
        workstation.server.open("claude", title=title, cwd=f"~/{repository}", prompt=f"Work on {title}", **choices)
        workstation.wait_for_state(title, state)
    page = workstation.browser(workstation.laptop_proxy, color_scheme="dark")
    page.locator(".project-row").get_by_text("api", exact=True).click()
    page.goto("about:blank")
    workstation.server.stop()
    workstation.start()

    page.goto(workstation.laptop_proxy.url)

    expect(page.locator(".inbox-card .badge")).to_contain_text(["Needs approval", "Done", "Done", "Error"])
    expect(page.locator("[data-session-id]")).to_have_count(2)
    workstation.screenshot(page, "01-bookmark")
    return page


def answer_the_longest_wait(workstation, page):
    page.keyboard.press("Control+Shift+Space")
    release = Node(page, workstation.id_of("Release"))
    expect(release.input).to_be_focused()
    release.shows("Do you want to proceed?")
    workstation.screenshot(page, "02-longest-wait")
    page.keyboard.press("1")
    release.shows("Tagged.")
    workstation.wait_for_state("Release", "done")
    expect(release.input).to_be_focused()

    page.keyboard.press("Control+Shift+Space")
    expect(Node(page, workstation.id_of("Paging")).input).to_be_focused()
    assert workstation.repositories["api"].git("tag") == "v1.0.0"


def start_in_a_worktree(workstation, page):
    dialog = workstation.launch_dialog(page, "api", "Claude Code")
    dialog.get_by_label("Account").select_option(label="Work")
    dialog.get_by_label("Model", exact=True).select_option("sonnet")
    dialog.get_by_label("Permissions").select_option("accept_edits")
    dialog.get_by_label("Prompt").fill("Add rate limits")
    dialog.get_by_role("button", name="Use a worktree").click()
    expect(dialog).to_contain_text("copies 1 ignored file")
    workstation.screenshot(page, "03-launch")
    limits = {"file_path": "limits.py", "content": "PER_MINUTE = 60\nPER_DAY = 5000\nBURST = 10\n"}
    workstation.model.script("Add rate limits", Call("Write", limits), Say("The limits are in `limits.py`."))
    node = workstation.launch(dialog, "Limits")

    node.shows("limits.py")
    session = workstation.wait_for_state("Limits", "done")
    assert (Path(session["cwd"]) / ".env").read_text() == "PORT=8000\n"
    dialog = workstation.launch_dialog(page, "api", "Claude Code")
    expect(dialog.get_by_label("Account")).to_have_value(workstation.accounts["Work"])
    expect(dialog.get_by_label("Model", exact=True)).to_have_value("sonnet")
    expect(dialog.get_by_label("In a new worktree")).to_be_checked()
    page.keyboard.press("Escape")
    workstation.screenshot(page, "03-worktree")


def add_other_agents(workstation, page):
    workstation.launch(workstation.launch_dialog(page, "web", "Codex"), "Forms")
    workstation.wait_for_state("Forms", "idle")
    gemini = workstation.launch(workstation.launch_dialog(page, "web", "Gemini"), "Styles")
    workstation.wait_for_state("Styles", "blocked")
    expect(row_of(page, "Styles")).to_contain_text("Do you trust this folder?")
    workstation.screenshot(page, "04-trust")
    gemini.focus()
    page.keyboard.press("Enter")
    workstation.wait_for_state("Styles", "idle")

    write(workstation.server.home / "newest-model", "claude-newer")
    dialog = workstation.launch_dialog(page, "side", "My wrapper")
    dialog.get_by_label("Account").select_option(label="Personal")
    dialog.get_by_role("button", name="Refresh").click()
    dialog.get_by_label("Model", exact=True).select_option("claude-newer", timeout=TIMEOUT_SECONDS * 1000)
    workstation.launch(dialog, "Parser")
    workstation.wait_for_state("Parser", "idle")

    config = workstation.server.config.read_text()
    workstation.server.configure(config + "lable = 'Mine'\n")
    expect(page.get_by_role("alert")).to_contain_text("unknown key 'lable'")
    workstation.prompt("Parser", "Carry on", Say("Still here."))
    workstation.wait_for_state("Parser", "done")
    workstation.screenshot(page, "04-typo")
    workstation.server.configure(config)
    expect(page.get_by_role("alert")).to_have_count(0)


def renew_a_login(workstation, page):
    finish = workstation.start_turn("Paging", "Sort the pages")
    workstation.log_in("Personal", key=None)
    workstation.server.refresh("claude", account=workstation.accounts["Personal"])
    personal = open_settings(page, "Accounts").get_by_role("region", name="Claude Code").get_by_label("Personal").first
    expect(personal).to_contain_text("Signed out")
    workstation.screenshot(page, "05-accounts")

    personal.get_by_role("button", name="Sign in").click()

    login = Node(page, workstation.id_of("Sign in to Claude Code (Personal)"))
    login.shows("Paste code here")
    workstation.screenshot(page, "05-login")
    workstation.log_in("Personal")
    page.keyboard.press("Control+c")
    workstation.wait_for_state("Sign in to Claude Code (Personal)", "exited")
    login.element.get_by_role("button", name="Close session").click()
    open_settings(page, "Accounts")
    expect(personal).to_contain_text("Signed in", timeout=TIMEOUT_SECONDS * 1000)
    page.keyboard.press("Escape")
    finish.set()
    workstation.wait_for_state("Paging", "done")


def write_a_long_prompt(workstation, page):
    node, requests = workstation.go_to(page, "Paging"), len(workstation.model.requests)
    workstation.model.script("Why does it fail?", answer := Say("The last line says why."))
    log = "".join(f"line {number} of the log, which goes on for a while\n" for number in range(4500))
    allow_clipboard(page)

    page.keyboard.type("Why does it fail?")
    page.keyboard.press("Shift+Enter")
    page.keyboard.type("Here is the log:")
    write_clipboard(page, log)
    page.keyboard.press("Control+v")
    node.shows("Pasted text")
    page.evaluate(COPY_A_PICTURE)
    page.keyboard.press("Control+v")
    node.shows("[Image")
    workstation.screenshot(page, "06-paste")
    assert len(workstation.model.requests) == requests
    page.keyboard.press("Enter")

    request = wait_until(lambda: workstation.model.request_for(answer), TIMEOUT_SECONDS)
    assert (len(log) > 200_000, request.has_prompt(log.strip()), "image/png" in request.text) == (True, True, True)
    assert request.has_prompt("Why does it fail?\nHere is the log:")


def zoom_out_and_copy(workstation, page):
    workstation.go_to(page, "Limits")
    zoom_to(page, 25)
    card = Node(page, workstation.id_of("Limits")).element.locator(".card")
    for text in ("Limits", "add-rate-limits", "Done"):
        expect(card).to_contain_text(text)
    expect(card.locator("time")).to_be_visible()
    workstation.screenshot(page, "07-cards")

    failed = workstation.go_to(page, "Import")
    zoom_to(page, 75)
    failed.shows("QUOTA_4711")
    page.keyboard.down("Shift")  # The CLI has taken the mouse.
    page.mouse.dblclick(*failed.screen.evaluate(MIDDLE_OF_WORD, "QUOTA_4711"))
    page.keyboard.up("Shift")
    page.keyboard.press("Control+c")
    assert read_clipboard(page) == "QUOTA_4711"
    parser = workstation.go_to(page, "Parser")
    page.keyboard.press("Control+v")
    parser.shows("QUOTA_4711")
    workstation.screenshot(page, "07-copy")
    page.keyboard.press("Control+u")


STEPS = [
    answer_the_longest_wait,
    start_in_a_worktree,
    add_other_agents,
    renew_a_login,
    write_a_long_prompt,
    zoom_out_and_copy,
]
