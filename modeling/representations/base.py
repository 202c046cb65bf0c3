"""The record that describes a representation to the engine."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import numpy as np

from features.extractor import Extractor
from modeling.classifiers.base import Setup
from modeling.representations.table import Table


class Row(Enum):
    SAMPLE = auto()
    PARTICIPANT = auto()
    OBSERVATION = auto()  # such a representation makes its own `rows`


Needs = tuple[Extractor, ...] | Callable[[Mapping[str, Any]], tuple[Extractor, ...]]


def needed(needs: Needs, options: Mapping[str, Any]) -> tuple[Extractor, ...]:
    return needs(options) if callable(needs) else needs


@dataclass(frozen=True)
class Representation:
    """`build` gives a scikit-learn transformer from a `Table` to a matrix, with `get_feature_names_out`.

    The engine calls `fit_transform(table, y)` on training rows and `transform` on held-out rows. With two classes,
    y is 1 for cases.
    """

    key: str
    title: str
    row: Row
    needs: Needs
    build: Callable[[Setup], Any]
    standardise: bool = True  # for dense measures, which may have missing values
    build_counts: Callable[[Setup], Any] | None = None  # raw counts, for classifiers that take them
    across_languages: bool = False  # whether its features mean the same in each, once standardised within it
    readable: bool = True  # whether single features mean anything to a reader
    quotes: bool = False  # whether its features, though dense, are named by participants' own words
    describe: Callable[[str], str] = str  # a feature's name for readers
    kinds: tuple[str, ...] = ()  # of the samples that it reads; if empty, all
    beyond_english: float = 1  # the share of its prior weight in a joint model that it keeps in other languages
    wanted: Callable[[Mapping[str, Any]], object] = lambda _: True  # whether a run's other options allow it

    def rows(self, samples: Table, options: Mapping[str, Any]) -> Table:
        table = samples.only(needed(self.needs, options))
        if self.kinds and not (readable := np.isin(table.kind, self.kinds)).all():
            table = table.take(readable)
        return table.by_person() if self.row is Row.PARTICIPANT else table
