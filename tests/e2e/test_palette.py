"""The command palette: searching, running commands and answering requests."""

import re
import subprocess

import pytest
from playwright.sync_api import expect

from tests.e2e.axe import assert_accessible
from tests.e2e.driver import PHONE, Node, Program, add_note, choose_in_menu, open_shell, zoom_to
from tests.e2e.palette import open_palette, run_command
from tests.support.git import Repository
from tests.support.wait import wait_until


def test_keys_typed_while_the_palette_loads_reach_it_and_esc_returns_to_the_terminal(program, node):
    page, held = node.page, []
    page.route("**/Palette-*.js", lambda route: held.append(route))
    with page.expect_request("**/Palette-*.js"):
        page.keyboard.press("Control+Shift+K")
    page.keyboard.type("rena")
    wait_until(lambda: page.title() and held)[0].continue_()
    page.keyboard.type("me")
    expect(page.get_by_role("combobox")).to_have_value("rename")
    expect(page.get_by_role("option", selected=True)).to_contain_text("Rename")
    page.keyboard.press("Escape")
    expect(node.input).to_be_focused()
    page.keyboard.press("Control+k")
    assert program.input_from(node) == b"\x0b"


def test_search_covers_every_project_and_late_results_do_not_move_the_selection(server, tabs):
    folder = server.home / "billing"
    subprocess.run(["git", "init", "-q", "-b", "fix-rounding", folder], check=True)
    project = server.api.post("/api/projects", json={"folder": str(folder)}).raise_for_status().json()["id"]
    far = Program(server, title="Ledger", cwd=str(folder))
    far.print("\r\nError: no <b>Café</b> here")
    server.wait_for_text(far.id, "here")
    near = open_shell(server, title="Cafe menu")
    note = {"kind": "note", "project": project, "text": "# Plan\nShip the invoices"}
    server.api.post("/api/canvas/nodes", json=note).raise_for_status()
    wait_until(lambda: "fix-rounding" in server.api.get("/api/checkouts").text)
    page = tabs.blank()
    with page.expect_request_finished(lambda request: request.url.endswith("/api/checkouts")):
        page.goto(server.sign_in_link())
    Node(page, near).focus()

    palette = open_palette(page, "CAFÉ")
    options, selected = palette.get_by_role("option"), palette.get_by_role("option", selected=True)
    expect(options).to_have_text([re.compile("Cafe menu"), re.compile("Ledger.*Error: no <b>Café</b> here")])
    expect(selected).to_contain_text("Cafe menu")
    assert_accessible(page)
    for query, row in {"rounding": "Ledger", "invoices": "Plan.*Ship the invoices", "shell billing": "Ledger"}.items():
        palette.get_by_role("combobox").fill(query)
        expect(selected).to_contain_text(re.compile(row))
    page.keyboard.press("Enter")
    expect(Node(page, far.id).input).to_be_focused()

    expect(open_palette(page).get_by_role("option", selected=True)).to_contain_text("Cafe menu")
    page.keyboard.press("Enter")
    expect(Node(page, near).input).to_be_focused()
    run_command(page, "Go to project billing")
    run_command(page, "Start Shell")
    expect(page.locator("[data-session-id]")).to_have_count(2)
    assert server.api.get("/api/sessions").json()["sessions"][-1]["cwd"] == str(folder)


@pytest.mark.journey
def test_waiting_sessions_come_first_and_allow_shows_what_it_permits(server, open_page, start_claude):
    start_claude("calm")
    claude = start_claude("asking").work().ask("Bash", command="rm -r build", dangerouslyDisableSandbox=True)
    page = open_page(server)
    expect(Node(page, claude.id).element).to_be_attached()
    expect(open_palette(page).get_by_role("option", selected=True)).to_contain_text("asking")
    assert_accessible(page)
    page.keyboard.press("Enter")
    expect(Node(page, claude.id).input).to_be_focused()
    expect(open_palette(page, "rm -r build")).to_contain_text("Nothing matches")
    page.keyboard.press("Escape")
    expect(open_palette(page, "tell it why").get_by_role("option", selected=True)).to_contain_text("Deny, and")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Deny, and tell it why")).to_be_focused()
    allow = open_palette(page, "allow").get_by_role("option", selected=True)
    expect(allow).to_contain_text("Runs outside the sandbox Bash: rm -r build")
    page.keyboard.press("Enter")
    assert [each["behavior"] for each in wait_until(claude.decisions)] == ["allow"]


def test_on_a_mac_command_k_opens_and_closes_the_palette_from_a_terminal(server, tabs, program):
    page = tabs.blank()
    page.add_init_script("Object.defineProperty(navigator, 'platform', {value: 'MacIntel'})")
    page.goto(server.sign_in_link())
    node = program.shown_in(page)
    node.focus()
    page.keyboard.press("Meta+k")
    expect(page.get_by_role("combobox")).to_be_focused()
    page.keyboard.press("Meta+k")
    expect(node.input).to_be_focused()
    assert program.input_from(node) == b""


def test_the_palette_opens_the_status_details_of_a_card(node):
    zoom_to(node.page, 25)
    expect(node.element.locator(".card")).to_be_visible()
    run_command(node.page, "Status details")
    expect(node.page.get_by_role("dialog", name="Status")).to_be_in_viewport(ratio=1)


def test_without_a_canvas_the_palette_lists_only_nodes_that_can_be_opened(server, open_page, tmp_path):
    session = open_shell(server, cwd=str(Repository.create(tmp_path / "shop").path), title="build")
    add_note(server, "Changes to make")
    page = open_page(server)
    expect(page.locator(".checkout")).to_be_visible()
    choose_in_menu(Node(page, session), "Put its diff on the canvas")
    expect(page.get_by_role("region", name="Changes: build")).to_be_visible()
    # The node arrives before the call's reply, which at a phone's size would open the diff as a screen.
    expect(page.locator(".panel-body:focus-within")).to_have_count(1)
    page.set_viewport_size(PHONE)
    expect(page.locator(".react-flow")).to_have_count(0)

    found = open_palette(page, "changes").get_by_role("group", name="On the canvas").get_by_role("option")
    expect(found).to_have_text([re.compile("Changes to make")])


def test_keys_typed_while_the_palette_loads_over_a_phones_diff_are_kept(server, open_page, tmp_path):
    open_shell(server, cwd=str(Repository.create(tmp_path / "shop").path), title="build")
    page, loading = open_page(server, viewport=PHONE), []
    page.get_by_role("button", name="build", exact=True).click()
    page.get_by_role("button", name="Session menu").click()
    page.get_by_role("menuitem", name="Show changes").click()
    expect(page.locator(".diff-screen:focus-within")).to_have_count(1)
    page.route("**/Palette-*.js", lambda route: loading.append(route))

    page.keyboard.press("Control+Shift+K")
    page.keyboard.type("build")
    wait_until(lambda: page.evaluate("true") and loading)  # Playwright calls route handlers only during a call.
    loading[0].continue_()

    expect(page.get_by_role("combobox")).to_have_value("build")
