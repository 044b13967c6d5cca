"""A prompt that is typed in the page while a real agent is still starting."""

import pytest
from playwright.sync_api import expect

from tests.agents.clis import CLIS
from tests.agents.harness import REPLY, TIMEOUT_SECONDS
from tests.agents.model_steps import Say
from tests.agents.user_files import project
from tests.e2e.driver import Node, only_session, open_composer
from tests.support.git import Repository

pytestmark = pytest.mark.exhaustive

PROMPT = "light the lamp"


def start_typing(harness, page, folder, text):
    """Starts the agent, and types before the page hears of it. Returns the id of its session."""
    dialog = open_composer(page, harness.first_probe.agent["label"])
    dialog.get_by_label("Folder").fill(str(folder))
    with page.expect_request("**/api/sessions"):
        held = []
        page.route("**/api/sessions", lambda route: held.append(route))
        dialog.get_by_role("button", name="Start", exact=True).click()
    page.keyboard.type(text)
    held[0].continue_()
    return only_session(page)


@pytest.mark.parametrize("agent", CLIS)
@pytest.mark.parametrize(("early", "late"), [(f"{PROMPT}\n", ""), ("light the ", "lamp")], ids=["whole", "half"])
def test_a_prompt_typed_right_after_start_is_submitted(harness, open_page, early, late):
    harness.model.script(PROMPT, Say(REPLY))
    page = open_page(harness.server)
    id = start_typing(harness, page, project(harness.server), early)
    if late:
        expect(Node(page, id).input).to_be_focused(timeout=TIMEOUT_SECONDS * 1000)
        page.keyboard.type(late, delay=100)
        harness.wait_for_text(id, PROMPT)
        page.keyboard.press("Enter", delay=100)

    harness.wait_for_text(id, REPLY)
    assert any(request.has_prompt(PROMPT) for request in harness.model.requests)


@pytest.mark.parametrize("agent", [each for each in CLIS if each != "opencode"])  # OpenCode never asks.
def test_it_does_not_answer_the_trust_dialog(stopped_harness, open_page):
    server = stopped_harness.server
    server.env.pop("KIMI_CODE_TRUST_WORKSPACE", None)
    # Codex asks only about a repository, and Pi and Grok about a folder that has settings or instructions.
    folder = Repository.create(server.root / "new", {".pi/settings.json": "{}", "AGENTS.md": "Keep the lamp lit."}).path
    page = open_page(stopped_harness.start().server)
    id = start_typing(stopped_harness, page, folder, "y1\n")

    not_sent = page.get_by_role("region", name="Text that was not sent")
    expect(not_sent).to_contain_text("y1", timeout=TIMEOUT_SECONDS * 1000)
    assert "trust" in server.wait_for_state(id, "blocked")["status"]["request"]["summary"].lower()
