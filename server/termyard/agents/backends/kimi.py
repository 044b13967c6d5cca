"""The Kimi Code backend."""

from termyard.agents.backend import Backend
from termyard.agents.discovery import Discovery, ModelListing, json_objects
from termyard.agents.models import Model
from termyard.model.choices import Mode


def _parse(output: str) -> ModelListing:
    entries = json_objects(output)[0]["models"]
    models = [Model(id=alias, label=entry.get("name") or alias) for alias, entry in entries.items()]
    return ModelListing(models, signed_in=bool(models))


BACKEND = Backend(
    id="kimi",
    label="Kimi Code",
    color="#38bdf8",
    commands=("kimi",),
    aliases=("kimi-code",),
    install_hint="npm install -g @moonshot-ai/kimi-code",
    # The names mislead: --yolo still asks about risky actions, and --auto never asks.
    permission_args={Mode.AUTO: ("--yolo",), Mode.PLAN: ("--plan",), Mode.BYPASS: ("--auto",)},
    model_args=("--model", "{}"),
    # It takes a first prompt only when headless, so there are no `prompt_args`.
    login_args=("login",),
    discovery=Discovery(args=("provider", "list", "--json"), needs=("provider",), parse=_parse),
)
