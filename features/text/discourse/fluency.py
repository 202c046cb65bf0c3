"""Disfluencies per 100 words. Those that the markup gave and those found in the words are separate measures."""

import re
from itertools import pairwise

from features.extractor import UNMARKED
from features.text.discourse.family import Family, Measure, Values
from features.text.discourse.transcript import Transcript
from studies.formats.records import Turn

MARKS = ("fillers", "repetitions", "revisions", "pauses")
# Only sounds that are no word of the language: Portuguese "um" and German "er" are left out.
FILLED_PAUSES = {
    "en": r"u+h+m*|u+m+|e+r+m*|a+h+|e+h+|h+m+|mm+",
    "es": r"e+h+m*|e+m+|ee+|a+h+|h+m+|mm+",
    "pt": r"[eé]+h+|éé+|a+h+[nm]*|ã+h*[nm]*|h[ãu]+m*|u+h+m*|h+m+|mm+",
    "de": r"ä+h+m*|ö+h+m*|e+h+m+|h+m+|mm+",
    "fr": r"h?e+u+h+|heu|h+u+m+|h+m+|mm+",
    "it": r"e+h+m*|u+h+m*|ee+|h+m+|mm+",
    "nl": r"[eu]+h+m*|h+m+|mm+",
}


def _fluency(text: Transcript) -> Values:
    rate = 100 / len(text.words)
    measured = {mark: _marked(text.sample.turns, mark, rate) for mark in MARKS}
    if pattern := FILLED_PAUSES.get(text.sample.language):
        measured["filler_words"] = rate * sum(map(bool, map(re.compile(pattern).fullmatch, text.words)))
    return measured | {"repeated_words": rate * sum(word == following for word, following in pairwise(text.words))}


def _marked(turns: list[Turn], mark: str, rate: float) -> float | str:
    """Many transcribers never mark pauses, say. So 0 needs a sign that this one does, anywhere in the file."""
    counts = [(turn.own, turn.marks.get(mark, 0)) for turn in turns if turn.marks is not None]
    if not any(own for own, _ in counts):
        return "The transcript has no markup"
    in_the_file = any(mark in turn.coding["file"]["marked"] for turn in turns if turn.coding and "file" in turn.coding)
    if not in_the_file and not any(count for _, count in counts):
        return UNMARKED
    return rate * sum(count for own, count in counts if own)


FLUENCY = Family(
    "fluency",
    "Fluency",
    "The disfluency codes of CHAT and SALT transcripts",
    (
        *(
            Measure(
                mark, f"Marked {mark}", f"{mark.capitalize()} in the transcript's markup, per 100 words.", verbatim=True
            )
            for mark in MARKS
        ),
        Measure(
            "filler_words",
            "Filler words",
            "Sounds such as “uh” and “hm” among the words, per 100 words.",
            languages=frozenset(FILLED_PAUSES),
            verbatim=True,
        ),
        Measure("repeated_words", "Repeated words", "Words that repeat the one before, per 100 words.", verbatim=True),
    ),
    _fluency,
)
