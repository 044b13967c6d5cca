"""The OpenCode backend: its flags and model discovery."""

import re

from termyard.agents.backend import Backend
from termyard.agents.backends.opencode.attach import MCP
from termyard.agents.backends.opencode.hooks import HOOKS
from termyard.agents.backends.opencode.input import INPUT
from termyard.agents.backends.opencode.modes import MODES
from termyard.agents.backends.opencode.resuming import RESUMING
from termyard.agents.backends.opencode.transcript import PAGER
from termyard.agents.discovery import Discovery, ModelListing, json_objects
from termyard.agents.models import Model
from termyard.model.choices import Mode

MODEL_LINE = re.compile(r"^([\w.-]+/\S+)$", re.MULTILINE)


def _parse_models(output: str) -> ModelListing:
    """Parse `provider/model` lines and their details. Variants are skipped, since no flag selects one."""
    _, *parts = MODEL_LINE.split(output)
    models = []
    for id, text in zip(parts[::2], parts[1::2], strict=True):
        details = next(iter(json_objects(text)), {})
        label = f"{details['name']} ({id.partition('/')[0]})" if "name" in details else id
        tokens = details.get("limit", {}).get("context") or None
        models.append(Model(id=id, label=label, legacy=details.get("status") == "deprecated", context_tokens=tokens))
    return ModelListing(models)


# --pure keeps the user's plug-ins from running.
DISCOVERY = Discovery(args=("models", "--verbose", "--pure"), needs=("models", "--pure"), parse=_parse_models)

BACKEND = Backend(
    id="opencode",
    label="OpenCode",
    color="#e0a458",
    mark="braces",
    commands=("opencode",),
    aliases=("open-code",),
    install_hint="npm install -g opencode-ai",
    is_verified=True,
    session_markers=("OPENCODE", "OPENCODE_PID"),
    key_variables=("OPENCODE_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY"),
    # No flag makes it ask. Only its own config does.
    permission_args={Mode.PLAN: ("--agent", "plan"), Mode.BYPASS: ("--auto",)},
    other_permission_flags=("--yolo", "--dangerously-skip-permissions"),
    model_args=("--model", "{}"),
    prompt_args=("--prompt", "{}"),
    continue_flags=("--continue", "-c"),
    resume_args=("--session", "{}"),
    fork_args=("--session", "{}", "--fork"),
    fork_prompt_args=("--", "{}"),  # Our plug-in submits it.
    login_args=("auth", "login"),
    discovery=DISCOVERY,
    resuming=RESUMING,
    hooks=HOOKS,
    input=INPUT,
    mcp=MCP,
    pager=PAGER,
    modes=MODES,
)
