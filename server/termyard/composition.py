"""Settles which parts of a profile, and of the installed plug-ins, make up the product. It starts none of them."""

import pkgutil
from collections.abc import Iterable, Mapping
from dataclasses import replace

from pydantic import PydanticUserError

from termyard.agents.registry import load_backends
from termyard.features.core.module import Module, Operation
from termyard.features.core.product import Product
from termyard.model.entry_points import find_entry_points, load_entry_points
from termyard.model.errors import BadUsage
from termyard.model.settings import Settings
from termyard.profile import HEADLESS, STANDARD, Part, Profile


def profile_for(settings: Settings) -> Profile:
    return HEADLESS if settings.headless or settings.no_port else STANDARD


def compose(profile: Profile, settings: Settings) -> Product:
    entries = find_entry_points("termyard.modules", {name: part.reference for name, part in profile.modules.items()})
    disabled = {name.strip().casefold() for name in settings.modules.disabled}
    if core := [name for name, part in profile.modules.items() if part.is_core and name in disabled]:
        optional = ", ".join(name for name, part in profile.modules.items() if not part.is_core)
        raise BadUsage(f"{settings.config}: [modules]: {core[0]!r} is a core module. These can be off: {optional}.")
    faults = _unmatched("[modules] disabled", disabled, [entry.name for entry in entries])
    off = _with_dependants(disabled | (set() if settings.machines else {"machines"}), profile.modules)
    loaded = load_entry_points((entry for entry in entries if entry.name.casefold() not in off), Module)
    modules, left_out = _without_faulty_operations(loaded.parts, profile)

    switches = {name.casefold(): switch.enabled for name, switch in settings.transports.items()}
    faults += _unmatched("[transports]", switches, list(STANDARD.transports))
    off = _with_dependants({name for name, is_on in switches.items() if not is_on}, profile.transports)
    transports = {name: part.reference for name, part in profile.transports.items() if name not in off}
    return Product(modules, transports, (*faults, *load_backends().faults, *loaded.faults, *left_out))


def standard_product() -> Product:
    """As it ships, whatever is installed or configured here. The manual and the page's types describe this one."""
    modules = {name: pkgutil.resolve_name(part.reference) for name, part in STANDARD.modules.items()}
    return Product(modules, {name: part.reference for name, part in STANDARD.transports.items()})


def _unmatched(where: str, names: Iterable[str], known: list[str]) -> list[str]:
    """Only reported, since the name may be that of a plug-in that has been uninstalled."""
    strangers = sorted(set(names) - {name.casefold() for name in known})
    return [f"{where} names {name!r}, which matches nothing. There are: {', '.join(known)}." for name in strangers]


def _with_dependants(off: set[str], parts: Mapping[str, Part]) -> set[str]:
    for name, part in parts.items():
        if off.intersection(part.needs):
            off = off | {name}
    return off


def _without_faulty_operations(modules: Mapping[str, Module], profile: Profile) -> tuple[dict[str, Module], list[str]]:
    """The first to claim an id or a route keeps it."""
    accepted: dict[str, Module] = {}
    faults = []
    for name, module in modules.items():
        accepted[name] = replace(module, operations=[])
        for operation in module.operations:
            if why := _collision(operation, accepted) or (name not in profile.modules and _schema_fault(operation)):
                faults.append(f"The operation {operation.id!r} of the module {name!r} is left out: {why}.")
            else:
                accepted[name].operations.append(operation)
    return accepted, faults


def _collision(operation: Operation, modules: Mapping[str, Module]) -> str | None:
    for name, module in modules.items():
        for other in module.operations:
            if other.tool_name == operation.tool_name:
                return f"its id collides with {other.id!r} of {name!r}"
            if other.method == operation.method and _overlap(other.path.split("/"), operation.path.split("/")):
                return f"its route collides with {other.id!r} of {name!r}"
    return None


def _schema_fault(operation: Operation) -> str | None:
    """One model without a schema would break the OpenAPI document, which `ctl` needs for every call."""
    try:
        operation.input.model_json_schema()
        if operation.output:
            operation.output.model_json_schema(mode="serialization")
    except PydanticUserError as error:
        return f"its input or output has no JSON schema: {error.message}"
    return None


def _overlap(one: list[str], other: list[str]) -> bool:
    """Whether some path would match both."""
    return len(one) == len(other) and all(a == b or "{" in a + b for a, b in zip(one, other, strict=True))
