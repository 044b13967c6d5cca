"""Typed text outlives Esc, a change of screen, a reload and a refusal. A secret never reaches the disk."""

import tomllib

from playwright.sync_api import expect

from termyard.transports.templates import STATIC
from tests.e2e.driver import Node, choose_in_menu, only_node, open_composer, open_settings, open_shell, row_of
from tests.e2e.palette import run_command
from tests.e2e.phone import TOUCH, Phone
from tests.e2e.test_sign_in import expect_login
from tests.e2e.test_sign_out import stored
from tests.support.claude_driver import question
from tests.support.wait import wait_until

DATABASES = "indexedDB.databases().then((all) => all.length)"


def test_a_launch_prompt_is_kept_with_its_choices_in_every_tab_until_it_starts(server, open_page, start_claude):
    page = open_page(server)
    sibling = page.context.new_page()
    sibling.goto(server.url)
    dialog = open_composer(page, "Shell")
    dialog.get_by_role("button", name="Only Claude Code").click()
    prompt = dialog.get_by_role("textbox", name="Prompt")
    prompt.fill("Fix the lamp")
    dialog.get_by_label("Permissions").select_option("plan")
    # The click is first, since a dialog ignores one in the instant after it opens.
    for leave in (lambda: page.mouse.click(1430, 450), lambda: page.keyboard.press("Escape"), page.reload):
        leave()
        expect(dialog).to_be_hidden()
        page.get_by_role("button", name="New task or session").click()
        expect(prompt).to_have_value("Fix the lamp")
        expect(dialog.get_by_label("Permissions")).to_have_value("plan")

    sibling.get_by_role("button", name="New task or session").click()
    sibling.get_by_role("textbox", name="Prompt").press_sequentially("Now: ")
    expect(prompt).to_have_value(sibling.get_by_role("textbox", name="Prompt").input_value())
    dialog.get_by_role("button", name="Start", exact=True).click()
    expect(sibling.get_by_role("textbox", name="Prompt")).to_have_value("")
    wait_until(lambda: not [key for key in stored(page) if ".draft." in key])


def test_a_launch_prompt_keeps_its_folder_when_another_becomes_the_usual_one(server, open_page, start_claude):
    page = open_page(server)
    dialog = open_composer(page, "Claude Code")
    dialog.get_by_role("textbox", name="Prompt").fill("Fix the lamp")
    page.keyboard.press("Escape")
    page.get_by_role("combobox", name="Folder").fill("/")
    page.keyboard.press("Escape")
    page.locator(".agent-buttons").get_by_role("button", name="Shell").click()
    only_node(page).shows("$")

    page.get_by_role("button", name="New task or session").click()
    expect(dialog.get_by_role("textbox", name="Prompt")).to_have_value("Fix the lamp")
    expect(dialog.get_by_role("combobox", name="Folder")).to_have_value("~")


def test_the_settings_keep_their_forms_and_store_no_secret(server, open_page):
    page, asked = open_page(server), []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    settings = open_settings(page)
    settings.get_by_role("button", name="Add agent").click()
    for button in ("Add variable", "Add argument"):
        settings.get_by_role("button", name=button).click()
    typed = {"Id": "mine", "Name 1": "KEY=hush-0", "Value 1": "hush-1", "Argument 1": "--key=hush-2"}
    for label, text in typed.items():
        settings.get_by_label(label, exact=True).fill(text)
    page.get_by_role("tab", name="Alerts").click()
    webhook = {"URL": "http://127.0.0.1/hush-3", "Token": "hush-4"}
    for label, text in webhook.items():
        settings.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Escape")

    for tab, fields in (("Alerts", webhook), ("Agents", typed)):
        open_settings(page, tab)
        for label, text in fields.items():
            expect(settings.get_by_label(label, exact=True)).to_have_value(text)
        page.keyboard.press("Escape")
    assert "hush" not in repr(stored(page))

    page.reload()
    assert asked == ["beforeunload"]
    open_settings(page).get_by_role("button", name="Add variable").click()
    for label, text in {"Name 1": "TOKEN", "Value 1": "again"}.items():
        settings.get_by_label(label, exact=True).fill(text)
    settings.get_by_role("button", name="Save").click()
    expect(settings.get_by_role("listitem", name="mine")).to_be_visible()
    assert tomllib.loads(server.config.read_text())["agents"]["mine"]["env"] == {"TOKEN": "again"}
    assert [key for key in stored(page) if ".draft." in key] == []


def test_prompts_and_a_project_outlive_a_reload(server, open_page, start_claude):
    claude, page = start_claude("busy").work(), open_page(server)
    forms = {
        "Prompt": lambda: run_command(page, "Prompt several agents"),
        "What to do next": lambda: choose_in_menu(Node(page, claude.id), "Queue a follow-up"),
        "Name": lambda: run_command(page, "Add project"),
    }
    for label, show in forms.items():
        expect(row_of(page, "busy")).to_be_visible()
        show()
        page.get_by_role("textbox", name=label, exact=True).fill(f"My {label}")
        page.reload()
        expect(row_of(page, "busy")).to_be_visible()
        show()
        expect(page.get_by_role("textbox", name=label, exact=True)).to_have_value(f"My {label}")
        page.keyboard.press("Escape")


def test_an_answer_follows_its_request_from_the_list_to_the_session(server, open_page, start_claude):
    claude = start_claude("asking").work().ask("AskUserQuestion", questions=[question("Which store?", "PG", "Lite")])
    page = open_page(server, **TOUCH)
    words = page.get_by_label("Your own words")
    words.fill("Neither")
    Phone(page).open("asking")
    expect(words).to_have_value("Neither")
    page.reload()
    page.locator(".questions").get_by_role("button", name="Send").tap()
    assert wait_until(claude.decisions)[0]["updatedInput"]["answers"] == {"Which store?": "Neither"}


def test_a_title_that_is_too_long_or_cannot_be_sent_is_kept(server, open_page):
    id, page = open_shell(server, title="old"), open_page(server)
    field, alert = page.get_by_role("textbox", name="Title"), page.get_by_role("alert")
    Node(page, id).element.get_by_role("heading").dblclick()
    field.fill("x" * 201)
    field.press("Enter")
    expect(alert).to_contain_text("at most 200 characters")
    field.press("Backspace")
    expect(alert).to_be_hidden()

    page.route(f"**/api/sessions/{id}", lambda route: route.abort(), times=1)
    field.press("Enter")
    alert.get_by_role("button", name="Edit it").click()
    expect(field).to_have_value("x" * 200)
    field.press("Enter")
    wait_until(lambda: server.session(id)["title"] == "x" * 200)


def test_a_photo_that_a_proxy_refused_is_uploaded_once_the_server_is_back(stopped_server, open_page):
    server = stopped_server.start()
    open_shell(server, title="build")
    page = open_page(server, **TOUCH)
    phone = Phone(page).open("build")
    page.route("**/uploads?*", lambda route: route.fulfill(status=502, body="Bad Gateway"), times=1)
    server.stop()
    expect(page.get_by_text("Offline.")).to_be_visible()
    page.locator("input[multiple]").set_input_files(STATIC / "icons" / "192.png")
    expect(page.get_by_role("alert").filter(has_text="192.png was not uploaded")).to_be_visible()
    server.start()
    expect(phone.button("Send")).to_be_enabled()


def test_a_photo_that_could_not_be_uploaded_outlives_a_reload_but_not_a_sign_out(server, open_page):
    open_shell(server, title="build")
    page = open_page(server, **TOUCH)
    phone = Phone(page).open("build")

    def attach_offline(name):
        page.route("**/uploads?*", lambda route: route.abort(), times=1)
        page.locator("input[multiple]").set_input_files(STATIC / "icons" / name)
        expect(page.get_by_role("alert")).to_contain_text(f"{name} was not uploaded")

    attach_offline("192.png")
    page.reload()
    expect(page.get_by_role("img", name="192.png")).to_have_count(1)
    expect(phone.button("Send")).to_be_enabled()

    attach_offline("512.png")
    assert page.evaluate(DATABASES) == 1
    phone.tap("Back to sessions", "Sign out")
    expect_login(page)
    wait_until(lambda: page.evaluate(DATABASES) == 0)
    assert stored(page) == {}
