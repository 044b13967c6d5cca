"""Lists Grok's models, chooses one for a launch, and finds the default for a resumed conversation."""

import json
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from termyard.agents.backends.grok.transcript import find_folder, read_config
from termyard.agents.discovery import Discovery, ModelListing
from termyard.agents.models import Model
from termyard.agents.resuming import DefaultsContext, DefaultsQuery
from termyard.agents.transcripts.tail import PARSE_ERRORS
from termyard.model.base import Json
from termyard.model.choices import ModelChoices

EFFORTS = ("low", "medium", "high")
# What xAI's own models start with. No command prints it.
USUAL_EFFORT = "high"
ROW = re.compile(r"^\s*[*-] (\w\S*)( \(default\))?\s*$", re.MULTILINE)
SIGNED_OUT = "You are not authenticated."


def _parse_list(output: str) -> ModelListing:
    rows = ROW.findall(output)
    models = [Model(id=id, label=id, is_default=bool(mark), efforts=list(EFFORTS)) for id, mark in rows]
    return ModelListing(models, signed_in=SIGNED_OUT not in output if models else None)


def model_environment(choices: ModelChoices, env: Mapping[str, str], cwd: Path) -> dict[str, str]:
    """Make the choices this process's defaults. Grok saves a flag that differs from those in the user's config file."""
    chosen = {"default": choices.model, "default_reasoning_effort": choices.effort}
    if not any(chosen.values()):
        return {}
    overlay = _users_overlay(env, cwd)
    models = overlay["models"] | {key: value for key, value in chosen.items() if value}
    variables = {"GROK_CONFIG": json.dumps(overlay | {"models": models}, default=str)}
    if choices.model and "GROK_DEFAULT_MODEL" in env:  # It outranks the overlay.
        variables["GROK_DEFAULT_MODEL"] = choices.model
    return variables


def _users_overlay(env: Mapping[str, str], cwd: Path) -> Json:
    """Return the config that the user's variables add, always with a `models` table. Grok ignores a broken one too."""
    with suppress(*PARSE_ERRORS):
        return _with_models(json.loads(env["GROK_CONFIG"]))
    with suppress(OSError, *PARSE_ERRORS):
        path = cwd / env["GROK_CONFIG_PATH"]
        return _with_models((json.loads if path.suffix == ".json" else tomllib.loads)(path.read_text()))
    return {"models": {}}


def _with_models(overlay: Json) -> Json:
    return overlay | {"models": dict(overlay.get("models", {}))}


def _parse_defaults(output: str, context: DefaultsContext) -> ModelChoices:
    (model,) = [context.model] if context.model else [id for id, mark in ROW.findall(output) if mark]
    config = read_config(find_folder(context.env))
    settings = config.get("models", {}) | _users_overlay(context.env, context.cwd)["models"]
    own = config.get("model", {}).get(model, {"reasoning_effort": USUAL_EFFORT})
    return ModelChoices(model=model, effort=settings.get("default_reasoning_effort") or own.get("reasoning_effort"))


DISCOVERY = Discovery(args=("models",), needs=("models",), parse=_parse_list)
DEFAULTS = DefaultsQuery(kept=("model", "effort"), args=("models",), parse=_parse_defaults)
