"""What the readers of transcripts yield."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from studies.formats.records import Record

MARKS = ("fillers", "repetitions", "revisions", "pauses")
FILLERS = frozenset({"uh", "um", "uhm", "umm", "er", "erm", "eh", "ehm", "em", "ah", "hm", "hmm", "mm", "mmm", "euh"})
_REMARK = re.compile(
    r"\[[^\[\]]*\]|<[^<>\d\s][^<>]*>|\{[^{}]*\}|\(\([^()]*\)\)|(?<=[\w\]])\([^()\s]*\)|\b(?:xxx|scrubbed_entry)\b"
    r"|\((?:[\d.:]+|inaudible|unintelligible|laugh\w*|cough\w*|sighs?|(?:long )?pause|risas?|risos|pausa)\)",
    re.IGNORECASE,
)
_BEFORE_PUNCTUATION = re.compile(r" (?=[.,;?!](?:\s|$))")


@dataclass(slots=True)
class Line:
    speaker: str  # empty where the file names none
    text: str
    start: float | None = None
    end: float | None = None
    marks: dict[str, int] | None = None
    story: str = ""
    word_times: list[tuple[float, float]] | None = None  # these two are handed on to `Turn`
    coding: dict[str, Any] | None = None


@dataclass
class Transcript:
    lines: list[Line] = field(default_factory=list)
    roles: dict[str, str] = field(default_factory=dict)  # speaker: what the header calls them
    asides: set[str] = field(default_factory=set)  # tiers of phones, glosses or notes, read only if asked for
    facts: dict[str, list[tuple[str, str]]] = field(default_factory=dict)  # speaker, or "" for any: (header, value)
    names: list[str] = field(default_factory=list)
    languages: tuple[str, ...] = ()
    media: str = ""  # the recording's name
    faults: list[tuple[int, str]] = field(default_factory=list)  # lines that were left out, and why
    notices: list[str] = field(default_factory=list)
    about: Record | None = None  # what a table of turns has said already

    def tell(self, header: str, value: str, speaker: str = "") -> None:
        if value := value.strip():
            self.facts.setdefault(speaker, []).append((header, value))


def without_remarks(text: str) -> str:
    """Without what transcribers put in brackets: noises, comments and codes."""
    return " ".join(_REMARK.sub(" ", text).split())


def sentence(words: list[str]) -> str:
    return _BEFORE_PUNCTUATION.sub("", " ".join(words))


def joined(text: str, entry: re.Pattern[str]) -> Iterator[tuple[int, str]]:
    """Numbered lines, where an indented one continues the one before, unless it plainly starts an `entry`."""
    start = 0
    parts: list[str] = []
    for number, line in enumerate(text.split("\n"), start=1):
        if not (bare := line.strip()):
            continue
        if not parts or not line[0].isspace() or (line[0] == " " and entry.match(bare)):
            if parts:
                yield start, " ".join(parts)
            start, parts = number, []
        parts.append(bare)
    if parts:
        yield start, " ".join(parts)
