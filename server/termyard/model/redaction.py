"""Masks secrets in text, arguments and environments."""

import itertools
import re
from collections.abc import Mapping, Sequence

MASK = "***"
SECRET_NAME = re.compile(r"key|token|secret|passw|credential|auth|cookie|header|_pat$|_pw$|_pass$|dsn", re.IGNORECASE)
# A shorter value, such as "1", would mask half of any text.
MIN_SECRET_LENGTH = 6
SECRET_SHAPES = re.compile(
    r"\b(?:sk-|xai-|gh[pousr]_|github_pat_|glpat-|AIza|eyJ)[\w.-]{8,}"
    r"|(?<=[Bb]earer )\S+"
    r"|(?<=://)[^/\s@]+(?=@)"
)
NAMED_VALUE = re.compile(r"""(?i)((?:key|token|secret|password)["']?\s*[=:]\s*["']?)[^\s"'&,]+""")


def redact(text: str, env: Mapping[str, str], min_length: int = MIN_SECRET_LENGTH) -> str:
    """Mask the values of secret variables, and whatever looks like a credential."""
    values = [value for name, value in env.items() if SECRET_NAME.search(name) and len(value) >= min_length]
    for value in sorted(values, key=len, reverse=True):
        text = text.replace(value, MASK)
    return NAMED_VALUE.sub(rf"\1{MASK}", SECRET_SHAPES.sub(MASK, text))


def as_secrets(variables: Mapping[str, str]) -> dict[str, str]:
    """Rename variables so that `redact` masks them all. Any value in the config file may be a secret."""
    return {f"secret {name}": value for name, value in variables.items()}


def redact_variables(shown: Mapping[str, str], env: Mapping[str, str]) -> dict[str, str]:
    return {name: MASK if SECRET_NAME.search(name) else redact(value, env) for name, value in shown.items()}


def secret_arguments(argv: Sequence[str]) -> dict[str, str]:
    """Return the values of flags such as `--api-key`, keyed by flag and position, since flags can repeat."""
    pairs = [*itertools.pairwise(argv), *(argument.partition("=")[::2] for argument in argv)]
    named = ((flag, value) for flag, value in pairs if re.fullmatch(r"--[\w-]+", flag) and SECRET_NAME.search(flag))
    return {f"{flag} {place}": value for place, (flag, value) in enumerate(named) if value and value[0] != "-"}


def redact_arguments(argv: Sequence[str], env: Mapping[str, str]) -> list[str]:
    secrets = secret_arguments(argv)
    return [MASK if argument in secrets.values() else redact(argument, {**env, **secrets}) for argument in argv]
