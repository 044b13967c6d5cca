"""One long workflow in Chromium, with real Claude Code, Codex and Gemini.

With SCREENSHOTS set to a folder, it leaves a picture of each step there.
"""

from contextlib import closing

import pytest

from tests.agents.workflow import launch_steps, review_and_recovery_steps
from tests.agents.workflow.workstation import Workstation
from tests.support.proxy import Proxy


@pytest.mark.timeout(900)
def test_full_workflow(stopped_server, installation, model, tabs):
    with closing(Proxy()) as laptop_proxy, closing(Proxy()) as phone_proxy:
        workstation = Workstation(stopped_server, model, tabs, laptop_proxy, phone_proxy)
        page = launch_steps.open_the_page(workstation)
        try:
            for step in (*launch_steps.STEPS, *review_and_recovery_steps.STEPS):
                step(workstation, page)
        finally:
            workstation.screenshot(page, "last")
