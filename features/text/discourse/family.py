"""The records that define a discourse measure. Its limits are enforced, and its reference is written, from these."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from features.extractor import UNCHECKED
from features.text.discourse.transcript import Transcript
from language.catalogue import NAMES

Values = Mapping[str, float | str]
STEADY = "None expected, though short texts are noisier."


@dataclass(frozen=True)
class Measure:
    key: str
    title: str
    formula: str
    length: str = STEADY  # how it depends on the length of the text
    words: int = 10  # the fewest that it needs
    sentences: int = 0
    languages: Collection[str] = ()  # none: all
    verbatim: bool = False  # whether it needs every repetition and filler to have been written down

    def obstacle(self, text: Transcript) -> str:
        """Why this text cannot have a value, if that is so."""
        if self.languages and text.sample.language not in self.languages:
            return f"Not defined for {NAMES[text.sample.language]}"
        if text.sample.unchecked and (self.verbatim or self.sentences):  # a machine's sentences are not a person's
            return UNCHECKED
        if len(text.words) < self.words:
            return f"Needs {self.words} words" if text.words else "No words"
        if len(text.sentences) < self.sentences:
            return f"Needs {self.sentences} sentences" if text.sentences else "No sentence boundaries are marked"
        return ""

    @property
    def language_names(self) -> str:
        return ", ".join(sorted(NAMES[code] for code in self.languages)) or "All"


@dataclass(frozen=True)
class Family:
    """Measures that are computed together."""

    key: str
    title: str
    source: str
    measures: tuple[Measure, ...]
    # May give NaN, or nothing, for a measure that has an obstacle. None where the measures depend on other texts.
    compute: Callable[[Transcript], Values] | None = None

    def values(self, text: Transcript) -> dict[str, float | str]:
        """A number for each measure, or the reason why there is none."""
        obstacles = {measure.key: measure.obstacle(text) for measure in self.measures}
        measured = self.compute(text) if self.compute and not all(obstacles.values()) else {}
        return {key: obstacle or _settled(measured[key]) for key, obstacle in obstacles.items()}


def mean(values: Any) -> float:
    return float(np.mean(values)) if len(values) else math.nan


def sd(values: Any) -> float:
    return float(np.std(values, ddof=1)) if len(values) > 1 else math.nan


def _settled(value: float | str) -> float | str:
    if isinstance(value, str):
        return value
    return float(value) if math.isfinite(value) else "Too few words that it can use"
