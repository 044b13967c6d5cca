"""The manual names all that there is."""

import re
from pathlib import Path

import typer

from scripts.write_agent_table import agent_table
from termyard.agents.registry import Registry
from termyard.assembly import STANDARD
from termyard.cli.main import app
from termyard.model.config import CustomAgent
from termyard.model.settings import Settings, read_agents_config

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", *(CHECKOUT / "docs").glob("*.md")]


def page(name):
    return (CHECKOUT / "docs" / name).read_text()


def test_the_table_of_operations_is_current():
    rows = [f"| `{each.id}` | `{each.method} {each.path}` | {each.description} |" for each in STANDARD.operations]
    assert "|---|---|---|\n" + "\n".join(rows) + "\n\n" in page("api.md"), "\n".join(rows)


def test_the_table_of_agents_and_their_keys_are_current():
    assert agent_table() + "\n" in page("agents.md"), "Run scripts/write_agent_table.py."
    assert [key for key in CustomAgent.model_fields if f"`{key}`" not in page("agents.md")] == []


def test_the_example_config_is_valid():
    registry = Registry(read_agents_config(Path("example"), page("config.example.toml")))
    assert registry.get("work-claude").base == "claude"


def test_every_command_flag_and_setting_is_documented():
    commands = typer.main.get_command(app).commands
    flags = {flag for command in commands.values() for each in command.params for flag in each.opts if flag[0] == "-"}
    keys = (f"`{key}`" for key in Settings.model_fields if key != "config")
    wanted = [*(f"termyard {name}" for name in commands), *flags, *keys]
    assert [name for name in wanted if name not in page("commands.md")] == []


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    links = {path: re.findall(r"\]\((?!http)([^)#]+)", path.read_text()) for path in PAGES}
    assert [link for path in PAGES for link in links[path] if not (path.parent / link).exists()] == []
    assert {CHECKOUT / link for link in links[PAGES[0]]} >= set(PAGES[1:])
