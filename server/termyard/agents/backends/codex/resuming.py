"""What Codex needs to go on with a conversation, which remembers its folder, model, effort and service tier."""

from termyard.agents.backends.codex.models import INITIALIZE
from termyard.agents.discovery import json_lines, replies_by_id
from termyard.agents.resuming import DefaultsContext, DefaultsQuery, ResumeSpec
from termyard.model.choices import ModelChoices


def _parse_defaults(output: str, _: DefaultsContext) -> ModelChoices:
    """Any flag for the model also resets the effort, to the config's or the model's own."""
    replies = replies_by_id(output)
    config = replies["2"]["result"]["config"]
    listed = [each["id"] for each in replies["3"].get("result", {}).get("data", ()) if each.get("isDefault")]
    model = config.get("model") or listed[0]
    return ModelChoices(model=model, service_tier=config.get("service_tier") or "default")


RESUMING = ResumeSpec(
    folder_args=("--cd", "{}"),
    defaults=DefaultsQuery(
        kept=("model", "service_tier"),
        args=("app-server",),
        requests=json_lines(
            INITIALIZE,
            {"method": "initialized"},
            {"id": 2, "method": "config/read", "params": {"cwd": "."}},
            {"id": 3, "method": "model/list", "params": {}},
        ),
        is_answered=lambda output: replies_by_id(output).keys() >= {"2", "3"},
        parse=_parse_defaults,
    ),
)
