"""What OpenCode needs to go on with a conversation. Our plug-in gives it the launch's folder and model."""

from pathlib import Path

from termyard.agents.accounts import parse_settings, read_settings
from termyard.agents.discovery import json_objects
from termyard.agents.resuming import DefaultsContext, DefaultsQuery, ResumeSpec
from termyard.model.choices import ModelChoices


def _parse_defaults(output: str, context: DefaultsContext) -> ModelChoices:
    """Without a model in its config, it starts with the last one that was chosen. If none ever was, nothing differs."""
    config, env = json_objects(output)[0], context.env
    agent = config.get("agent", {}).get(config.get("default_agent", "build"), {})
    state = Path(env["HOME"], env.get("XDG_STATE_HOME") or ".local/state", "opencode", "model.json")
    recent = (parse_settings(read_settings(state)) or {}).get("recent", [])
    chosen = (f"{each['providerID']}/{each['modelID']}" for each in recent)
    return ModelChoices(model=agent.get("model") or config.get("model") or next(chosen, None))


RESUMING = ResumeSpec(
    move_variables={"TERMYARD_OPENCODE_MOVE": "1"},
    defaults=DefaultsQuery(kept=("model",), args=("debug", "config", "--pure"), parse=_parse_defaults),
)
