"""What can be chosen for one agent and account. The picker shows it, and preflight checks against it."""

import itertools
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from termyard.agents.accounts import matches_any
from termyard.agents.backend import Backend
from termyard.agents.definition import Definition
from termyard.agents.help import Help, words_of
from termyard.agents.models import Model
from termyard.launch.environment import Environment
from termyard.launch.snapshot import Inventory
from termyard.model.choices import is_name

ModelSource = Literal["runtime", "fallback", "none"]


@dataclass(frozen=True)
class Offer:
    source: ModelSource
    models: list[Model]
    listed_at: datetime | None
    # The traits of a launch that names no model.
    unnamed: Model

    def find(self, id: str) -> Model | None:
        by_other_name = (each for each in self.models if id in (*each.aliases, *(v.id for v in each.variants)))
        return next(itertools.chain((each for each in self.models if each.id == id), by_other_name), None)


def make_offer(
    definition: Definition, backend: Backend, help: Help, inventory: Inventory | None, env: Environment
) -> Offer:
    if not backend.model_args:
        return Offer("none", [], None, undescribed_model(backend, "default"))
    if inventory and inventory.is_shown:
        models = [_usable(backend, model) for model in inventory.models]
        offer = Offer("runtime", models, inventory.listed_at, _unnamed(backend, models))
    else:
        models = [undescribed_model(backend, model.id, model.label) for model in backend.fallback_models]
        offer = Offer("fallback" if models else "none", models, None, undescribed_model(backend, "default"))
    for id in _named_by_the_user(definition, backend, help, env):
        if is_name(id) and not offer.find(id):
            offer.models.append(undescribed_model(backend, id))
    return offer


def undescribed_model(backend: Backend, id: str, label: str | None = None) -> Model:
    """It gets every trait that the CLI has a value for."""
    return Model(id=id, label=label or id, efforts=list(backend.efforts), context_windows=list(backend.context_windows))


def key_in_force(backend: Backend, env: Environment) -> str | None:
    """The variable whose API key a launch in this environment would be billed to."""
    return next((name for name, value in env.items() if value and matches_any(name, backend.key_variables)), None)


def _usable(backend: Backend, model: Model) -> Model:
    """Without the traits that this CLI has no way to pass."""
    flags = {
        "efforts": backend.effort_args,
        "service_tiers": backend.tier_args,
        "context_windows": backend.context_args,
    }
    return model if model.variants else model.model_copy(update={trait: [] for trait in flags if not flags[trait]})


def _unnamed(backend: Backend, models: list[Model]) -> Model:
    default = next((model for model in models if model.is_default and not model.variants), None)
    return default or undescribed_model(backend, "default")


def _named_by_the_user(definition: Definition, backend: Backend, help: Help, env: Environment) -> list[str]:
    spellings = help.spellings(backend.model_args[0]) if backend.model_args else []
    in_args = [value for flag, value in itertools.pairwise(words_of(definition.options.args)) if flag in spellings]
    in_env = [value for name, value in env.items() if matches_any(name, backend.model_variables)]
    return [*definition.options.models, *in_args, *in_env]
