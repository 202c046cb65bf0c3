"""What every reader yields."""

from dataclasses import dataclass, field
from datetime import datetime


@dataclass(frozen=True)
class Problem:
    file: str
    line: int | None
    message: str
    notice: bool = False  # nothing was rejected

    def __str__(self) -> str:
        place = f"{self.file}, row {self.line}" if self.line else self.file
        return f"{place}: {self.message}"


@dataclass(frozen=True)
class Turn:
    """One turn of a transcript. The participant's own are, in order, the lines of the sample's text."""

    speaker: str
    own: bool
    start: float | None = None  # seconds into the recording
    end: float | None = None
    # Counts from the transcript's markup: fillers, repetitions, revisions, pauses. None if the format has no markup.
    marks: dict[str, int] | None = None


@dataclass
class Record:
    """One sample, with what its file says about the participant."""

    file: str
    line: int | None
    participant: str
    text: str = ""
    audio: str = ""  # a file's name, relative to `file`
    turns: list[Turn] = field(default_factory=list)
    group: str = ""
    site: str = ""
    gender: str = ""
    age: float | None = None
    family: str = ""
    split: str = ""
    visit: str = ""
    story: str = ""
    date: datetime | None = None
    order: int | None = None
    language: str = ""
    transcriber: str = ""
    names: list[str] = field(default_factory=list)  # identifiers that the file gives, to be redacted
    covariates: dict[str, str] = field(default_factory=dict)

    def problem(self, message: str, *, notice: bool = False) -> Problem:
        return Problem(self.file, self.line, message, notice)


class Unreadable(Exception):
    """A value or a file cannot be read. The message gives the cause and the remedy."""
