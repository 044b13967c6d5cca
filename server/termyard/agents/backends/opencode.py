"""OpenCode."""

import re

from termyard.agents.backend import Backend, Discovery
from termyard.agents.models import Listing, Model
from termyard.agents.replies import json_objects
from termyard.model.choices import Mode

MODEL_LINE = re.compile(r"^([\w.-]+/\S+)$", re.MULTILINE)


def _parse(output: str) -> Listing:
    """Each `provider/model` line is followed by its details. Its variants are left out, since no flag selects one."""
    _, *parts = MODEL_LINE.split(output)
    models = []
    for id, text in zip(parts[::2], parts[1::2], strict=True):
        details = next(iter(json_objects(text)), {})
        label = f"{details['name']} ({id.partition('/')[0]})" if "name" in details else id
        tokens = details.get("limit", {}).get("context") or None
        models.append(Model(id=id, label=label, legacy=details.get("status") == "deprecated", context_tokens=tokens))
    return Listing(models)


BACKEND = Backend(
    id="opencode",
    label="OpenCode",
    color="#e0a458",
    commands=("opencode",),
    aliases=("open-code",),
    install_hint="npm install -g opencode-ai",
    is_verified=True,
    session_markers=("OPENCODE", "OPENCODE_PID"),
    key_variables=("OPENCODE_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY"),
    # No flag makes it ask. Only its own config does.
    permission_args={Mode.PLAN: ("--agent", "plan"), Mode.BYPASS: ("--auto",)},
    model_args=("--model", "{}"),
    prompt_args=("--prompt", "{}"),
    login_args=("auth", "login"),
    # --pure keeps the user's plug-ins from running.
    discovery=Discovery(args=("models", "--verbose", "--pure"), needs=("models", "--pure"), parse=_parse),
)
