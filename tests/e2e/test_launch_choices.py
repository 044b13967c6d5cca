"""Models, traits and modes in the composer, and what reaches the agent's command line."""

import json

import pytest
from playwright.sync_api import expect

from tests.e2e.driver import only_node, only_session, open_composer
from tests.support.fake_cli import FakeCli, claude_models
from tests.support.fakes import install_recorder, recorded_launch

CURSOR_MODELS = "Available models\nm - M\nm-high - M High\nm-high-fast - M High Fast\nm-thinking - M Thinking\n"


@pytest.fixture
def claude(server):
    reply = json.loads(claude_models("opus-5", "opus-4", "haiku"))
    *large, small = reply["response"]["response"]["models"]
    small["supportedEffortLevels"] = []
    for model in large:
        model["supportsAutoMode"] = True
    cli = FakeCli(server, models=json.dumps(reply))
    server.refresh("claude")
    return cli


def field(dialog, name):
    return dialog.get_by_role("combobox", name=name, exact=True)


def start(server, dialog):
    """Presses Start, and returns the arguments that the agent gets."""
    with dialog.page.expect_response("**/api/sessions") as response:
        dialog.get_by_role("button", name="Start", exact=True).click()
    return recorded_launch(server, response.value.json()["id"])["argv"]


def flags(argv, *names):
    return [argv[argv.index(name) + 1] if name in argv else None for name in names]


@pytest.mark.journey
def test_every_choice_can_be_made_by_keyboard(server, open_page, claude):
    page = open_page(server)
    expect(page.get_by_role("button", name="Shell")).to_be_visible()
    page.keyboard.press("Control+Shift+Enter")
    page.keyboard.type('--fix "it"')
    page.keyboard.press("Shift+Enter")
    page.keyboard.type("now")
    expect(page.get_by_label("Model", exact=True)).to_contain_text("Opus-5")
    # The button for files, the folder, both agents and the button that refreshes the models are passed over.
    for text in ("", "", "", "", "Opus-5", "", "high", "Plan"):
        page.keyboard.press("Tab")
        page.keyboard.type(text)
    page.keyboard.press("Control+Enter")

    argv = recorded_launch(server, only_session(page))["argv"]
    assert flags(argv, "--model", "--effort", "--permission-mode", "--") == [
        "opus-5",
        "high",
        "plan",
        '--fix "it"\nnow',
    ]
    expect(only_node(page).input).to_be_focused()

    page.keyboard.press("Control+Shift+Enter")
    expect(page.get_by_role("textbox", name="Prompt")).to_be_empty()


def test_the_fields_follow_the_model_and_a_default_sends_nothing(server, open_page, claude):
    server.configure('[defaults.claude]\npermission_mode = "plan"\n')
    dialog = open_composer(open_page(server), "Claude Code")
    model, modes = field(dialog, "Model"), field(dialog, "Permissions").get_by_role("option")
    expect(model.locator("[label=Current] option")).to_have_text(["Opus-5", "Haiku"])
    expect(model.locator("[label=Legacy] option")).to_have_text(["Opus-4"])
    expect(model).not_to_contain_text("Type an id")
    expect(dialog).not_to_contain_text("fallback")
    expect(modes).to_have_text(["Default (Plan)", "Ask first", "Accept edits", "Auto", "Plan"])

    model.select_option("haiku")
    expect(field(dialog, "Effort")).to_have_count(0)
    expect(modes).to_have_text(["Default (Plan)", "Ask first", "Accept edits", "Plan"])

    model.select_option(label="Default")
    with dialog.page.expect_request("**/api/sessions") as request:
        start(server, dialog)
    assert request.value.post_data_json.keys() == {"agent", "cwd", "project", "revision", "files"}


def test_choices_are_remembered_for_each_model_until_they_are_no_longer_offered(server, open_page, claude):
    page = open_page(server)
    for model, effort in (("opus-4", "low"), ("opus-5", "high")):
        dialog = open_composer(page, "Claude Code")
        field(dialog, "Model").select_option(model)
        field(dialog, "Effort").select_option(effort)
        field(dialog, "Permissions").select_option("auto")
        start(server, dialog)
    page.reload()
    open_composer(page, "Claude Code")
    for name, value in {"Model": "opus-5", "Effort": "high", "Permissions": "auto"}.items():
        expect(field(dialog, name)).to_have_value(value)
    field(dialog, "Model").select_option("opus-4")
    expect(field(dialog, "Effort")).to_have_value("low")

    claude.answer(models=claude_models("opus-6"))
    server.refresh("claude")
    expect(dialog).to_contain_text("the default is used: opus-4")
    assert flags(start(server, dialog), "--model", "--effort", "--permission-mode") == [None, None, "auto"]


def test_a_refresh_shows_progress_and_a_failed_one_keeps_the_list(server, open_page, claude):
    dialog = open_composer(open_page(server), "Claude Code")
    claude.hold("models")
    claude.answer(code=1, models="The catalogue is down")
    dialog.get_by_role("button", name="Refresh", exact=True).click()
    expect(dialog.get_by_role("button", name="Refreshing…")).to_be_visible()
    claude.release("models")
    expect(dialog).to_contain_text("The catalogue is down")
    expect(field(dialog, "Model")).to_contain_text("Opus-5")

    claude.answer(models=claude_models("opus-6"))
    dialog.get_by_role("button", name="Refresh", exact=True).click()
    expect(field(dialog, "Model").get_by_role("option")).to_have_text(["Default", "Opus-6"])
    expect(dialog).not_to_contain_text("The catalogue is down")


def test_a_fallback_list_is_marked_and_takes_a_typed_id(server, open_page):
    install_recorder(server, "copilot")
    page = open_page(server)
    dialog = open_composer(page, "Copilot")
    expect(dialog).to_contain_text("A fallback list")
    field(dialog, "Model").select_option(label="Type an id…")
    dialog.get_by_label("Model id").fill("my-model")
    field(dialog, "Context window").select_option("long_context")
    assert flags(start(server, dialog), "--model", "--context") == ["my-model", "long_context"]
    expect(open_composer(page, "Copilot").get_by_label("Model id")).to_have_value("my-model")


def test_a_mode_and_a_tier_choose_a_variant(server, open_page):
    FakeCli(server, "cursor-agent", help="", models=CURSOR_MODELS)
    dialog = open_composer(open_page(server), "Cursor")
    field(dialog, "Model").select_option("m")
    expect(field(dialog, "Model mode").get_by_role("option")).to_have_text(["Default", "thinking"])
    field(dialog, "Service tier").select_option("fast")
    assert flags(start(server, dialog), "--model") == ["m-high-fast"]


def test_a_launch_for_an_older_set_up_is_refused_and_the_next_one_works(server, open_page, claude):
    page = open_page(server)
    dialog = open_composer(page, "Claude Code")

    def edit_on_the_way(route):
        server.configure('[defaults.claude]\nargs = ["--new"]\n')
        route.continue_()

    page.route("**/api/sessions", edit_on_the_way, times=1)
    dialog.get_by_role("button", name="Start", exact=True).click()
    expect(dialog.get_by_role("alert")).to_contain_text("set-up has just changed")
    assert "--new" in start(server, dialog)


def test_an_agent_whose_probe_fails_is_still_listed_with_the_reason(server, open_page):
    FakeCli(server, "codex").answer(code=1, help="libfoo is missing", version="libfoo is missing")
    page = open_page(server)
    expect(page.get_by_role("main")).to_contain_text("libfoo is missing")
    expect(open_composer(page, "Codex")).to_contain_text("libfoo is missing")


def test_an_open_dialog_catches_up_after_a_reconnect(server, open_page):
    page = open_page(server)
    dialog = open_composer(page, "Shell")
    server.stop()
    server.configure('[agents.latecomer]\ncommand = "cat"\n')
    server.start()
    expect(dialog.get_by_role("checkbox", name="latecomer")).to_be_visible()
    expect(dialog.get_by_role("checkbox", name="Shell")).to_be_checked()
