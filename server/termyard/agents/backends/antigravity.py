"""The Antigravity backend."""

import re

from termyard.agents.backend import Backend
from termyard.agents.discovery import Discovery, ModelListing
from termyard.agents.models import group_variants
from termyard.model.choices import Mode

ROW = re.compile(r"^\s*(\w[\w./-]*\w)\s*$", re.MULTILINE)


def _parse(output: str) -> ModelListing:
    return ModelListing(group_variants((id, id) for id in ROW.findall(output)))


BACKEND = Backend(
    id="antigravity",
    label="Antigravity",
    color="#6d8cff",
    mark="rocket",
    commands=("agy", "antigravity"),
    aliases=("agy",),
    install_hint="Install Google's Antigravity CLI, `agy`.",
    permission_args={
        Mode.ACCEPT_EDITS: ("--mode=accept-edits",),
        Mode.PLAN: ("--mode=plan",),
        Mode.BYPASS: ("--dangerously-skip-permissions",),
    },
    model_args=("--model", "{}"),
    effort_args=("--effort", "{}"),
    prompt_args=("--prompt-interactive", "{}"),
    login_args=(),
    efforts=("low", "medium", "high"),
    discovery=Discovery(args=("models",), needs=("models",), parse=_parse),
)
