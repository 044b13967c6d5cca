"""The real CLIs under test, by id. Each module says how to set one up and drive it."""

from tests.agents.clis import claude, codex, copilot, gemini, grok, kimi, opencode, pi

CLIS = {module.CLI.id: module.CLI for module in (claude, codex, copilot, gemini, opencode, pi, grok, kimi)}
