"""Writes the tables in docs/reference/ that can be generated from the code. A test fails while one is out of date.

A table is found by its heading row. In a table whose last column is "Meaning", that column is written by hand, and
the script keeps it.
"""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import typer
from pydantic import BaseModel

from termyard.agents.backend import Backend
from termyard.agents.registry import known_backends
from termyard.cli.main import app
from termyard.composition import standard_product
from termyard.core.module import Operation, message_type
from termyard.core.permissions import RightOn
from termyard.core.routing import THIS_MACHINE, AllMachines, LastKnown
from termyard.model.settings import Settings
from termyard.profile import STANDARD, Part

REFERENCE = Path(__file__).parents[1] / "docs" / "reference"
COMMON_FLAGS = ("--data-dir", "--config")

Cells = tuple[str, ...]


def commands() -> dict[str, Any]:
    """Return every command by the words that run it, such as `service install`."""
    root: Any = typer.main.get_command(app)
    found: dict[str, Any] = {}
    for name, command in root.commands.items():
        subcommands = getattr(command, "commands", {})
        found |= {f"{name} {verb}": each for verb, each in subcommands.items()} or {name: command}
    return found


def _code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _options(command: Any) -> list[Any]:
    return [each for each in command.params if each.param_type_name == "option"]


def _command_row(name: str, command: Any) -> Cells:
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    words = [each.metavar or (each.name if each.required else f"[{each.name}]").upper() for each in arguments]
    flags = [each.opts[0] for each in _options(command) if each.opts[0] not in COMMON_FLAGS]
    return _code([" ".join(["termyard", name, *words])]), _code(flags), command.help


def _flag_rows() -> Iterator[Cells]:
    for name, command in commands().items():
        for option in _options(command):
            if option.name not in Settings.model_fields:
                yield _code([f"{name} {option.opts[0]}"]), option.help


def _setting_rows() -> Iterator[Cells]:
    flags = {each.name: each.opts for each in _options(commands()["serve"])}
    for key, field in Settings.model_fields.items():
        default = [json.dumps(field.default)] if isinstance(field.default, str | int) else []
        if key != "config":
            yield _code([key]), _code(flags.get(key, [])), _code(default)


def _agent_row(backend: Backend) -> Cells:
    return (
        _code((backend.id, *backend.aliases)),
        backend.label,
        _code(("$SHELL",) if backend.is_shell else backend.commands),
        ", ".join(backend.capabilities),
        ", ".join(backend.permission_args),
        "the real one" if backend.is_verified or backend.is_shell else "a fake",
    )


def _agent_access(operation: Operation) -> str:
    access = operation.for_agents
    if isinstance(access, RightOn):
        return f"{access.right} {_code(access.fields)}"
    if callable(access):
        return "varies"
    return "yes" if access else ""


def _machine(operation: Operation) -> str:
    rule = operation.machine
    if rule is THIS_MACHINE:
        return "local"
    if isinstance(rule, AllMachines):
        return "all"
    if isinstance(rule, LastKnown):
        return "cached"
    return _code(rule.fields) if rule and rule.fields else "named"


def _operation_row(operation: Operation) -> Cells:
    route = f"`{operation.method} {operation.path}`"
    description = " ".join(operation.description.split())
    return _code([operation.id]), route, _agent_access(operation), _machine(operation), description


def _tool_row(operation: Operation) -> Cells:
    fields = sorted(operation.input.model_fields.items(), key=lambda item: not item[1].is_required())
    names = (f"**{name}**" if field.is_required() else name for name, field in fields)
    return _code([operation.tool_name]), ", ".join(names)


def _message_row(message: type[BaseModel]) -> Cells:
    return _code([message_type(message)]), _code(name for name in message.model_fields if name != "type")


def _part_row(name: str, part: Part) -> Cells:
    needs = f". Disabling {' or '.join(f'`{need}`' for need in part.needs)} disables it too" if part.needs else ""
    return _code([name]), part.about, ("No" if part.is_core else "Yes") + needs


def _tables() -> dict[str, dict[str, Iterable[Cells]]]:
    """Return the rows of each table, by its page and its heading row."""
    product = standard_product()
    operations = product.operations.values()
    sent = [product.hello_model, *(message for module in product.modules.values() for message in module.messages)]
    return {
        "agents.md": {
            "Id | Agent | Command | Capabilities | Permission modes | Tested with": map(
                _agent_row, known_backends().values()
            ),
        },
        "commands.md": {
            "Command | Flags | Does": (_command_row(*each) for each in commands().items()),
            "Flag | Does": _flag_rows(),
        },
        "configuration.md": {
            "Key | Flag | Default | Meaning": _setting_rows(),
            "Module | Provides | Can be disabled": (_part_row(*each) for each in STANDARD.modules.items()),
            "Transport | Carries | Can be disabled": (_part_row(*each) for each in STANDARD.transports.items()),
        },
        "operations.md": {"Operation | Route | Agents | Machine | Does": map(_operation_row, operations)},
        "tools.md": {
            "Tool | Input, with required fields in bold": (_tool_row(each) for each in operations if each.for_agents),
        },
        "websocket.md": {
            "Client sends | Fields | Meaning": map(_message_row, product.socket_handlers),
            "Server sends | Fields | Meaning": map(_message_row, sent),
        },
    }


def _with_rows(text: str, heading: str, rows: Iterable[Cells]) -> str:
    before, head, old_rows, after = re.split(rf"(?m)^(\| {re.escape(heading)} \|\n\|[-|]+\n)((?:\|.*\n)*)", text)
    if heading.endswith("| Meaning"):
        meanings = {cells[1].strip(): cells[-2].strip() for cells in (row.split("|") for row in old_rows.splitlines())}
        rows = ((*cells, meanings.get(cells[0], "TODO")) for cells in rows)
    return before + head + "".join(f"| {' | '.join(cells)} |\n" for cells in rows) + after


def renewed_pages() -> dict[Path, str]:
    pages = {}
    for name, tables in _tables().items():
        text = (REFERENCE / name).read_text()
        for heading, rows in tables.items():
            text = _with_rows(text, heading, rows)
        pages[REFERENCE / name] = text
    return pages


if __name__ == "__main__":
    for page, text in renewed_pages().items():
        page.write_text(text)
