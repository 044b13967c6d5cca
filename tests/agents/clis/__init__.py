"""The real CLIs, one in each file."""

from tests.agents.clis import claude, codex, copilot, gemini, opencode, pi

CLIS = {module.CLI.id: module.CLI for module in (claude, codex, copilot, gemini, opencode, pi)}
