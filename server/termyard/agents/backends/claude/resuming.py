"""What Claude Code needs to go on with a conversation. It finds one from any folder, and re-enters its worktree."""

from termyard.agents.discovery import json_lines, json_objects
from termyard.agents.resuming import DefaultsContext, DefaultsQuery, ResumeSpec
from termyard.model.base import Json
from termyard.model.choices import ModelChoices


def _responses(output: str) -> list[Json]:
    return [value["response"] for value in json_objects(output) if value.get("type") == "control_response"]


def _parse_defaults(output: str, context: DefaultsContext) -> ModelChoices:
    settings = _responses(output)[0]["response"]
    configured = context.env.get("ANTHROPIC_MODEL") or settings["effective"].get("model") or ""
    # That alias stands for two models, and only the one for the current mode is reported as applied.
    return ModelChoices(model=configured if configured.startswith("opusplan") else settings["applied"]["model"])


RESUMING = ResumeSpec(
    expiring_files=lambda id: (f"projects/*/{id}", f"file-history/{id}", f"tasks/{id}"),
    defaults=DefaultsQuery(
        kept=("model",),
        args=(
            *("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
            *("--no-session-persistence", "--safe-mode"),  # Safe mode starts no hooks or MCP servers.
        ),
        requests=json_lines({"type": "control_request", "request_id": "1", "request": {"subtype": "get_settings"}}),
        is_answered=lambda output: bool(_responses(output)),
        parse=_parse_defaults,
    ),
)
