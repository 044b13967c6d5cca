"""The models that a CLI offers, and their traits: effort, mode, service tier and context window."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator, Field

from termyard.model.base import Output
from termyard.model.choices import Mode, Name

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
TRAIT_SUFFIXES = {"thinking": "mode", "fast": "service_tier"} | dict.fromkeys(EFFORTS, "effort")
VERSION = re.compile(r"(?<![\da-z])[a-z]?(\d{1,2}(?:[.-]\d{1,2})*)(?![\da-z])")

Names = Annotated[list[Name], Field(max_length=32)]


class Variant(Output):
    """An id that stands for a model with some traits."""

    id: Name
    effort: Name | None = None
    mode: Name | None = None
    service_tier: Name | None = None


class Model(Output):
    id: Name
    label: Annotated[str, AfterValidator(lambda label: label[:200])]
    aliases: Names = []
    is_default: bool = False
    legacy: bool = False
    efforts: Names = []
    modes: Names = []
    service_tiers: Names = []
    context_windows: Names = []
    context_tokens: int | None = None
    refused_permission_modes: list[Mode] = []
    variants: list[Variant] = Field(default=[], max_length=100)


def group_variants(rows: Iterable[tuple[str, str]]) -> list[Model]:
    """Group ids such as `m-high` and `m-high-fast` into one model `m` with traits."""
    groups: dict[str, list[tuple[Variant, str]]] = defaultdict(list)
    for id, label in rows:
        stem, variant = _split_suffixes(id)
        groups[stem].append((variant, label))
    return [_merge_variants(stem, group) for stem, group in groups.items()]


def mark_legacy(models: list[Model]) -> list[Model]:
    """Mark models whose family has a higher version, such as `x-2.5-pro` beside `x-3-pro`."""
    ranks = {model.id: _family_and_version(model.id) for model in models}
    newest = dict(sorted(ranks.values()))

    def is_superseded(model: Model) -> bool:
        family, version = ranks[model.id]
        return not model.is_default and () < version < newest[family]

    return [model.replace(legacy=model.legacy or is_superseded(model)) for model in models]


def _split_suffixes(id: str) -> tuple[str, Variant]:
    stem, traits = id, dict[str, str]()
    while True:
        rest, _, ending = stem.rpartition("-")
        if not rest or ending not in TRAIT_SUFFIXES or TRAIT_SUFFIXES[ending] in traits:
            return stem, Variant(id=id, **traits)
        stem, traits[TRAIT_SUFFIXES[ending]] = rest, ending


def _merge_variants(stem: str, group: list[tuple[Variant, str]]) -> Model:
    if len(group) == 1:  # With no alternative, the suffix is part of its name.
        return Model(id=group[0][0].id, label=group[0][1])
    variants = [variant for variant, _ in group]
    label = min((label for _, label in group), key=len)
    return Model(
        id=stem,
        label=re.sub(rf"(?i)(?:[\s-]+\(?(?:extra high|{'|'.join(TRAIT_SUFFIXES)})\)?)+$", "", label),
        efforts=[effort for effort in EFFORTS if any(variant.effort == effort for variant in variants)],
        modes=sorted({variant.mode for variant in variants if variant.mode}),
        service_tiers=sorted({variant.service_tier for variant in variants if variant.service_tier}),
        variants=variants,
    )


def _family_and_version(id: str) -> tuple[str, tuple[int, ...]]:
    name = id.lower().removesuffix("-preview")
    if not (version := VERSION.search(name)):
        return name, ()
    return name[: version.start(1)] + name[version.end(1) :], tuple(map(int, re.split(r"[.-]", version[1])))
