"""Checks a launch's choices against the agent's models and modes. A bad choice is refused, never corrected."""

import itertools
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from termyard.agents.accounts import matches_any
from termyard.agents.arguments import split_flags
from termyard.agents.backend import Backend
from termyard.agents.definition import Definition
from termyard.agents.help import Help
from termyard.agents.models import Model, Variant
from termyard.launch.cache import ModelInventory
from termyard.launch.environment import Environment
from termyard.model.choices import Choices, is_name
from termyard.model.errors import Invalid

ModelSource = Literal["runtime", "fallback", "none"]

MAX_NAMED_CHOICES = 30


class RefusedChoice(Invalid):
    """The agent or its model lacks what was chosen for `choice`, a field of `Choices`."""

    code = "bad_choice"

    def __init__(self, subject: str, choice: str, value: str, valid: Collection[str]) -> None:
        super().__init__(_refusal(subject, choice.removeprefix("model_").replace("_", " "), value, list(valid)))
        self.choice = choice


@dataclass(frozen=True)
class ModelOptions:
    """The models that one agent and account offer. The picker shows the same ones."""

    source: ModelSource
    models: list[Model]
    listed_at: datetime | None
    # The traits that apply when no model is chosen.
    unnamed: Model

    def find(self, id: str) -> Model | None:
        by_other_name = (each for each in self.models if id in (*each.aliases, *(v.id for v in each.variants)))
        return next(itertools.chain((each for each in self.models if each.id == id), by_other_name), None)


def model_options(
    definition: Definition, backend: Backend, help: Help, inventory: ModelInventory | None, env: Environment
) -> ModelOptions:
    if not backend.model_args:
        return ModelOptions("none", [], None, unlisted_model(backend, "default"))
    if inventory and inventory.is_shown:
        models = [_with_supported_traits(backend, model) for model in inventory.models]
        options = ModelOptions("runtime", models, inventory.listed_at, _default_model(backend, models))
    else:
        models = [unlisted_model(backend, model.id, model.label) for model in backend.fallback_models]
        options = ModelOptions("fallback" if models else "none", models, None, unlisted_model(backend, "default"))
    for id in _configured_models(definition, backend, help, env):
        if is_name(id) and not options.find(id):
            options.models.append(unlisted_model(backend, id))
    return options


def unlisted_model(backend: Backend, id: str, label: str | None = None) -> Model:
    """Describe an unlisted model as having every trait that the CLI knows."""
    return Model(id=id, label=label or id, efforts=list(backend.efforts), context_windows=list(backend.context_windows))


def billed_key_variable(backend: Backend, env: Environment) -> str | None:
    """Return the variable whose API key a launch would be billed to."""
    return next((name for name, value in env.items() if value and matches_any(name, backend.key_variables)), None)


def _with_supported_traits(backend: Backend, model: Model) -> Model:
    """Drop the traits that this CLI has no flag for."""
    flags = {
        "efforts": backend.effort_args,
        "service_tiers": backend.tier_args,
        "context_windows": backend.context_args,
    }
    return model if model.variants else model.replace(**{trait: [] for trait in flags if not flags[trait]})


def _default_model(backend: Backend, models: list[Model]) -> Model:
    default = next((model for model in models if model.is_default and not model.variants), None)
    return default or unlisted_model(backend, "default")


def _configured_models(definition: Definition, backend: Backend, help: Help, env: Environment) -> list[str]:
    spellings = help.spellings(backend.model_args[0]) if backend.model_args else []
    in_args = [value for flag, value in itertools.pairwise(split_flags(definition.options.args)) if flag in spellings]
    in_env = [value for name, value in env.items() if matches_any(name, backend.model_variables)]
    return [*definition.options.models, *in_args, *in_env]


def preflight(label: str, backend: Backend, options: ModelOptions, choices: Choices, *, resuming: bool) -> Choices:
    """Return the checked choices. Where the CLI encodes traits in the model id, they move there."""
    model = _model(label, backend, options, choices.model, resuming=resuming)
    subject = f"{label}'s model {choices.model!r}" if choices.model else label
    _require(label, choices, "permission_mode", backend.permission_args)
    modes = [mode for mode in backend.permission_args if mode not in model.refused_permission_modes]
    _require(subject, choices, "permission_mode", modes)
    if resuming and choices.model and not options.find(choices.model):
        return choices  # The model is no longer listed, and these traits were checked at the first launch.
    _require(subject, choices, "effort", model.efforts)
    _require(subject, choices, "model_mode", model.modes)
    _require(subject, choices, "service_tier", model.service_tiers)
    _require(subject, choices, "context_window", model.context_windows)
    if not model.variants:
        return choices
    variant = _variant(subject, model, choices)
    return choices.model_copy(update={"model": variant.id, "effort": None, "model_mode": None, "service_tier": None})


def _model(label: str, backend: Backend, options: ModelOptions, id: str | None, *, resuming: bool) -> Model:
    if id is None:
        return options.unnamed
    if not backend.model_args:
        raise Invalid(f"{label} takes no model at launch.", code="bad_choice")
    if model := options.find(id):
        return model
    if options.source == "runtime" and not resuming:
        raise _invalid_choice(label, "model", id, [model.id for model in options.models])
    return unlisted_model(backend, id)


def _variant(subject: str, model: Model, choices: Choices) -> Variant:
    wanted = {"effort": choices.effort, "mode": choices.model_mode, "service_tier": choices.service_tier}
    named = [each for each in model.variants if choices.model in (each.id, model.id)]
    fitting = [each for each in named if all(value in (None, getattr(each, trait)) for trait, value in wanted.items())]
    if not fitting:
        raise _invalid_choice(
            subject, "variant", " ".join(filter(None, wanted.values())), [each.id for each in model.variants]
        )
    # Prefer the fewest traits that nobody asked for, and medium effort.
    return min(
        fitting, key=lambda each: (bool(each.service_tier), bool(each.mode), bool(each.effort), each.effort != "medium")
    )


def _require(subject: str, choices: Choices, choice: str, valid: Collection[str]) -> None:
    if (value := getattr(choices, choice)) is not None and value not in valid:
        raise RefusedChoice(subject, choice, value, valid)


def _invalid_choice(subject: str, trait: str, value: str, valid: list[str]) -> Invalid:
    return Invalid(_refusal(subject, trait, value, valid), code="bad_choice")


def _refusal(subject: str, trait: str, value: str, valid: list[str]) -> str:
    named = ", ".join([*valid[:MAX_NAMED_CHOICES], *["…"] * (len(valid) > MAX_NAMED_CHOICES)]) or "none"
    return f"{subject} has no {trait} '{value}'. Valid choices: {named}."
