"""What a machine's things are called on the hub. Ids are random and stay, apart from its first project's."""

from typing import Any, TypeVar, cast

from pydantic import BaseModel

from termyard.features.projects import HOME, Project

Value = TypeVar("Value")


def home_on(machine: str) -> str:
    return f"{machine}:{HOME}"


def as_on_hub(value: Value, machine: str) -> Value:
    """Only the fields of models are looked at, so a user's own table with such a key is left alone."""
    if isinstance(value, list):
        return cast(Value, [as_on_hub(each, machine) for each in value])
    if not isinstance(value, BaseModel):
        return value
    changes: dict[str, Any] = {
        name: as_on_hub(each, machine) for name, each in value if isinstance(each, BaseModel | list) and each
    }
    if "machine" in type(value).model_fields:
        changes["machine"] = machine
    if getattr(value, key := "id" if isinstance(value, Project) else "project", None) == HOME:
        changes[key] = home_on(machine)
    return cast(Value, value.model_copy(update=changes))


def as_on_machine(fields: dict[str, Any], machine: str) -> dict[str, Any]:
    return fields | {key: HOME for key in ("id", "project") if fields.get(key) == home_on(machine)}
