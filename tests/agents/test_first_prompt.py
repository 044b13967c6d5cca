"""A launch's first prompt, model and traits reach the model, with each real CLI."""

from functools import reduce

import pytest

from tests.agents.clis import CLIS
from tests.agents.harness import REPLY, TIMEOUT_SECONDS
from tests.agents.model_steps import Say
from tests.agents.user_files import OWN_MODEL, marker_file
from tests.support.wait import wait_until

pytestmark = pytest.mark.parametrize("agent", CLIS)


@pytest.mark.core
def test_a_prompt_like_flags_arrives_with_the_chosen_model_and_traits(harness):
    request = harness.first_turn(
        "--help me with \"quotes\", 'more' and $HOME\nand a second line", **harness.cli.choices
    )

    found = {path: reduce(dict.get, path.split("."), request.body) for path in harness.cli.requested}
    assert found == harness.cli.requested


def test_a_prompt_like_a_subcommand_arrives_with_the_model_of_the_users_config(harness):
    request = harness.first_turn(harness.cli.subcommand, model=harness.cli.own_model)

    lines = [line.strip() for role, text in request.messages if role == "user" for line in text.splitlines()]
    assert harness.cli.subcommand in lines
    assert request.model == OWN_MODEL
    wait_until(marker_file(harness.server).exists)  # The user's code, which a probe must not run, does run at a launch.


@pytest.mark.exhaustive
def test_a_wait_right_after_the_launch_lasts_until_the_first_turn_has_ended(harness):
    harness.model.script("Light the lamp", Say(REPLY))
    body = {"ids": [harness.open(prompt="Light the lamp")], "timeout": TIMEOUT_SECONDS}

    result = harness.server.api.post("/api/wait", json=body, timeout=None).raise_for_status().json()

    assert [each["state"] for each in result["sessions"]] == ["done"]
