"""The Cursor Agent backend."""

import re

from termyard.agents.backend import Backend
from termyard.agents.discovery import Discovery, ModelListing
from termyard.agents.models import Model, group_variants
from termyard.model.choices import Mode

ROW = re.compile(r"^\s*(\w\S*) - (.+?)(?:\s+\((?:current|default)[^)]*\))*\s*$", re.MULTILINE)


def _parse(output: str) -> ModelListing:
    rows = output.replace("\u200b", "").partition("Available models")[2].partition("Tip:")[0]
    return ModelListing(group_variants(ROW.findall(rows)))


BACKEND = Backend(
    id="cursor",
    label="Cursor Agent",
    color="#c4b5a0",
    mark="pointer",
    commands=("cursor-agent",),
    aliases=("cursor-agent",),
    install_hint="Install Cursor's command-line agent, `cursor-agent`, from cursor.com.",
    submit_seconds=0.15,
    key_variables=("CURSOR_API_KEY",),
    permission_args={Mode.AUTO: ("--auto-review",), Mode.PLAN: ("--mode", "plan"), Mode.BYPASS: ("--force",)},
    model_args=("--model", "{}"),
    prompt_args=("agent", "{}"),  # `--` does not protect a prompt here.
    login_args=("login",),
    fallback_models=(Model(id="auto", label="Auto"),),
    discovery=Discovery(args=("--list-models",), needs=("--list-models",), parse=_parse),
)
