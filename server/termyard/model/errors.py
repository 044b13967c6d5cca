"""Exceptions whose messages are shown to the user."""

from pydantic import ValidationError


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


def describe_errors(error: ValidationError) -> str:
    """Name each invalid field and its error. Values are left out, since they may be secrets."""
    faults = []
    for fault in error.errors()[:5]:
        message = fault["msg"].removeprefix("Value error, ")
        faults.append(f"{'.'.join(map(str, fault['loc']))}: {message}" if fault["loc"] else message)
    return "; ".join(faults)
