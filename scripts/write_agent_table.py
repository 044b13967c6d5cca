"""Writes the table of built-in agents in docs/agents.md. A test fails while it is out of date."""

import re
from pathlib import Path

from termyard.agents.backend import Backend
from termyard.agents.registry import built_in_backends

PAGE = Path(__file__).parents[1] / "docs" / "agents.md"
HEAD = "| Id | Agent | Command | Capabilities | Permission modes | Tested with |\n|---|---|---|---|---|---|\n"


def _row(backend: Backend) -> str:
    cells = (
        ", ".join(f"`{name}`" for name in (backend.id, *backend.aliases)),
        backend.label,
        ", ".join(f"`{command}`" for command in (("$SHELL",) if backend.is_shell else backend.commands)),
        ", ".join(backend.capabilities),
        ", ".join(backend.permission_args),
        "the real one" if backend.is_verified or backend.is_shell else "a fake",
    )
    return f"| {' | '.join(cells)} |\n"


def agent_table() -> str:
    return HEAD + "".join(map(_row, built_in_backends().values()))


if __name__ == "__main__":
    PAGE.write_text(re.sub(rf"{re.escape(HEAD)}(\|.*\n)*", agent_table(), PAGE.read_text()))
