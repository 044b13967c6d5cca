"""Exceptions whose messages are shown to the user."""

from pydantic import ValidationError
from pydantic_core import ErrorDetails


class Problem(Exception):
    """A request that was refused. `code` is for programs, and `status` is its HTTP status."""

    status = 500
    code = "internal"

    def __init__(self, message: str, *, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code or self.code


class Unauthorized(Problem):
    status, code = 401, "unauthorized"


class Forbidden(Problem):
    status, code = 403, "forbidden"


class NotFound(Problem):
    status, code = 404, "not_found"


class Conflict(Problem):
    status, code = 409, "conflict"


class Stale(Problem):
    status, code = 412, "stale"


class TooLarge(Problem):
    status, code = 413, "too_large"


class Invalid(Problem):
    status, code = 422, "invalid"


class Unavailable(Problem):
    status, code = 503, "unavailable"


class BadUsage(Problem):
    """A flag, a variable or the config file is wrong. The command exits with 2."""

    status, code = 422, "bad_config"


# What is wrong with a field, by the type of Pydantic's error. The values in braces are from the error's context.
FAULTS = {
    "missing": "is missing",
    "extra_forbidden": "is not a known name: check its spelling",
    "string_too_long": "is too long: use at most {max_length:,} characters",
    "string_too_short": "is too short: use at least {min_length:,} characters",
    "string_pattern_mismatch": "has a character that is not allowed there: check for spaces and punctuation",
    "string_unicode": "has a broken character: type it again",
    "too_long": "has too many entries: give at most {max_length:,}",
    "too_short": "has too few entries: give at least {min_length:,}",
    "greater_than": "must be more than {gt}",
    "greater_than_equal": "must be {ge} or more",
    "less_than": "must be less than {lt}",
    "less_than_equal": "must be {le} or less",
    "finite_number": "must be a number",
    "enum": "must be {expected}",
    "literal_error": "must be {expected}",
    "union_tag_invalid": "must have one of {expected_tags} as its {discriminator}",
    "union_tag_not_found": "needs a {discriminator}",
    "json_invalid": "is not valid JSON",
}
# What a field must be, by the first word of the error's type, as in `int_parsing`.
KINDS = {
    "string": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "url": "a whole http:// or https:// address",
    "ip": "an IP address or a network",
    "datetime": "a date and time",
    **dict.fromkeys(("list", "tuple", "set"), "a list"),
    **dict.fromkeys(("dict", "model"), "a table of names and values"),
}
# What the page calls the fields whose names are no words.
FIELD_WORDS = {"cwd": "folder", "args": "argument", "env": "variable", "url": "URL", "set_up": "set-up command"}
MAX_FAULTS = 5


def describe_errors(error: ValidationError) -> str:
    """Name each invalid field and what is wrong with it. Values are left out, since they may be secrets."""
    return "; ".join(_describe(fault, _path(fault)) for fault in error.errors()[:MAX_FAULTS])


def explain_errors(error: ValidationError) -> str:
    """The same as whole sentences, in which a field that a person types has the name that the page gives it."""
    clauses = (_describe(fault, _words(fault) or _path(fault)) for fault in error.errors()[:MAX_FAULTS])
    return " ".join(dict.fromkeys(f"{each[:1].upper()}{each[1:].rstrip('.')}." for each in clauses))


def _path(fault: ErrorDetails) -> str:
    return f"`{'.'.join(str(part) for part in fault['loc'] if part != '[key]')}`" if fault["loc"] else ""


def _words(fault: ErrorDetails) -> str | None:
    """Name a field whose text is wrong. Other faults come from programs, whose authors need the exact path."""
    names = [part for part in fault["loc"] if isinstance(part, str)]
    if not (names and isinstance(fault["input"], str) and fault["type"].startswith(("string_", "value_error"))):
        return None
    if "env" in names[:-1]:
        return f"the variable `{names[names.index('env') + 1]}`"
    return f"the {FIELD_WORDS.get(names[-1], names[-1].replace('_', ' '))}"


def _describe(fault: ErrorDetails, field: str) -> str:
    kind, context = fault["type"], fault.get("ctx", {})
    if kind == "value_error":  # Our own validators' words either continue the field's name, or stand alone.
        words = fault["msg"].removeprefix("Value error, ")
        return f"{field}{' ' if words.startswith('must ') else ': '}{words}" if field else words
    if kind in ("string_too_short", "string_pattern_mismatch") and not str(fault["input"]).strip():
        words = "can't be empty"
    elif kind in FAULTS:
        words = FAULTS[kind].format_map(context)
    else:
        words = f"must be {KINDS[first]}" if (first := kind.partition("_")[0]) in KINDS else "is not valid"
    return f"{field or 'the input'} {words}"
