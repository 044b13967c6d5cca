"""The one check of a launch's choices. A bad one is refused with the valid ones, and never swapped for a near match."""

from collections.abc import Collection

from termyard.agents.backend import Backend
from termyard.agents.models import Model, Variant
from termyard.launch.offer import Offer, undescribed_model
from termyard.model.choices import Choices
from termyard.model.errors import Invalid

MAX_NAMED_CHOICES = 30


def preflight(label: str, backend: Backend, offer: Offer, choices: Choices, *, resuming: bool) -> Choices:
    """Returns the choices as the CLI takes them: traits that are part of a model's id have moved into it."""
    model = _model(label, backend, offer, choices.model, resuming=resuming)
    subject = f"{label}'s model {choices.model!r}" if choices.model else label
    _require(label, "permission mode", choices.permission_mode, backend.permission_args)
    modes = [mode for mode in backend.permission_args if mode not in model.refused_permission_modes]
    _require(subject, "permission mode", choices.permission_mode, modes)
    if resuming and choices.model and not offer.find(choices.model):
        return choices  # No list describes it any more, and these traits were checked when it began.
    _require(subject, "effort", choices.effort, model.efforts)
    _require(subject, "mode", choices.model_mode, model.modes)
    _require(subject, "service tier", choices.service_tier, model.service_tiers)
    _require(subject, "context window", choices.context_window, model.context_windows)
    if not model.variants:
        return choices
    variant = _variant(subject, model, choices)
    return choices.model_copy(update={"model": variant.id, "effort": None, "model_mode": None, "service_tier": None})


def _model(label: str, backend: Backend, offer: Offer, id: str | None, *, resuming: bool) -> Model:
    if id is None:
        return offer.unnamed
    if not backend.model_args:
        raise Invalid(f"{label} takes no model at launch.", code="bad_choice")
    if model := offer.find(id):
        return model
    if offer.source == "runtime" and not resuming:
        raise _refusal(label, "model", id, [model.id for model in offer.models])
    return undescribed_model(backend, id)


def _variant(subject: str, model: Model, choices: Choices) -> Variant:
    wanted = {"effort": choices.effort, "mode": choices.model_mode, "service_tier": choices.service_tier}
    named = [each for each in model.variants if choices.model in (each.id, model.id)]
    fitting = [each for each in named if all(value in (None, getattr(each, trait)) for trait, value in wanted.items())]
    if not fitting:
        raise _refusal(
            subject, "variant", " ".join(filter(None, wanted.values())), [each.id for each in model.variants]
        )
    # The plainest: with the fewest traits that nobody asked for, and of medium effort if it must have one.
    return min(
        fitting, key=lambda each: (bool(each.service_tier), bool(each.mode), bool(each.effort), each.effort != "medium")
    )


def _require(subject: str, trait: str, value: str | None, valid: Collection[str]) -> None:
    if value is not None and value not in valid:
        raise _refusal(subject, trait, value, list(valid))


def _refusal(subject: str, trait: str, value: str, valid: list[str]) -> Invalid:
    named = ", ".join([*valid[:MAX_NAMED_CHOICES], *["…"] * (len(valid) > MAX_NAMED_CHOICES)]) or "none"
    return Invalid(f"{subject} has no {trait} '{value}'. Valid choices: {named}.", code="bad_choice")
