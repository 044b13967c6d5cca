"""The registry of backends and configured agents."""

from pathlib import Path

import pytest

from termyard.agents.registry import Registry, known_backends
from termyard.model.errors import BadUsage
from termyard.model.settings import read_agents_config
from tests.support.fake_cli import FakeCli
from tests.support.fakes import recorded_launch

SERVER = Path(__file__).parents[2] / "server" / "termyard"

NEW_BACKEND = """
from termyard.agents.backend import Backend
from termyard.agents.discovery import Discovery, ModelListing
from termyard.agents.models import Model
from termyard.model.choices import Mode

BACKEND = Backend(
    id="heron",
    label="Heron",
    color="#123456",
    commands=("heron",),
    install_hint="Fetch it.",
    permission_args={Mode.PLAN: ("--wade",)},
    model_args=("--fish={}",),
    discovery=Discovery(
        args=("--pond",),
        needs=("--pond",),
        parse=lambda text: ModelListing([Model(id=id, label=id) for id in text.split()]),
    ),
)
"""


def registry_of(text):
    return Registry(read_agents_config(Path("/my/config.toml"), text))


def test_the_built_in_backends_are_the_documented_ones():
    ids = "claude codex gemini copilot opencode pi grok antigravity cursor kimi openclaude shell"
    assert set(known_backends()) == set(ids.split())
    names = [name for backend in known_backends().values() for name in (backend.id, *backend.aliases)]
    assert len(names) == len(set(names))


def test_no_code_outside_the_backends_names_an_agent():
    sources = [path for path in SERVER.rglob("*.py") if "backends" not in path.parts]
    sources += [path for path in (SERVER.parents[1] / "web").rglob("*.ts*") if ".test." not in path.name]
    ids = known_backends().keys() - {"shell", "cursor"}  # These two are ordinary words of a terminal.
    assert [(path.name, id) for path in sources for id in ids if f'"{id}"' in path.read_text()] == []


def test_a_new_backend_is_one_new_file(stopped_server, installation):
    (installation / "agents" / "backends" / "heron.py").write_text(NEW_BACKEND)
    FakeCli(stopped_server, "heron", help="  --wade\n  --fish NAME\n  --pond", models="carp pike")
    server = stopped_server.start()

    assert [model["id"] for model in server.refresh("heron")["models"]["items"]] == ["carp", "pike"]
    id = server.open("heron", model="pike", permission_mode="plan")["id"]
    assert recorded_launch(server, id)["argv"] == ["--wade", "--fish=pike"]


def test_an_agent_is_found_by_alias_and_in_any_case():
    registry = registry_of('[agents.Work]\nbackend = "Claude-Code"\n[defaults.AGY]\nenabled = false')
    assert (registry.get("work").id, registry.get("work").base) == ("Work", "claude")
    assert registry.get("Cursor-Agent").id == "cursor"
    assert "antigravity" not in [definition.id for definition in registry]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[agents.""]', "must not be empty"),
        ('[agents."../up"]', "a name is a letter or a digit"),
        ("[agents.Claude]", r"\[agents.Claude\].*built-in.*\[defaults.claude\].*codex"),
        ("[agents.agy]", r"\[defaults.antigravity\]"),
        ("[agents.a]\n[agents.A]", "only in letter case"),
        ('[agents.mine]\nbase = "clod"', r"\[agents.mine\].*unknown base 'clod'. Valid choices: .*claude"),
        ('[agents.mine]\nbase = "pi"\nbackend = "pi"', "only one"),
        ('[agents.mine]\ncomand = "x"', r"\[agents.mine\].*unknown key 'comand'. Valid keys: command"),
        ('[agents.mine]\nargs = "--one --two"', "`args` must be a list"),
        ('[agents.mine]\ninstruction_flag = "--a; rm"', "instruction_flag.*--word"),
        ('[agents.mine]\ninstruction_flag = "-a"', "instruction_flag.*--word"),
        ('[agents.mine]\nprompt_args = ["--task"]', "`prompt_args` must hold {prompt}"),
        ('[agents.mine]\npermission_mode = "plan"', "none without a `base`"),
        ('[agents]\nmine = "x"', "must be a table"),
        ('agents = ["x"]', "one table for each entry"),
        ("[defaults.clod]", "no built-in agent 'clod'. Valid choices: .*claude"),
        ('[defaults.codex]\nbase = "pi"', "unknown key 'base'"),
        ('[defaults.codex]\npermission_mode = "plan"', "Valid modes: manual"),
        ('[defaults.codex]\npermission_mode = "yolo"', "`permission_mode` must be .*'bypass'"),
    ],
)
def test_a_bad_config_names_the_file_the_key_and_the_valid_choices(text, words):
    with pytest.raises(BadUsage, match=f"/my/config.toml.*{words}"):
        registry_of(text)
