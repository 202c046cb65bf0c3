"""A transcript's lines as they are stored and sent to the editor, and what each speaker did in them."""

import secrets
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from language.recognition.words import Conversation, Line, Word
from studies.formats.transcripts.conversation import Choice, participant_by_conduct

Stored = dict[str, Any]  # {"id", "speaker", "words": [[text, start, end, confidence, doubt]]}
EXCERPT_SECONDS = 6


def stored(line: Line, name: str = "") -> Stored:
    """A line gets a new id with every change, so an id tells which version somebody has corrected."""
    words = [[word.text, word.start, word.end, word.confidence, word.doubt] for word in line.words]
    return {"id": name or secrets.token_hex(6), "speaker": line.speaker, "words": words}


def load(lines: Sequence[Stored]) -> list[Line]:
    return [Line(line["speaker"], [Word(*word) for word in line["words"]]) for line in lines]


def label(speaker: int) -> str:
    return f"Speaker {speaker + 1}"


def likely_participant(lines: Sequence[Line]) -> Choice:
    """The speakers are named by their numbers."""
    return participant_by_conduct([(str(line.speaker), line.text) for line in lines])


def sure_participant(heard: Conversation) -> int | None:
    """None if a person has to listen and choose."""
    choice = likely_participant(heard.lines)
    if choice.speaker is None or not choice.sure or not heard.distinct:
        return None
    return int(choice.speaker)


@dataclass(frozen=True)
class Speaker:
    number: int
    label: str
    share: float  # of the words
    asks: int
    answers: int
    is_likeliest: bool
    excerpt: str
    start: float  # of the excerpt
    end: float


def speakers(lines: Sequence[Line]) -> list[Speaker]:
    choice = likely_participant(lines)
    total = sum(conduct.words for conduct in choice.conduct.values())
    described = []
    for name, conduct in sorted(choice.conduct.items()):
        own = [line for line in lines if line.speaker == int(name)]
        words = max((_opening(line) for line in own), key=lambda words: sum(not word.doubt for word in words))
        described.append(
            Speaker(
                number=int(name),
                label=label(int(name)),
                share=conduct.words / total,
                asks=conduct.asks,
                answers=conduct.answers,
                is_likeliest=name == choice.speaker,
                excerpt=" ".join(word.text for word in words),
                start=words[0].start,
                end=words[-1].end,
            )
        )
    return described


def _opening(line: Line) -> list[Word]:
    return [word for word in line.words if word.start < line.words[0].start + EXCERPT_SECONDS]


def as_words(lines: Sequence[Line]) -> list[dict[str, Any]]:
    """For the command and the API: every word with its speaker, in the order of time."""
    words = [asdict(word) | {"speaker": label(line.speaker)} for line in lines for word in line.words]
    return sorted(words, key=lambda word: word["start"])
