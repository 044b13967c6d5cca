"""The agents that can be launched."""

import importlib
import pkgutil
from collections.abc import Iterator

from termyard.agents import backends
from termyard.agents.backend import Backend
from termyard.model.errors import Invalid


class Registry:
    def __init__(self) -> None:
        modules = pkgutil.iter_modules(backends.__path__, f"{backends.__name__}.")
        found: list[Backend] = [importlib.import_module(module.name).BACKEND for module in modules]
        self._backends = {backend.id: backend for backend in found}

    def __iter__(self) -> Iterator[Backend]:
        return iter(self._backends.values())

    def find(self, id: str) -> Backend | None:
        return self._backends.get(id)

    def get(self, id: str) -> Backend:
        if backend := self.find(id):
            return backend
        raise Invalid(f"There is no agent {id!r}. Choose one of: {', '.join(self._backends)}.", code="unknown_agent")
