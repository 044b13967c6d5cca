"""The manual names all that there is."""

import re
from pathlib import Path
from typing import get_args

import typer

from scripts.write_tables import renewed_pages
from termyard import plugin
from termyard.agents.registry import Registry, known_backends
from termyard.cli.main import app
from termyard.composition import standard_product
from termyard.features.canvas import editor
from termyard.features.launch import spawn_policy
from termyard.features.links import consents, links
from termyard.features.tools import waits
from termyard.features.tools.model import GuideName
from termyard.model.config import CustomAgent, McpServer
from termyard.model.machines import MachineOptions
from termyard.model.settings import Settings, read_agents_config
from termyard.model.tools import MAX_WAIT_SECONDS
from termyard.transports.openapi import openapi_document
from tests.agents.clis import CLIS
from tests.agents.install import pinned_version
from tests.agents.permissions import documented

CHECKOUT = Path(__file__).parents[1]
PAGES = [*(CHECKOUT / f"{name}.md" for name in ("README", "CONTRIBUTING", "CHANGELOG")), *CHECKOUT.glob("docs/*.md")]


def page(name):
    return (CHECKOUT / "docs" / name).read_text()


def test_the_generated_tables_are_current():
    assert [path for path, text in renewed_pages().items() if path.read_text() != text] == [], "Run write_tables.py."


def test_every_route_beside_the_operations_is_documented():
    source = "".join(path.read_text() for path in (CHECKOUT / "server/termyard/transports").glob("*.py"))
    paths = set(re.findall(r'(?:Route|Mount)\("([^"]+)"', source))
    assert {"/ws", "/hooks/{id}"} <= paths
    assert {path for path in paths if f"{path}`" not in page("api.md")} == set()


def test_every_socket_message_is_documented():
    schemas = openapi_document(standard_product())["components"]["schemas"]
    references = [*schemas["ServerMessage"]["anyOf"], *schemas["ClientMessage"]["oneOf"]]
    types = [schemas[each["$ref"].rpartition("/")[2]]["properties"]["type"]["const"] for each in references]
    assert [name for name in types if f"`{name}`" not in page("api.md")] == []


def test_every_code_of_a_failure_is_documented():
    source = "".join(path.read_text() for path in (CHECKOUT / "server").rglob("*.py"))
    assert {code for code in re.findall(r'\bcode="(\w+)"', source) if f"`{code}`" not in page("api.md")} == set()


def test_every_key_of_a_custom_agent_is_documented():
    assert [key for key in CustomAgent.model_fields if f"`{key}`" not in page("agents.md")] == []


def test_every_mode_of_a_real_cli_has_its_row():
    """The real-agent tests hold each row to what the CLI does."""
    for cli in CLIS.values():
        modes = known_backends()[cli.id].permission_args
        assert set(documented(cli.id)) == ({None, *modes} if modes else set())


def test_every_key_of_a_machine_is_documented():
    assert [key for key in MachineOptions.model_fields if f"`{key}`" not in page("machines.md")] == []


def test_every_key_of_an_mcp_server_is_documented():
    assert [key for key in McpServer.model_fields if f"`{key}`" not in page("tools.md")] == []


def test_the_limits_of_agents_and_the_clis_that_take_mcp_are_as_documented():
    def column(head, number):
        rows = page("tools.md").partition(head)[2].partition("\n\n")[0].splitlines()[2:]
        return [row.split("|")[number].strip() for row in rows]

    assert column("| Limit |", 2) == [
        f"{spawn_policy.MAX_OPENED}",
        f"{editor.MAX_NODES_OPENED}",
        f"{consents.MAX_PENDING}, of {consents.MAX_DETAIL_LENGTH:,} characters each",
        f"{waits.MAX_WAITS}, of {MAX_WAIT_SECONDS} seconds each",
        f"{links.MAX_LINKS:,}",
    ]
    assert set(column("| Agent | By |", 1)) == {
        "Others",
        *(each.label for each in known_backends().values() if each.mcp),
    }


def test_all_that_a_plug_in_may_import_is_documented():
    assert [name for name in plugin.__all__ if f"`{name}`" not in page("extending.md")] == []


def test_the_guides_are_skills_that_name_only_what_agents_can_call():
    operations = standard_product().operations
    nouns = "|".join({id.partition(".")[0] for id in operations})
    skills = {path.parent.name: path.read_text() for path in (CHECKOUT / "server").rglob("SKILL.md")}
    named = {id for text in skills.values() for id in re.findall(rf"`((?:{nouns})\.\w+)`", text)}

    assert skills.keys() == {f"termyard-{name}" for name in get_args(GuideName)}
    assert all(re.match(rf"---\nname: {name}\ndescription: Use .*\n---\n", text) for name, text in skills.items())
    assert named | {"guide.read"} == {id for id, operation in operations.items() if operation.for_agents}


def test_the_matrix_is_of_the_pinned_versions_and_gives_each_reason():
    wanted = [f"{cli.id} {pinned_version(cli.package)}" for cli in CLIS.values()]
    wanted += [why for cli in CLIS.values() for why in cli.controls.impossible.values()]
    assert [text for text in wanted if text not in page("status.md")] == []


def test_the_example_config_is_valid():
    registry = Registry(read_agents_config(Path("example"), page("config.example.toml")))
    assert registry.get("work-claude").base == "claude"


def test_every_command_flag_and_setting_is_documented():
    commands = dict(typer.main.get_command(app).commands)
    commands |= {f"service {name}": each for name, each in commands["service"].commands.items()}
    flags = {flag for command in commands.values() for each in command.params for flag in each.opts if flag[0] == "-"}
    keys = (f"`{key}`" for key in Settings.model_fields if key != "config")
    wanted = [*(f"termyard {name}" for name in commands), *flags, *keys]
    assert [name for name in wanted if name not in page("commands.md")] == []


def test_every_anchor_is_a_heading():
    def anchors(path):
        return {
            re.sub(r"[^\w-]", "", title.lower().replace(" ", "-"))
            for title in re.findall(r"(?m)^#+ (.*)", path.read_text())
        }

    links = [(path, *link) for path in PAGES for link in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)", path.read_text())]
    assert [link for link in links if link[2] not in anchors(link[0].parent / (link[1] or link[0].name))] == []


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    prose = {path: re.sub(r"`[^`\n]*`", "code", path.read_text()) for path in PAGES}
    links = {path: re.findall(r"\]\((?!http)([^)#]+)", prose[path]) for path in PAGES}
    assert [link for path in PAGES for link in links[path] if not (path.parent / link).exists()] == []
    assert {CHECKOUT / link for link in links[PAGES[0]]} >= set(PAGES[1:])
