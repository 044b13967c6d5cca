"""The registry of agents: the built-in ones, those of plug-ins, and those of the config file."""

import pkgutil
import re
from collections.abc import Iterator
from functools import cache

from termyard.agents import backends
from termyard.agents.backend import GENERIC_BACKEND, Backend
from termyard.agents.definition import Definition
from termyard.model.config import AgentOptions, AgentsConfig, CustomAgent
from termyard.model.entry_points import Loaded, find_entry_points, load_entry_points
from termyard.model.errors import BadUsage, Invalid

# An id goes into paths, URLs and command lines.
VALID_ID = re.compile(r"\w[\w.-]{0,63}")


@cache
def load_backends() -> Loaded[Backend]:
    built_in = {name: f"{backends.__name__}.{name}:BACKEND" for _, name, _ in pkgutil.iter_modules(backends.__path__)}
    loaded = load_entry_points(find_entry_points("termyard.backends", built_in), Backend)
    accepted: list[Backend] = []
    for backend in loaded.parts.values():
        if fault := _fault_of(backend, accepted):
            loaded.faults.append(f"The backend {backend.id!r} is left out: {fault}.")
        else:
            accepted.append(backend)
    accepted.sort(key=lambda each: (each.is_shell, not each.is_verified))
    return Loaded({backend.id: backend for backend in accepted}, loaded.faults)


def _fault_of(backend: Backend, earlier: list[Backend]) -> str | None:
    taken = {GENERIC_BACKEND.id, *(name for each in earlier for name in (each.id, *each.aliases))}
    for name in (backend.id, *backend.aliases):
        if name in taken:
            return f"the name {name!r} is taken"
        if not VALID_ID.fullmatch(name) or name != name.casefold():
            return f"{name!r} is not a name of lower-case letters, digits, `_`, `.` and `-`"
    return None


def known_backends() -> dict[str, Backend]:
    return load_backends().parts


def find_backend(name: str) -> Backend | None:
    wanted = name.strip().casefold()
    return next((each for each in known_backends().values() if wanted in (each.id, *each.aliases)), None)


class Registry:
    def __init__(self, config: AgentsConfig) -> None:
        self.load(config)

    def load(self, config: AgentsConfig) -> None:
        """Replace the definitions, or raise and change nothing."""
        self._definitions = {definition.id: definition for definition in define_agents(config)}
        self.config = config

    def __iter__(self) -> Iterator[Definition]:
        return (definition for definition in list(self._definitions.values()) if definition.options.enabled)

    def find(self, name: str) -> Definition | None:
        """Find an agent by id or alias, in any case. Disabled ones count, since their sessions may still run."""
        wanted = backend.id if (backend := find_backend(name)) else name.strip().casefold()
        return next((each for each in self._definitions.values() if each.id.casefold() == wanted), None)

    def get(self, name: str) -> Definition:
        definition = self.find(name)
        if definition and definition.options.enabled:
            return definition
        fault = f"The agent {name!r} is disabled in {self.config.path}" if definition else f"There is no agent {name!r}"
        raise Invalid(f"{fault}. Choose one of: {', '.join(each.id for each in self)}.", code="unknown_agent")


def define_agents(config: AgentsConfig) -> list[Definition]:
    defaults = dict.fromkeys(known_backends(), AgentOptions())
    for name, options in config.defaults.items():
        where = f"{config.path}: [defaults.{name}]"
        backend = _require_backend(name, f"{where}: there is no built-in agent {name!r}")
        _check_mode(where, backend, options)
        if defaults[backend.id].model_fields_set:
            raise BadUsage(f"{where}: another table already adjusts {backend.id}.")
        defaults[backend.id] = options
    definitions = [_define(id, known_backends()[id], options, is_custom=False) for id, options in defaults.items()]
    for id, custom in config.agents.items():
        definitions.append(_define_custom(f"{config.path}: [agents.{id}]", id, custom, definitions))
    return definitions


def _define(id: str, backend: Backend, options: AgentOptions, *, is_custom: bool) -> Definition:
    return Definition(id, backend, tuple(filter(None, map(find_backend, backend.alternatives))), options, is_custom)


def _define_custom(where: str, id: str, custom: CustomAgent, earlier: list[Definition]) -> Definition:
    if not id.strip():
        raise BadUsage(f"{where}: an agent's name must not be empty.")
    if not VALID_ID.fullmatch(id):
        raise BadUsage(f"{where}: a name is a letter or a digit, then up to 63 more of those, `_`, `.` or `-`.")
    if taken := find_backend(id):
        raise BadUsage(
            f"{where}: {id!r} is the name of a built-in agent. Adjust that one under [defaults.{taken.id}], or choose "
            f"a name that is not among: {', '.join(known_backends())}."
        )
    if twin := next((each.id for each in earlier if each.id.casefold() == id.casefold()), None):
        raise BadUsage(f"{where}: the name differs from {twin!r} only in letter case.")
    backend = GENERIC_BACKEND
    if custom.base is not None:
        backend = _require_backend(custom.base, f"{where}: unknown base {custom.base!r}")
    _check_mode(where, backend, custom)
    return _define(id, backend, custom, is_custom=True)


def _require_backend(name: str, fault: str) -> Backend:
    if backend := find_backend(name):
        return backend
    raise BadUsage(f"{fault}. Valid choices: {', '.join(known_backends())}.")


def _check_mode(where: str, backend: Backend, options: AgentOptions) -> None:
    if options.permission_mode and options.permission_mode not in backend.permission_args:
        none = "none without a `base`" if backend is GENERIC_BACKEND else "none"
        valid = ", ".join(backend.permission_args) or none
        raise BadUsage(f"{where}: permission_mode '{options.permission_mode}' is not supported. Valid modes: {valid}.")
