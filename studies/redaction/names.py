"""Names of people and places: known beforehand, announced by a cue, or found by the recogniser."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from wordfreq import zipf_frequency

from language import pipeline
from studies.redaction.spans import Passage, Span

KINDS = {"PERSON": "name", "PER": "name", "persName": "name", "GPE": "place", "LOC": "place", "FAC": "place"}
_WORD = re.compile(r"[^\W\d_]+")
_SENTENCE = re.compile(r"(?:[^.!?\n]|(?<=\b[A-Z])\.|(?<=\b[A-Z][a-z])\.|(?<=\bMrs)\.)+[.!?]*")
_CUE = re.compile(r"(?i)\b(?:my name is|my name's|me llamo|mi nombre es|meu nome é|me chamo)\s+([^\W\d_]+)")
RARE, EVERYDAY = 2.5, 5.5  # Zipf frequencies: once in three million words, and once in three thousand


@lru_cache(maxsize=200_000)
def _frequency(word: str, language: str) -> float:
    return zipf_frequency(word, {"hr": "sh"}.get(language, language))


def find(passages: Sequence[Passage], language: str) -> list[list[Span]]:
    found = [list(_announced(passage, language)) for passage in passages]
    # The recogniser costs more than all the rest, so it reads only sentences with a word that it could be right about.
    sentences = [
        (number, sentence)
        for number, passage in enumerate(passages)
        for sentence in _SENTENCE.finditer(passage.text)
        if _could_name(sentence[0], language)
    ]
    recognised = pipeline.entities((sentence[0] for _, sentence in sentences), language)
    for (number, sentence), entities in zip(sentences, recognised, strict=True):
        for entity in entities:
            if entity.label in KINDS and _could_name(sentence[0][entity.start : entity.end], language):
                offset = sentence.start()
                found[number].append(Span(offset + entity.start, offset + entity.end, KINDS[entity.label]))
    return found


def _could_name(text: str, language: str) -> bool:
    return any(
        len(word) > 1 and _frequency(word, language) < (EVERYDAY if word[0].isupper() else RARE)
        for word in _WORD.findall(text)
    )


def _announced(passage: Passage, language: str) -> Iterator[Span]:
    for cue in _CUE.finditer(passage.text):
        if _frequency(cue[1], language) < EVERYDAY:
            yield Span(cue.start(1), cue.end(1), "name")
    parts = {part for known in passage.known for part in (known, *known.split()) if len(part) > 2}
    for part in parts:
        if _frequency(part, language) < EVERYDAY and not (part.isdigit() and len(part) < 5):
            for match in re.finditer(rf"(?i)(?<!\w){re.escape(part)}(?!\w)", passage.text):
                yield Span(match.start(), match.end(), "id" if any(map(str.isdigit, part)) else "name")
