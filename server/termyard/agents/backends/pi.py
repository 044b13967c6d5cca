"""Pi."""

from typing import Any

from termyard.agents.backend import AccountLayout, Backend, Discovery
from termyard.agents.models import Listing, Model
from termyard.agents.replies import json_lines, json_objects

USUAL_LEVELS = ("off", "minimal", "low", "medium", "high")
RARE_LEVELS = ("xhigh", "max")
# Any provider's key turns that provider on.
KEY_VARIABLES = (
    *(f"{provider}_API_KEY" for provider in ("ANTHROPIC", "OPENAI", "AZURE_OPENAI", "GEMINI", "XAI", "OPENROUTER")),
    "ANTHROPIC_AUTH_TOKEN",
)


def _answers(output: str) -> list[dict[str, Any]]:
    return [value for value in json_objects(output) if value.get("command") == "get_available_models"]


def _parse(output: str) -> Listing:
    models = [_model(entry) for entry in _answers(output)[0]["data"]["models"]]
    return Listing(models, signed_in=bool(models))  # It lists only the providers that have credentials.


def _model(entry: dict[str, Any]) -> Model:
    # Null turns a usual level off, and a rare one needs an entry.
    levels = {level: level for level in USUAL_LEVELS} | entry.get("thinkingLevelMap", {})
    return Model(
        id=f"{entry['provider']}/{entry['id']}",
        label=f"{entry.get('name', entry['id'])} ({entry['provider']})",
        efforts=[level for level in (*USUAL_LEVELS, *RARE_LEVELS) if entry.get("reasoning") and levels.get(level)],
        context_tokens=entry.get("contextWindow"),
    )


BACKEND = Backend(
    id="pi",
    label="Pi",
    color="#e879a6",
    commands=("pi",),
    aliases=("pi-coding-agent",),
    install_hint="npm install -g @earendil-works/pi-coding-agent",
    is_verified=True,
    newline="\n",  # ESC CR would submit.
    session_markers=("PI_CODING_AGENT",),
    key_variables=KEY_VARIABLES,
    help_args=("--no-extensions", "--help"),  # It would run them, to list the flags that they add.
    model_args=("--model", "{}"),
    effort_args=("--thinking", "{}"),
    prompt_args=("{}",),
    login_args=(),
    efforts=(*USUAL_LEVELS, *RARE_LEVELS),
    discovery=Discovery(
        args=("--mode", "rpc", "--no-session", "--no-extensions"),
        needs=("--mode", "rpc", "--no-extensions"),
        requests=json_lines({"type": "get_available_models"}),
        is_answered=lambda output: bool(_answers(output)),
        parse=_parse,
    ),
    accounts=AccountLayout(
        variable="PI_CODING_AGENT_DIR",
        usual_folder=".pi/agent",
        overriding=("*_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_OAUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK"),
        shared=("settings.json", "models.json", "keybindings.json", "AGENTS.md", "skills", "extensions", "prompts"),
    ),
)
