"""A prompt that is typed in the page while a real agent is still starting."""

import pytest

from tests.agents.clis import CLIS
from tests.agents.harness import REPLY
from tests.agents.model_steps import Say
from tests.agents.user_files import project
from tests.e2e.driver import only_session, open_launch_dialog

PROMPT = "light the lamp"


@pytest.mark.exhaustive
@pytest.mark.parametrize("agent", CLIS)
def test_a_prompt_typed_right_after_start_is_submitted(harness, open_page):
    harness.model.script(PROMPT, Say(REPLY))
    page = open_page(harness.server)
    dialog = open_launch_dialog(page, harness.first_probe.agent["label"])
    dialog.get_by_label("Folder").fill(str(project(harness.server)))

    dialog.get_by_role("button", name="Start", exact=True).click()
    page.keyboard.type(f"{PROMPT}\n")

    harness.wait_for_text(only_session(page), REPLY)
    assert any(request.has_prompt(PROMPT) for request in harness.model.requests)
