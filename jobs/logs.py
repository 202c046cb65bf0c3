import json
import logging
import traceback
from datetime import UTC, datetime
from typing import Any


class PrivateFormatter(logging.Formatter):
    """One JSON object a line. An exception gives its type and where it arose, but not its message, which may quote
    a participant; a request gives its route, but not its path, which may hold a sign-in link."""

    def format(self, record: logging.LogRecord) -> str:
        request = getattr(record, "request", None)
        route = getattr(getattr(request, "resolver_match", None), "route", "no route")
        entry: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="seconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": f"Request failed: {route}" if request else record.getMessage(),
        }
        error = record.exc_info[1] if record.exc_info else None
        while error is not None:
            frames = [
                f"{frame.filename}:{frame.lineno} {frame.name}" for frame in traceback.extract_tb(error.__traceback__)
            ]
            entry.setdefault("errors", []).append({"type": type(error).__name__, "frames": frames})
            error = error.__cause__
        return json.dumps(entry)
