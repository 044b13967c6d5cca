"""A first prompt, and the choices made with it, on their way to the model."""

from functools import reduce

import pytest

from tests.agents.clis import CLIS
from tests.agents.user_files import OWN_MODEL, trace
from tests.support.wait import wait_until

pytestmark = pytest.mark.parametrize("agent", CLIS)


@pytest.mark.core
def test_a_prompt_like_flags_arrives_with_the_chosen_model_and_traits(rig):
    request = rig.first_turn("--help me with \"quotes\", 'more' and $HOME\nand a second line", **rig.cli.choices)

    found = {path: reduce(dict.get, path.split("."), request.body) for path in rig.cli.requested}
    assert found == rig.cli.requested


def test_a_prompt_like_a_subcommand_arrives_with_the_model_of_the_users_config(rig):
    request = rig.first_turn(rig.cli.subcommand, model=rig.cli.own_model)

    lines = [line.strip() for role, text in request.messages if role == "user" for line in text.splitlines()]
    assert rig.cli.subcommand in lines
    assert request.model == OWN_MODEL
    wait_until(trace(rig.server).exists)  # The user's code, which a probe must not run, does run at a launch.
