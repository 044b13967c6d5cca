"""Loads built-in parts and plug-ins alike from entry points."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint, entry_points
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass
class Loaded(Generic[T]):
    parts: dict[str, T] = field(default_factory=dict)
    # Why each skipped entry failed to load.
    faults: list[str] = field(default_factory=list)


def find_entry_points(group: str, built_in: Mapping[str, str]) -> list[EntryPoint]:
    """List the built-in entries first, so that no plug-in replaces one."""
    installed = sorted(entry_points(group=group), key=lambda entry: (entry.name, entry.value))
    return [*(EntryPoint(name, value, group) for name, value in built_in.items()), *installed]


def load_entry_points(entries: Iterable[EntryPoint], kind: type[T]) -> Loaded[T]:
    """Load the entries. A broken plug-in is skipped, so that the server still starts."""
    loaded: Loaded[T] = Loaded()
    for entry in entries:
        try:
            if entry.name in loaded.parts:
                raise ValueError("that name is taken")
            if not isinstance(part := entry.load(), kind):
                raise TypeError(f"{entry.value} is not a {kind.__name__}")
            loaded.parts[entry.name] = part
        except Exception as error:
            if entry.dist is None:
                raise
            what = f"The {kind.__name__.lower()} {entry.name!r} of the package {entry.dist.name}"
            loaded.faults.append(f"{what} is left out: {type(error).__name__}: {error}.")
    return loaded
