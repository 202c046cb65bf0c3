"""Names that are spelled out letter by letter: "R-I-D-L-E-Y", "r i d l e y"."""

import re
import string
from collections.abc import Iterator

from studies.redaction import vocabulary
from studies.redaction.lexicon import Lexicon, Standing
from studies.redaction.reading import Reading
from studies.redaction.spans import SPELLED, Span

_BETWEEN = re.compile(r"[-‐‑‒–—.,]? ?[-‐‑‒–—]? ?")
_CUE_REACH = 8  # words


def find(reading: Reading, lexicon: Lexicon) -> Iterator[Span]:
    for run in _runs(reading):
        word = "".join(reading.lower[at] * (2 if reading.lower[at - 1] == "double" else 1) for at in run)
        before = reading.lower[max(run[0] - _CUE_REACH, 0) : run[0]]
        cued = not vocabulary.words(reading.language, "spelling_cues").isdisjoint(before)
        if len(set(word)) > 2 and word not in string.ascii_lowercase and (cued or _is_a_name(word, lexicon)):
            yield Span(reading.starts[run[0]], reading.end(run[-1]), "name", role=SPELLED)


def _runs(reading: Reading) -> list[list[int]]:
    """Of three or more single letters."""
    runs: list[list[int]] = []
    for at in (at for at, word in enumerate(reading.lower) if len(word) == 1 and word.isalpha()):
        previous = at - 2 if reading.lower[at - 1] == "double" else at - 1
        follows = bool(runs) and runs[-1][-1] == previous and bool(_BETWEEN.fullmatch(reading.gap(at)))
        # After "A-N-N", a space ends the name: "I" and "y" are words too.
        if follows and (
            reading.gap(at) != " " or len(runs[-1]) == 1 or previous < at - 1 or reading.gap(runs[-1][1]) == " "
        ):
            runs[-1].append(at)
        else:
            runs.append([at])
    return [run for run in runs if len(run) > 2]


def _is_a_name(word: str, lexicon: Lexicon) -> bool:
    """Bedside tests ask for ordinary words, forwards or backwards, and short runs are mostly abbreviations."""
    if lexicon[word].standing is Standing.NAME:
        return True
    if len(word) < 4 or not set(word) - set("aeiouyéà"):
        return False
    ordinary = lexicon[word].standing <= Standing.ORDINARY
    backwards = set(word) <= set("world") or set(word) <= set("mundo") or lexicon[word[::-1]].frequency > 4
    return not ordinary and not backwards
