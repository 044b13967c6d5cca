"""Starting sessions from the empty canvas and the composer."""

import json

import pytest
from playwright.sync_api import expect

from tests.e2e.driver import only_node, only_session, open_composer


@pytest.mark.journey
def test_an_empty_canvas_starts_a_shell_in_one_click(server, open_page):
    page = open_page(server)
    page.get_by_role("button", name="Shell").click()
    node = only_node(page)
    expect(node.input).to_be_focused()
    expect(node.element).to_be_in_viewport(ratio=1)
    page.keyboard.type("echo $((6 * 7))\n")
    node.shows("42")


def test_an_empty_project_starts_in_its_own_folder(server, open_page):
    (folder := server.home / "side").mkdir()
    project = server.api.post("/api/projects", json={"folder": str(folder)}).json()["id"]
    page = open_page(server)
    page.locator(".project", has_text="side").click()
    expect(page.get_by_role("combobox", name="Folder")).to_have_value("~/side")
    page.get_by_role("button", name="Shell").click()
    assert server.session(only_session(page)).items() >= {"cwd": str(folder), "project": project}.items()


def test_an_empty_canvas_says_how_to_install_missing_agents(server, open_page):
    agents = server.api.get("/api/agents").json()["agents"]
    first, *_, last = (agent for agent in agents if agent["availability"] == "missing")
    page = open_page(server)
    expect(page.get_by_text(first["install_hint"])).to_be_visible()
    expect(page.get_by_role("button", name=first["label"], exact=True)).to_have_count(0)
    page.get_by_role("button", name=f"How to install {last['label']}").click()
    expect(page.get_by_text(last["install_hint"].replace("`", ""))).to_be_visible()


def test_the_dialog_works_by_keyboard_and_remembers_the_folder(server, open_page):
    for name in ("api", "web site"):
        (server.home / "projects" / name).mkdir(parents=True)
    page = open_page(server)
    dialog = page.get_by_role("dialog")
    folder, options = dialog.get_by_label("Folder"), dialog.get_by_role("listbox").get_by_role("option")
    expect(page.get_by_role("button", name="Shell")).to_be_visible()

    page.keyboard.press("Control+Shift+Enter")
    expect(dialog.get_by_label("Prompt")).to_be_focused()
    while not folder.evaluate("field => field === document.activeElement"):
        page.keyboard.press("Tab")
    page.keyboard.type("~/pro")
    expect(options).to_have_text(["projects"])
    page.keyboard.press("Tab")
    expect(options).to_have_text(["api", "web site"])
    for key in ("ArrowDown", "ArrowDown", "Enter", "Enter"):
        page.keyboard.press(key)

    node = only_node(page)
    expect(node.input).to_be_focused()
    page.keyboard.type('echo "in ${PWD##*/}"\n')
    node.shows("in web site")
    page.reload()
    page.get_by_role("button", name="New task or session").click()
    expect(folder).to_have_value("~/projects/web site/")


def test_a_session_started_from_a_terminal_gets_the_focus_and_comes_into_view(server, node):
    page = node.page
    page.keyboard.press("Control+Shift+Enter")
    expect(page.get_by_role("checkbox", name="Shell")).to_be_checked()
    page.keyboard.press("Enter")
    second = page.get_by_role("region", name="Shell 2")
    expect(second.get_by_role("textbox")).to_be_focused()
    expect(second).to_be_in_viewport(ratio=1)


def test_escape_closes_the_completions_before_the_dialog(server, node):
    (server.home / "projects").mkdir(exist_ok=True)
    page = node.page
    page.keyboard.press("Control+Shift+Enter")
    page.get_by_label("Folder").fill("~/p")
    expect(page.get_by_role("listbox")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_role("listbox")).to_have_count(0)
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.press("Escape")
    expect(node.input).to_be_focused()


def test_a_missing_folder_is_explained_and_can_be_corrected(server, open_page):
    page = open_page(server)
    folder, shell = page.get_by_role("combobox"), page.get_by_role("button", name="Shell")
    folder.fill("/no/such/folder")
    shell.click()
    expect(page.get_by_role("alert")).to_have_text("The folder /no/such/folder does not exist.")
    folder.fill(str(server.bin) + "/")
    shell.click()
    only_node(page).shows("$")


def test_a_missing_executable_is_named_with_its_install_command(server, open_page):
    executable = server.install("claude", "#!/bin/sh\n")
    page = open_page(server)

    def uninstall(route):
        """Removed any sooner, the page might notice and hide the button."""
        executable.unlink()
        route.continue_()

    page.route("**/api/sessions", uninstall)
    page.get_by_role("button", name="Claude Code", exact=True).click()
    alert = page.get_by_role("alert")
    expect(alert).to_contain_text("Claude Code is not installed: claude was not found")
    expect(alert).to_contain_text("npm install")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        pytest.param(json.dumps({"agent": "nonesuch", "cwd": "~"}), "nonesuch", id="unknown agent"),
        pytest.param('{"agent": ', "JSON", id="malformed JSON"),
    ],
)
def test_a_refused_launch_shows_the_servers_error_message(server, open_page, body, words):
    refusal = server.api.post("/api/sessions", content=body, headers={"Content-Type": "application/json"})
    page = open_page(server)
    # The page offers only what can work, so its request is changed on the way to the real server.
    page.route("**/api/sessions", lambda route: route.continue_(post_data=body))
    open_composer(page, "Shell").get_by_role("button", name="Start").click()
    alert = page.get_by_role("dialog").get_by_role("alert")
    expect(alert).to_have_text(refusal.json()["error"]["message"].replace("`", ""))
    expect(alert).to_contain_text(words, ignore_case=True)
