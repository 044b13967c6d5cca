"""Writes the manual's tables of agents, operations, tools and parts. A test fails while one is out of date."""

import re
from itertools import starmap
from pathlib import Path

from termyard.agents.backend import Backend
from termyard.agents.registry import known_backends
from termyard.composition import standard_product
from termyard.core.module import Operation
from termyard.profile import STANDARD, Part

DOCS = Path(__file__).parents[1] / "docs"
OPERATIONS_HEAD = "| Operation | Route | Does |\n|---|---|---|\n"
TOOLS_HEAD = "| Tool | Input, with what is required in bold | Does |\n|---|---|---|\n"
MODULES_HEAD = "| Module | Brings | Can be disabled |\n|---|---|---|\n"
TRANSPORTS_HEAD = "| Transport | Carries | Can be switched off |\n|---|---|---|\n"
AGENTS_HEAD = "| Id | Agent | Command | Capabilities | Permission modes | Tested with |\n|---|---|---|---|---|---|\n"


def _agent_row(backend: Backend) -> str:
    cells = (
        ", ".join(f"`{name}`" for name in (backend.id, *backend.aliases)),
        backend.label,
        ", ".join(f"`{command}`" for command in (("$SHELL",) if backend.is_shell else backend.commands)),
        ", ".join(backend.capabilities),
        ", ".join(backend.permission_args),
        "the real one" if backend.is_verified or backend.is_shell else "a fake",
    )
    return f"| {' | '.join(cells)} |\n"


def _operation_row(operation: Operation) -> str:
    return f"| `{operation.id}` | `{operation.method} {operation.path}` | {operation.description} |\n"


def _tool_row(operation: Operation) -> str:
    fields = sorted(operation.input.model_fields.items(), key=lambda item: not item[1].is_required())
    input = ", ".join(f"**{name}**" if field.is_required() else name for name, field in fields)
    return f"| `{operation.tool_name}` | {input} | {operation.description} |\n"


def _part_row(name: str, part: Part) -> str:
    along = f", and goes off with {' or '.join(f'`{need}`' for need in part.needs)}" if part.needs else ""
    return f"| `{name}` | {part.about} | {'No' if part.is_core else 'Yes'}{along} |\n"


def renewed_pages() -> dict[Path, str]:
    operations = standard_product().operations.values()
    tables = [
        ("agents.md", AGENTS_HEAD, map(_agent_row, known_backends().values())),
        ("api.md", OPERATIONS_HEAD, map(_operation_row, operations)),
        ("tools.md", TOOLS_HEAD, (_tool_row(each) for each in operations if each.for_agents)),
        ("extending.md", MODULES_HEAD, starmap(_part_row, STANDARD.modules.items())),
        ("extending.md", TRANSPORTS_HEAD, starmap(_part_row, STANDARD.transports.items())),
    ]
    pages = {DOCS / name: (DOCS / name).read_text() for name, _, _ in tables}
    for name, head, rows in tables:
        pages[DOCS / name] = _with_rows(pages[DOCS / name], head, "".join(rows))
    return pages


def _with_rows(text: str, head: str, rows: str) -> str:
    before, after = re.split(rf"{re.escape(head)}(?:\|.*\n)*", text)
    return before + head + rows + after


if __name__ == "__main__":
    for page, text in renewed_pages().items():
        page.write_text(text)
