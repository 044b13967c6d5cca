"""The launch forms offer what the chosen folder's environment has."""

from playwright.sync_api import expect

from tests.e2e.driver import only_session
from tests.support.fakes import install_recorder, recorded_launch

HOOK = "PROMPT_COMMAND='[ -d tools ] && export PATH=$PWD/tools:$PATH ANTHROPIC_API_KEY=made-up'\n"


def test_an_agent_that_only_one_folder_has_is_offered_there(stopped_server, open_page):
    server = stopped_server
    (tools := server.home / "app/tools").mkdir(parents=True)
    install_recorder(server).rename(tools / "claude")
    profile = server.home / ".bash_profile"
    profile.write_text(profile.read_text() + HOOK)
    page = open_page(server.start())
    expect(page.get_by_role("button", name="How to install Claude Code")).to_be_visible()
    page.get_by_role("combobox", name="Folder").fill("~/app")
    expect(page.get_by_role("button", name="Claude Code", exact=True)).to_be_visible()
    expect(page.get_by_role("button", name="How to install Claude Code")).to_have_count(0)

    page.keyboard.press("Control+Shift+Enter")
    dialog = page.get_by_role("dialog")
    choice = dialog.get_by_role("checkbox", name="Claude Code")
    expect(dialog.get_by_role("checkbox", name="Shell")).to_be_checked()
    expect(choice).to_have_count(0)
    dialog.get_by_role("combobox", name="Folder").fill("~/app")
    expect(choice).to_be_checked()
    expect(dialog).to_contain_text("It inherits the API key in ANTHROPIC_API_KEY")
    dialog.get_by_role("button", name="Start").click()

    assert recorded_launch(server, only_session(page))["cwd"] == str(tools.parent)
