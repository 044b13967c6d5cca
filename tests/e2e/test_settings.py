"""The settings dialog: agents, config errors, appearance and accessibility."""

import tomllib

import pytest
from playwright.sync_api import expect

from tests.e2e.axe import assert_accessible
from tests.e2e.driver import PHONE, only_session, open_settings
from tests.support.fake_cli import FakeCli
from tests.support.fakes import install_recorder, recorded_launch

LIGHT = "rgb(236, 238, 241)"
CONFIG = """# Mine.
[agents.proxy]
base = "claude-code"
command = "claude"
color = "#112233"
models = ["local"]
permission_mode = "plan"
prompt_args = []
env = { TOKEN = "made-up", PASS = "old" }
"""


def saved(server):
    return tomllib.loads(server.config.read_text())


def row(settings, name):
    return settings.get_by_role("listitem", name=name, exact=True)


@pytest.mark.journey
def test_settings_load_on_demand_and_give_the_state_of_each_agent(server, open_page):
    cli = FakeCli(server)
    page = open_page(server)
    expect(page.get_by_role("button", name="Shell")).to_be_visible()
    with page.expect_request("**/SettingsDialog-*.js"):
        settings = open_settings(page)
    for text in ("1.2.3", str(cli.path), "Ready"):
        expect(row(settings, "Claude Code")).to_contain_text(text)
    expect(row(settings, "Codex")).to_contain_text("Not installed")
    row(settings, "Codex").get_by_text("how to install it").click()
    expect(settings.get_by_text("npm install -g @openai/codex")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Settings")).to_be_focused()


def test_a_custom_agent_is_added_started_and_deleted_on_a_phone(server, open_page):
    install_recorder(server, "mine")
    page = open_page(server, viewport=PHONE)
    settings = open_settings(page)
    settings.get_by_role("button", name="Add agent").click()
    page.keyboard.type("codex\n")
    expect(settings.get_by_role("alert")).to_contain_text("is the name of a built-in agent")
    settings.get_by_label("Id", exact=True).fill("mine")
    for argument in ("--name", "two words; $HOME"):
        settings.get_by_role("button", name="Add argument").click()
        page.keyboard.type(argument)
    settings.get_by_role("button", name="Add variable").click()
    page.keyboard.type("COLOUR")
    settings.get_by_label("Value 1", exact=True).fill("blue")
    settings.get_by_role("button", name="Save").click()
    expect(row(settings, "mine")).to_contain_text("Ready")

    settings.get_by_role("button", name="Add agent").click()
    page.keyboard.type("mine\n")
    expect(settings.get_by_role("alert")).to_contain_text("There is already an agent")
    settings.get_by_role("button", name="Close settings").click()

    page.get_by_role("button", name="mine").click()
    launch = recorded_launch(server, only_session(page))
    assert (launch["argv"], launch["env"]["COLOUR"]) == (["--name", "two words; $HOME"], "blue")

    page.get_by_role("button", name="Back to sessions").click()
    expect(open_settings(page).get_by_label("Id", exact=True)).to_have_value("mine")
    settings.get_by_role("button", name="Cancel").click()
    settings.get_by_role("button", name="Delete agent mine").click()
    page.get_by_role("alertdialog").get_by_role("button", name="Delete agent").click()
    expect(page.get_by_role("alertdialog")).to_have_count(0)
    expect(row(settings, "mine")).to_have_count(0)
    assert not saved(server).get("agents")


def test_an_edit_keeps_what_the_form_does_not_show_and_masks_values(server, open_page):
    server.configure(CONFIG)
    settings = open_settings(open_page(server))
    settings.get_by_role("button", name="Edit proxy").click()
    value = settings.get_by_label("Value 2", exact=True)
    expect(value).to_have_value("")
    expect(value).to_have_attribute("placeholder", "Saved")
    value.fill("new")
    expect(value).to_have_attribute("type", "password")
    settings.get_by_role("button", name="Show value 2").click()
    expect(value).to_have_attribute("type", "text")
    settings.get_by_label("Label").fill("Proxy")
    settings.get_by_role("button", name="Save").click()

    expect(row(settings, "Proxy")).to_be_visible()
    changes = {"label": "Proxy", "env": {"TOKEN": "made-up", "PASS": "new"}}
    assert saved(server)["agents"]["proxy"] == tomllib.loads(CONFIG)["agents"]["proxy"] | changes
    assert server.config.read_text().startswith("# Mine.")


def test_a_built_in_agent_is_adjusted_disabled_and_enabled(server, open_page):
    FakeCli(server)
    page = open_page(server)
    settings = open_settings(page)
    settings.get_by_role("button", name="Edit Claude Code").click()
    settings.get_by_label("Default permissions").select_option("plan")
    settings.get_by_role("button", name="Save").click()
    offered = page.locator(".agent-buttons").get_by_text("Claude Code")

    settings.get_by_label("Enable Claude Code").click()
    expect(row(settings, "Claude Code")).to_contain_text("Disabled")
    expect(offered).to_have_count(0)
    assert saved(server) == {"defaults": {"claude": {"permission_mode": "plan", "enabled": False}}}
    settings.get_by_label("Enable Claude Code").click()
    expect(offered).to_have_count(1)


def test_a_bad_config_file_shows_as_a_banner_while_it_lasts(server, open_page):
    page = open_page(server)
    expect(page.get_by_role("button", name="Shell")).to_be_visible()
    server.configure("[agents.mine]\ncomand = 'cat'\n")
    expect(page.get_by_role("alert")).to_contain_text("unknown key 'comand'")
    server.configure("[agents.mine]\ncommand = 'cat'\n")
    expect(page.get_by_role("button", name="mine")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_theme_and_font_size_apply_at_once_in_every_tab_and_are_saved(server, open_page):
    page = open_page(server, color_scheme="dark")
    other = page.context.new_page()
    other.goto(server.url)
    expect(other.get_by_role("button", name="Shell")).to_be_visible()
    settings = open_settings(page, "Appearance")
    preview = settings.get_by_role("figure")
    size = "preview => parseFloat(getComputedStyle(preview).fontSize)"
    before = preview.evaluate(size)
    settings.get_by_role("slider", name="Font size").press("End")
    assert preview.evaluate(size) > 1.5 * before
    settings.get_by_role("radio", name="Light").check()
    expect(other.locator("body")).to_have_css("background-color", LIGHT)

    page.reload()
    expect(page.locator("body")).to_have_css("background-color", LIGHT)
    expect(open_settings(page, "Appearance").get_by_role("slider")).to_have_value("20")
    page.get_by_role("radio", name="System").check()
    expect(page.locator("body")).not_to_have_css("background-color", LIGHT)


def test_the_chosen_theme_applies_before_the_pages_scripts_load(server, open_page):
    page = open_page(server, color_scheme="dark")
    open_settings(page, "Appearance").get_by_role("radio", name="Light").check()
    page.route("**/dist/**/*.js", lambda route: route.fulfill(body="", content_type="text/javascript"))
    page.reload()
    expect(page.locator("#app")).to_be_empty()
    expect(page.locator("body")).to_have_css("background-color", LIGHT)


def test_every_pane_is_accessible(server, open_page):
    FakeCli(server)
    server.configure(CONFIG)
    page = open_page(server)
    settings = open_settings(page)
    expect(row(settings, "Claude Code")).to_contain_text("Ready")
    assert_accessible(page)
    settings.get_by_role("button", name="Edit").first.click()
    assert_accessible(page)
    for tab, text in {"Accounts": "Claude Code", "Alerts": "Webhook", "Appearance": "Font size"}.items():
        settings.get_by_role("tab", name=tab).click()
        expect(settings.get_by_role("tabpanel")).to_contain_text(text)
        assert_accessible(page)
