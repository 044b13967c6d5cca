"""Explains why a file in the data folder can't be read or written, and what to do."""

import errno
import shutil
import sqlite3
from contextlib import suppress
from pathlib import Path

from termyard.model.errors import Unavailable
from termyard.store.schema import SQL_ERRORS, error_code

FILE_ERRORS = (*SQL_ERRORS, OSError)
# With less room than this, a failed write is put down to a full disk.
LOW_SPACE_BYTES = 2**20


def explain_unreadable(error: Exception, path: Path) -> tuple[str, str]:
    """Return the message and the remedy for a database that can't even be read."""
    if error_code(error) == sqlite3.SQLITE_BUSY:
        return f"The database {path} is locked by another program.", "Close that, and restart the server."
    remedy = f"Fix the owner and permissions of {path.name}* and of backups/ beside it, and restart the server."
    return f"The database {path} can't be read: {error}.", remedy


def explain(error: Exception, path: Path) -> Unavailable:
    """Say why a file in the data folder can't be written, and what to do."""
    if error_code(error) == sqlite3.SQLITE_BUSY:
        message = f"The database {path} is locked by another program. Close that."
    elif is_nearly_full(path.parent) or _is_out_of_space(error):
        message = f"The disk that holds {path.parent} is full. Free some space."
    else:
        cause, path = (error.strerror, error.filename or path) if isinstance(error, OSError) else (error, path)
        message = f"{path} can't be written: {cause}. Check its owner, its permissions and its disk."
    return Unavailable(message, code="storage")


def is_nearly_full(folder: Path) -> bool:
    with suppress(OSError):
        return shutil.disk_usage(folder).free < LOW_SPACE_BYTES
    return False


def _is_out_of_space(error: Exception) -> bool:
    return error_code(error) == sqlite3.SQLITE_FULL or getattr(error, "errno", 0) in (errno.ENOSPC, errno.EDQUOT)
