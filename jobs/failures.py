"""Put a failure of the disk or the database into words. An error's own message may quote a participant."""

import errno
import logging
import shutil
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection

from loquela.errors import UserError

T = TypeVar("T")
DATABASE_ERRORS = (OperationalError, InterfaceError)
LEAST_ROOM = 1_000_000  # bytes
PATIENCE_SECONDS = 300
UNREACHABLE = "The database cannot be reached."
_POSTGRESQL_DISK_FULL = "53100"
logger = logging.getLogger(__name__)


def explain(error: Exception) -> str:
    """For an `OSError`, or one of the `DATABASE_ERRORS`."""
    if disk := disk_fault(error):
        return disk
    if isinstance(error, OSError):
        return f"A file could not be read or written: {error.strerror or type(error).__name__}."
    if _sqlite_code(error) == sqlite3.SQLITE_BUSY:
        return "The database stayed locked by another process."
    return UNREACHABLE


def disk_fault(error: BaseException) -> str:
    """What to say if a disk caused this error, and otherwise nothing."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return no_room() or _full(str(Path(error.filename).parent) if error.filename else "temporary files")
    if getattr(error.__cause__, "sqlstate", None) == _POSTGRESQL_DISK_FULL:
        return _full("the PostgreSQL database")
    code = _sqlite_code(error)
    if code == sqlite3.SQLITE_FULL:
        return no_room() or _full(f"{_database_folder()} or temporary files")
    if code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
        return no_room() or f"The disk that holds {_database_folder()} cannot be written. Check its room and rights."
    return ""


def require_room() -> None:
    """A worker cannot record in a full SQLite database that it is full, so whoever waits has to look."""
    if connection.vendor == "sqlite" and (message := no_room()):
        raise UserError(message)


def once_reachable(action: Callable[[], T]) -> T:
    """Repeat the action until the database answers, as after a restart. Waiting does not help a full disk."""
    deadline = None
    while True:
        try:
            return action()
        except DATABASE_ERRORS as error:
            connection.close()
            if deadline is None and not disk_fault(error):
                deadline = time.monotonic() + PATIENCE_SECONDS
                logger.warning("%s Waiting for it to return.", explain(error))
            if disk_fault(error) or time.monotonic() > (deadline or 0):
                raise
            time.sleep(0.5)


def no_room() -> str:
    """What to say if one of this machine's disks is full, and otherwise nothing."""
    for folder in (_database_folder(), settings.HOME):
        if shutil.disk_usage(folder).free < LEAST_ROOM:
            return _full(str(folder))
    return ""


def _full(content: str) -> str:
    return f"The disk that holds {content} is full. Free some space, and try again. What was stored before is safe."


def _database_folder() -> Path:
    return Path(connection.settings_dict["NAME"]).parent if connection.vendor == "sqlite" else settings.HOME


def _sqlite_code(error: BaseException) -> int:
    """The primary code, which is the low byte of the extended one."""
    return getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF
