"""What every reader yields."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise
from typing import Any

_HAVE_ROWS = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".sav", ".dta", "]")  # "]" ends the name of a sheet


def place(file: str, line: int | None) -> str:
    return f"{file}, {'row' if file.lower().endswith(_HAVE_ROWS) else 'line'} {line}" if line else file


@dataclass(frozen=True)
class Problem:
    file: str
    line: int | None
    message: str
    notice: bool = False  # nothing was rejected
    question: bool = False  # the mapping can settle it, for all the rows that raise it

    def __str__(self) -> str:
        return f"{place(self.file, self.line)}: {self.message}" if self.file else self.message


@dataclass(frozen=True)
class Turn:
    """One turn of a transcript. The participant's own are, in order, the lines of the sample's text."""

    speaker: str  # a code or a role, never a name
    own: bool
    start: float | None = None  # seconds into the recording
    end: float | None = None
    # Counts from the transcript's markup: fillers, repetitions, revisions, pauses. None if the format has no markup.
    marks: dict[str, int] | None = None
    word_times: list[tuple[float, float]] | None = None  # when each of its spoken words starts and ends
    # What a transcriber coded, such as morphemes and errors. It is not redacted, so it never leaves the study.
    coding: dict[str, Any] | None = None


def hides_another_voice(turns: Sequence[Turn]) -> bool:
    """Whether someone else speaks, and the times cannot keep their voice apart from the participant's."""
    if all(turn.own or turn.start is not None for turn in turns):
        return False
    timed = any(turn.own and turn.start is not None for turn in turns)
    # A turn without an end lasts until the next that has a start, which may take in the other's turn between them.
    open_ended = False
    for turn, following in pairwise(turns):
        if turn.start is not None:
            open_ended = turn.own and turn.end is None
        if open_ended and not following.own and following.start is None:
            return True
    return not timed


@dataclass(slots=True)
class Record:
    """One sample, with what its file says about the participant. Without text or audio, it only describes them."""

    file: str
    line: int | None
    participant: str = ""
    text: str = ""
    audio: str = ""  # the name of another of the import's files
    transcript: str = ""  # the file that a row of a participants table names, as typed
    turns: list[Turn] = field(default_factory=list)
    group: str = ""
    site: str = ""
    gender: str = ""
    age: float | None = None
    birth: datetime | None = None  # becomes an age, and is never stored
    family: str = ""
    split: str = ""
    visit: str = ""
    story: str = ""
    date: datetime | None = None
    order: int | None = None
    language: str = ""
    transcriber: str = ""
    interviewer: str = ""  # a code, never a name
    audio_fault: str = ""  # why the recording cannot be measured
    stated_languages: tuple[str, ...] = ()  # as a header has them
    names: list[str] = field(default_factory=list)  # identifiers that the file gives, to be redacted
    covariates: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    @property
    def is_sample(self) -> bool:
        return bool(self.text or self.audio)

    def problem(self, message: str, *, notice: bool = False) -> Problem:
        return Problem(self.file, self.line, message, notice)


Item = Record | Problem

# Why a recording cannot be measured. The keys are stored.
RECORDING_FAULTS = {
    "unreadable": "Cannot be decoded",
    "truncated": "Cut short",
    "silent": "Silent",
    "short": "Too short",
    "long": "Too long",
    "shared": "Another voice, without times",
}


class Unreadable(Exception):
    """A value or a file cannot be read. The message gives the cause and the remedy."""

    def __init__(self, message: str, line: int | None = None, *, question: bool = False) -> None:
        super().__init__(message)
        self.line, self.question = line, question

    def problem(self, file: str, line: int | None = None) -> Problem:
        return Problem(file, self.line or line, str(self), question=self.question)


def guarded(file: str, items: Iterator[Item]) -> Iterator[Item]:
    """A fault ends this file's items with a problem, and costs no other file."""
    try:
        yield from items
    except Unreadable as error:
        yield error.problem(file)
    except RecursionError:
        yield Problem(file, None, "its parts are nested too deeply. Export it again.")


def quoted(value: str) -> str:
    """A value as a message shows it: short, since a shifted column can put a whole text anywhere."""
    shown = value[:40].encode(errors="replace").decode()
    return f'"{" ".join(shown.split())}{("…" if len(value) > 40 else "")}"'
