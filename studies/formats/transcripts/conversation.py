"""Which of several anonymous speakers behaves like the participant: who asks, who answers, and who talks most."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_SENTENCE_END = re.compile(r"[.!?。！？؟]+")
_QUESTION_MARKS = frozenset("?？؟")
FEWEST_ANSWERS = 4  # that settle it, however little the speaker says
CLEAR_RATIO = 2.5
MOST_OF_THE_TALK = 0.75
QUESTIONS_IN_A_MONOLOGUE = 0.15  # a greater share of sentences suggests an interviewer, or two voices taken for one


@dataclass
class Conduct:
    words: int = 0
    sentences: int = 0
    asks: int = 0
    answers: int = 0  # how often they spoke next after another's question


@dataclass(frozen=True)
class Choice:
    speaker: str | None  # the likeliest; None if nobody speaks
    sure: bool
    conduct: dict[str, Conduct]


def participant_by_conduct(lines: Sequence[tuple[str, str]]) -> Choice:
    """The lines are (speaker, text), in the order in which they were spoken."""
    conduct = _counted(lines)
    if not conduct:
        return Choice(None, False, conduct)
    speaker = max(conduct, key=lambda name: (conduct[name].answers - conduct[name].asks, conduct[name].words))
    others = [other for name, other in conduct.items() if name != speaker]
    return Choice(speaker, _is_clear(conduct[speaker], others), conduct)


def _counted(lines: Sequence[tuple[str, str]]) -> dict[str, Conduct]:
    conduct: dict[str, Conduct] = {}
    asker = None
    for speaker, text in lines:
        if not text.strip():
            continue
        counts = conduct.setdefault(speaker, Conduct())
        endings = _SENTENCE_END.findall(text)
        questions = sum(not _QUESTION_MARKS.isdisjoint(ending) for ending in endings)
        counts.words += len(text.split())
        counts.sentences += max(len(endings), 1)
        counts.asks += questions
        if asker not in (None, speaker):
            counts.answers += 1
            asker = None
        if questions:
            asker = speaker
    return conduct


def _is_clear(candidate: Conduct, others: list[Conduct]) -> bool:
    if not others:
        return candidate.asks <= max(1, QUESTIONS_IN_A_MONOLOGUE * candidate.sentences)
    # A parent or a carer may answer for the participant.
    if any(other.answers > other.asks and CLEAR_RATIO * other.answers > candidate.answers for other in others):
        return False
    if candidate.answers < CLEAR_RATIO * candidate.asks:
        return False
    share = candidate.words / (candidate.words + sum(other.words for other in others))
    return candidate.answers >= FEWEST_ANSWERS or (candidate.answers > 0 and share >= MOST_OF_THE_TALK)
