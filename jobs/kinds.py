from dataclasses import dataclass
from enum import IntEnum


class Queue(IntEnum):
    """A free worker takes short jobs first."""

    SHORT = 0
    LONG = 1


@dataclass(frozen=True)
class Kind:
    """Functions are named by path, so that asking for a job does not load the libraries that do it."""

    title: str
    queue: Queue
    run: str  # (Attempt) -> Next | None; it may run more than once, so it must pick up where it stopped
    undo: str = ""  # (Job) -> None; removes what a failed or cancelled job left
