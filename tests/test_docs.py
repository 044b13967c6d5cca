"""The manual names all that there is."""

import re
import tomllib
from pathlib import Path
from typing import get_args

from scripts.write_tables import commands, renewed_pages
from termyard import plugin
from termyard.agents.registry import Registry, known_backends
from termyard.composition import standard_product
from termyard.core.module import USUAL_ID_FIELDS
from termyard.features import launch
from termyard.features.canvas import editor
from termyard.features.links import consents, links
from termyard.features.tools import waits
from termyard.features.tools.operations import GuideName
from termyard.model.config import CustomAgent, McpServer
from termyard.model.machines import MachineOptions
from termyard.model.settings import Settings, read_agents_config
from termyard.model.tools import MAX_WAIT_SECONDS
from termyard.transports.openapi import openapi_document
from tests.agents.clis import CLIS
from tests.agents.install import pinned_version
from tests.agents.permissions import documented
from tests.support.plugins import install_source

CHECKOUT = Path(__file__).parents[1]
DOCS, PACKAGE = CHECKOUT / "docs", CHECKOUT / "server" / "termyard"
PAGES = [*(CHECKOUT / f"{name}.md" for name in ("README", "CONTRIBUTING", "CHANGELOG")), *DOCS.rglob("*.md")]


def page(name, folder="reference"):
    return (DOCS / folder / name).read_text()


def section(name, heading):
    return page(name).partition(f"\n## {heading}\n")[2].partition("\n## ")[0]


def code_spans(path):
    """Return the inline code of a page, without its code blocks."""
    return re.findall(r"`([^`\n]+)`", re.sub(r"(?ms)^(```+).*?^\1$", "", path.read_text()))


def test_the_generated_tables_are_current():
    assert [path for path, text in renewed_pages().items() if path.read_text() != text] == [], "Run write_tables.py."


def test_no_generated_row_is_waiting_for_its_meaning():
    assert [path for path in PAGES if "TODO" in path.read_text()] == []


def test_every_route_beside_the_operations_is_documented():
    source = "".join(path.read_text() for path in (CHECKOUT / "server/termyard/transports").glob("*.py"))
    paths = set(re.findall(r'(?:Route|Mount)\("([^"]+)"', source))
    assert {"/ws", "/hooks/{id}"} <= paths
    assert {path for path in paths if f"{path}`" not in page("api.md")} == set()


def test_every_socket_message_is_documented():
    schemas = openapi_document(standard_product())["components"]["schemas"]
    references = [*schemas["ServerMessage"]["anyOf"], *schemas["ClientMessage"]["oneOf"]]
    types = [schemas[each["$ref"].rpartition("/")[2]]["properties"]["type"]["const"] for each in references]
    assert [name for name in types if f"\n| `{name}` |" not in page("websocket.md")] == []


def test_every_code_of_a_failure_is_documented():
    source = "".join(path.read_text() for path in (CHECKOUT / "server").rglob("*.py"))
    assert {code for code in re.findall(r'\bcode="(\w+)"', source) if f"`{code}`" not in page("api.md")} == set()


def test_every_key_of_a_custom_agent_is_documented():
    assert [key for key in CustomAgent.model_fields if f"`{key}`" not in section("configuration.md", "Agents")] == []


def test_every_mode_of_a_real_cli_has_its_row():
    """The real-agent tests hold each row to what the CLI does."""
    for cli in CLIS.values():
        modes = known_backends()[cli.id].permission_args
        assert set(documented(cli.id)) == ({None, *modes} if modes else set())


def test_every_key_of_a_machine_is_documented():
    assert [
        key for key in MachineOptions.model_fields if f"`{key}`" not in section("configuration.md", "Machines")
    ] == []


def test_every_key_of_an_mcp_server_is_documented():
    assert [key for key in McpServer.model_fields if f"`{key}`" not in section("configuration.md", "MCP servers")] == []


def test_the_limits_of_agents_and_the_clis_that_take_mcp_are_as_documented():
    def column(name, head, number):
        rows = page(name).partition(head)[2].partition("\n\n")[0].splitlines()[2:]
        return [row.split("|")[number].strip() for row in rows]

    assert column("limits.md", "| For agents |", 2) == [
        f"{launch.MAX_OPENED}",
        f"{editor.MAX_NODES_OPENED}",
        f"{consents.MAX_PENDING}, of {consents.MAX_DETAIL_LENGTH:,} characters each",
        f"{waits.MAX_WAITS}, of {MAX_WAIT_SECONDS} seconds each",
        f"{links.MAX_LINKS:,}",
    ]
    assert set(column("tools.md", "| Agent | By |", 1)) == {
        "Others",
        *(each.label for each in known_backends().values() if each.mcp),
    }


def test_all_that_a_plug_in_may_import_is_documented():
    names = [*plugin.__all__, *USUAL_ID_FIELDS]
    assert [name for name in names if not re.search(rf"`{name}[`(]", page("plugin-api.md"))] == []


def test_the_plug_in_in_the_guide_works(stopped_server):
    source = re.search(r"```python\n(.*?)```", page("plugins.md", "guides"), re.S)[1]
    server = install_source(stopped_server, "history", source, "[termyard.modules]\nhistory = history:module").start()
    server.open("shell", title="First")
    assert server.api.get("/api/history").json() == {"titles": ["First"]}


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
    flags = {flag for command in commands().values() for each in command.params for flag in each.opts if flag[0] == "-"}
    wanted = [*(f"termyard {name}" for name in commands()), *flags]
    assert [name for name in wanted if name not in page("commands.md")] == []
    settings = section("configuration.md", "Settings")
    assert {key for key in Settings.model_fields if f"| `{key}` |" not in settings} == {"config"}


def test_every_source_path_exists():
    """A path starts at the checkout or the package. One with NAME in it is a placeholder."""
    roots = (CHECKOUT, PACKAGE)
    folders = {"server", "web", "tests", "scripts", "static", ".ci", *(each.name for each in PACKAGE.glob("*/"))}
    pages = [path for path in PAGES if path.name != "data-folder.md"]  # Its paths start at the data folder.
    words = {word for path in pages for span in code_spans(path) for word in re.split("[ =]", span)}
    paths = {
        word
        for word in words
        if re.search(r"\.(py|tsx?|m?js|css|sql|sh)$", word) or ("/" in word and word.partition("/")[0] in folders)
    }
    for path in PAGES:
        paths |= {f"{name.replace('.', '/')}.py" for name in re.findall(r"-m (tests\.[\w.]+)", path.read_text())}

    assert {"profile.py", "web/app/features.json", "tests/e2e/", "tests/release/record.py"} <= paths
    assert {path for path in paths if "NAME" not in path and not any((root / path).exists() for root in roots)} == set()


def test_every_class_in_the_internals_exists():
    files = [*PACKAGE.rglob("*.py"), *(CHECKOUT / "web").rglob("*.ts*")]
    defined = set(re.findall(r"(?:class|interface|type|const|function) (\w+)", "".join(map(Path.read_text, files))))
    spans = {span for path in DOCS.glob("internals/*.md") for span in code_spans(path)}
    assert {span for span in spans if re.fullmatch(r"([A-Z][a-z]+)+", span)} - defined <= {"Host", "Origin"}


def test_the_architecture_lists_the_layers_in_their_order():
    contract = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"][0]
    layer_of = {name: number for number, layer in enumerate(contract["layers"]) for name in layer.split(" | ")}
    table = page("architecture.md", "internals").partition("| Package | Job |")[2].partition("\n\n")[0]
    names = [name for row in table.splitlines()[2:] for name in re.findall(r"`(\w+)", row.split("|")[1])]
    assert set(names) == set(layer_of)
    assert names == sorted(names, key=layer_of.get)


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


def test_every_picture_is_used_and_small():
    pictures, text = list(DOCS.glob("images/*")), "".join(path.read_text() for path in PAGES)
    assert [each.name for each in pictures if f"images/{each.name}" not in text or each.stat().st_size > 160_000] == []
