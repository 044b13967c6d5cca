"""Masks the secrets in an agent's config, so that clients never see them. A client sends a mask back to keep one."""

from typing import TypeVar

from termyard.model.base import Json
from termyard.model.config import AgentOptions
from termyard.model.errors import Invalid
from termyard.model.redaction import MASK, redact_arguments

Options = TypeVar("Options", bound=AgentOptions)


def masked(options: Options) -> Options:
    """Mask the arguments that look secret, and all variables, because a name doesn't show which are secret."""
    hidden = {"env": dict.fromkeys(options.env, MASK), "args": redact_arguments(options.args, options.env)}
    return options.model_copy(update=hidden)


def unmasked(values: Json, stored: Json) -> Json:
    """Replace the masks in `values` with the secrets from the `stored` entry."""
    env, args = dict(stored.get("env", {})), list(stored.get("args", []))
    restored = {
        "env": {name: _variable(name, value, env) for name, value in values.get("env", {}).items()},
        "args": _arguments(values.get("args", []), args, redact_arguments(args, env)),
    }
    return {key: restored.get(key, value) for key, value in values.items()}


def _variable(name: str, value: str, stored: dict[str, str]) -> str:
    if value == MASK and name not in stored:
        raise Invalid(f"There is no saved value of the variable `{name}` to keep. Give its value.")
    return stored[name] if value == MASK else value


def _arguments(given: list[str], stored: list[str], shown: list[str]) -> list[str]:
    """Restore masked arguments. Masks look alike, so a bare one is identified by the argument before it."""

    def key(arguments: list[str], index: int) -> tuple[str, str]:
        is_bare = arguments[index] == MASK and index > 0
        return arguments[index - 1] if is_bare else "", arguments[index]

    hidden: dict[tuple[str, str], list[str]] = {}
    for index, argument in enumerate(stored):
        if shown[index] != argument:
            hidden.setdefault(key(shown, index), []).append(argument)
    keys = [key(given, index) for index in range(len(given))]
    # An entry that is saved under a new id has masks, but no stored secrets to restore.
    remasked = redact_arguments([argument.replace(MASK, "sk-any-secret") for argument in given], {})
    restored = []
    for number, (each, argument) in enumerate(zip(keys, given, strict=True), 1):
        if each in hidden and keys.count(each) == len(hidden[each]):
            restored.append(hidden[each][keys[: number - 1].count(each)])
        elif MASK in argument and argument not in stored and (hidden or remasked[number - 1] == argument):
            raise Invalid(f"Argument {number} has {MASK} in place of a secret. To change it, type it in full.")
        else:
            restored.append(argument)
    return restored
