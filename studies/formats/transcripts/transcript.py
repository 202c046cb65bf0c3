"""What the readers of transcripts yield."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from studies.formats.records import Record

TURN_GAP = 0.5  # seconds of silence that end a turn, among single words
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
    doubt: str = ""  # what its text holds that speech does not, such as left-over times
    as_typed: list[Line] = field(default_factory=list)  # for a user who says that all of it is the participant's

    def tell(self, header: str, value: str, speaker: str = "") -> None:
        if value := value.strip():
            self.facts.setdefault(speaker, []).append((header, value))


def without_remarks(text: str) -> str:
    """Without what transcribers put in brackets: noises, comments and codes."""
    return " ".join(_REMARK.sub(" ", text).split())


def sentence(words: list[str]) -> str:
    return _BEFORE_PUNCTUATION.sub("", " ".join(words))


def in_turns(words: list[Line]) -> list[Line]:
    """Single words, joined until the speaker changes or falls silent. Punctuation goes with the word before it."""
    runs: list[list[Line]] = []
    last = None
    for word in words:
        if not any(map(str.isalnum, word.text)):
            if runs:
                runs[-1].append(word)
            continue
        speaker = word.speaker or (last.speaker if last and word.start is None else "")
        if not last or speaker != last.speaker or (word.start or 0) - (last.end or word.start or 0) >= TURN_GAP:
            runs.append([])
        runs[-1].append(last := replace(word, speaker=speaker))
    turns = []
    for run in runs:
        end = next((word.end for word in reversed(run) if word.end is not None), None)
        turns.append(replace(run[0], text=sentence([word.text for word in run]), end=end, word_times=_times(run)))
    return turns


def with_word_times(lines: list[Line], words: list[Line]) -> list[Line]:
    """Each line with the times of the words that lie within it, if those are all its words."""
    timed = sorted((word for word in words if word.start is not None), key=lambda word: word.start or 0)
    middles = [((word.start or 0) + (word.end or word.start or 0)) / 2 for word in timed]
    result = []
    for line in lines:
        within = timed[bisect_left(middles, line.start or 0) : bisect_left(middles, line.end or 0)]
        times = _times([word for word in within if word.speaker == line.speaker] or within)
        spoken = sum(any(map(str.isalnum, word)) for word in without_remarks(line.text).split()) if times else 0
        result.append(replace(line, word_times=times) if times and len(times) == spoken else line)
    return result


def _times(words: list[Line]) -> list[tuple[float, float]] | None:
    spoken = [word for word in words if any(map(str.isalnum, without_remarks(word.text)))]
    times = [(word.start, word.end) for word in spoken if word.start is not None and word.end is not None]
    return times if times and len(times) == len(spoken) else None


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
