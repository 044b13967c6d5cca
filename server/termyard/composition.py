"""Decides which modules and transports make up the product, from the profile, the plug-ins and the settings."""

import pkgutil
from collections.abc import Iterable, Mapping
from dataclasses import replace

from pydantic import PydanticUserError

from termyard.agents.registry import load_backends
from termyard.core.module import Module, Operation, Route, message_type
from termyard.core.product import HelloBase, Product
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
    warnings = _unknown_names("[modules] disabled", disabled, [entry.name for entry in entries])
    off = _with_dependants(disabled | (set() if settings.machines else {"machines"}), profile.modules)
    loaded = load_entry_points((entry for entry in entries if entry.name.casefold() not in off), Module)
    plugins = frozenset(loaded.parts.keys() - profile.modules.keys())
    modules, left_out = _without_collisions(loaded.parts, plugins)

    switches = {name.casefold(): switch.enabled for name, switch in settings.transports.items()}
    warnings += _unknown_names("[transports]", switches, list(STANDARD.transports))
    off = _with_dependants({name for name, is_on in switches.items() if not is_on}, profile.transports)
    transports = {name: part.reference for name, part in profile.transports.items() if name not in off}
    return Product(modules, transports, plugins, (*warnings, *load_backends().faults, *loaded.faults, *left_out))


def standard_product() -> Product:
    """Return the product as it ships, whatever is installed or configured. The manual describes this one."""
    modules = {name: pkgutil.resolve_name(part.reference) for name, part in STANDARD.modules.items()}
    return Product(modules, {name: part.reference for name, part in STANDARD.transports.items()})


def _unknown_names(where: str, names: Iterable[str], known: list[str]) -> list[str]:
    """These are only warnings, because a name may be that of a plug-in that has been uninstalled."""
    unknown = sorted(set(names) - {name.casefold() for name in known})
    return [f"{where} names {name!r}, which matches nothing. There are: {', '.join(known)}." for name in unknown]


def _with_dependants(off: set[str], parts: Mapping[str, Part]) -> set[str]:
    for name, part in parts.items():
        if off.intersection(part.needs):
            off = off | {name}
    return off


def _without_collisions(modules: Mapping[str, Module], plugins: frozenset[str]) -> tuple[dict[str, Module], list[str]]:
    """The first module to claim a name or a route keeps it."""
    accepted: dict[str, Module] = {}
    taken = {"the message 'hello'", *(f"the list {name!r}" for name in HelloBase.model_fields)}
    warnings = []
    for name, module in modules.items():
        if why := _unusable(module, taken, accepted) if name in plugins else None:
            warnings.append(f"The module {name!r} is left out: {why}.")
            continue
        taken |= _claimed_names(module)
        accepted[name] = replace(module, operations=[])
        for operation in module.operations:
            if why := _collision(operation, accepted) or (_schema_error(operation) if name in plugins else None):
                warnings.append(f"The operation {operation.id!r} of the module {name!r} is left out: {why}.")
            else:
                accepted[name].operations.append(operation)
    return accepted, warnings


def _unusable(module: Module, taken: set[str], accepted: Mapping[str, Module]) -> str | None:
    """Return why a plug-in's whole module must be left out, if it must."""
    try:
        reasons = [f"{each} is taken" for each in sorted(_claimed_names(module) & taken)]
        for model in (*module.messages, *module.socket_handlers):
            model.model_json_schema()
    except (ValueError, PydanticUserError) as error:
        return str(error)
    return next(filter(None, (*reasons, *(_collision(each, accepted) for each in module.routes))), None)


def _claimed_names(module: Module) -> set[str]:
    return {
        *(f"the list {part.name!r}" for part in module.hello_parts),
        *(f"the message {message_type(kind)!r}" for kind in module.messages),
        *(f"the tab's message {message_type(kind)!r}" for kind in module.socket_handlers),
        *(f"the node kind {kind.name!r}" for kind in module.node_kinds),
        *(f"the row type {row.__module__}.{row.__qualname__}" for row in module.tables.values()),
    }


def _collision(route: Route, modules: Mapping[str, Module]) -> str | None:
    for name, module in modules.items():
        for other in (*module.operations, *module.routes):
            label = f"{other.id if isinstance(other, Operation) else other.path!r} of {name!r}"
            if isinstance(route, Operation) and isinstance(other, Operation) and other.tool_name == route.tool_name:
                return f"its id collides with {label}"
            if other.method == route.method and _overlap(other.path.split("/"), route.path.split("/")):
                return f"its route collides with {label}"
    return None


def _schema_error(operation: Operation) -> str | None:
    """One model without a schema would break the OpenAPI document, which `ctl` needs for every call."""
    try:
        operation.input.model_json_schema()
        if operation.output:
            operation.output.model_json_schema(mode="serialization")
    except PydanticUserError as error:
        return f"its input or output has no JSON schema: {error.message}"
    return None


def _overlap(one: list[str], other: list[str]) -> bool:
    """Return whether some path would match both routes."""
    return len(one) == len(other) and all(a == b or "{" in a + b for a, b in zip(one, other, strict=True))
