"""Narrowing a backend to a CLI's help text."""

from hypothesis import given
from hypothesis import strategies as st

from termyard.agents.help import Help
from tests.backends.test_registry import registry_of
from tests.support.fake_cli import CLAUDE_HELP

AGY_HELP = """Usage of agy:
  -i, --prompt-interactive string   Start with a prompt
      --mode string                 accept-edits|plan
      --model string                The model
      --dangerously-skip-permissions
Commands:
  models   List the models
"""


def backend_for(agent, help, command=None, config=""):
    return registry_of(config).get(agent).backend_for(command or agent, help)


def test_only_the_modes_and_efforts_that_the_help_lists_are_offered():
    backend = backend_for("claude", CLAUDE_HELP)
    assert list(backend.permission_args) == ["manual", "accept_edits", "auto", "plan"]
    assert backend.efforts == ("low", "medium", "high")
    assert backend.login_args == ("auth", "login")


def test_an_older_version_gets_only_the_flags_that_it_has():
    old = '  --model <model>  The model\n  --permission-mode <mode>  (choices: "default", "plan")\n'
    backend = backend_for("claude", old)

    assert backend.permission_args == {
        "manual": ("--permission-mode", "default"),
        "plan": ("--permission-mode", "plan"),
    }
    assert (backend.effort_args, backend.discovery, backend.login_args) == (None, None, ())
    assert not {"hooks", "resume"} & set(backend.capabilities)


def test_a_program_that_only_shares_the_name_gets_no_flags_and_no_prompt():
    assert backend_for("pi", "Usage: pi [digits]\n  --bibliography  Show the sources").capabilities == []


def test_the_help_decides_the_backend_over_the_command_name():
    assert backend_for("gemini", AGY_HELP, command="gemini").id == "antigravity"
    assert backend_for("gemini", "  --approval-mode  [choices: plan]\n  --model", command="agy").id == "gemini"


def test_a_wrapper_with_a_help_of_its_own_inherits_from_its_base():
    config = '[agents.mine]\nbase = "claude"'
    assert "bypass" in backend_for("mine", "  --profile NAME  Which proxy", config=config).permission_args
    assert "bypass" not in backend_for("mine", CLAUDE_HELP, config=config).permission_args


def test_a_value_listed_for_another_flag_is_not_confirmed():
    help = Help("  --mode <mode>\n      [possible values: a, b]\n  --style <style>\n      [possible values: plan]")
    assert help.confirms(["--mode", "a"])
    assert not help.confirms(["--mode", "plan"])
    assert not help.confirms(["--mod"])


@given(st.text(alphabet="-ab ,=|<>[]\n:", max_size=80))
def test_any_text_parses_as_help(text):
    assert set(backend_for("claude", text).capabilities) <= set(backend_for("claude", "").capabilities)
