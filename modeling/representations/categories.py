"""The share of a row's words in each category of a dictionary."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from features.text import lexicon
from features.text.dictionary import WORDS, Dictionary
from features.text.sequence import SEQUENCE
from language.catalogue import NAMES
from loquela.errors import UserError
from modeling.arrays import Floats, Names, objects
from modeling.representations.columns import Counts
from modeling.representations.sequences import Sequences
from modeling.representations.table import Table


def shares(counts: Counts, categories: Sequence[str], of: Sequence[str] = (WORDS,)) -> Floats:
    """NaN for a row with nothing to take a share of."""
    with np.errstate(invalid="ignore"):
        return _picked(counts, categories) / _picked(counts, of).sum(axis=1, keepdims=True)


def _picked(counts: Counts, names: Sequence[str]) -> Floats:
    place = {name: column for column, name in enumerate(counts.names)}
    return np.pad(counts.matrix.toarray().astype(float), ((0, 0), (0, 1)))[:, [place.get(name, -1) for name in names]]


def counted(sequences: Sequences, dictionary: Dictionary) -> Counts:
    corpus = sequences.corpus
    samples = range(len(corpus.offsets) - 1)
    each = corpus.derived(dictionary, lambda: Counts.of(dictionary.count(corpus.words([n])) for n in samples))
    return Counts(sparse.csr_array(sequences.members @ each.matrix), each.names)


class CategoryShares(TransformerMixin, BaseEstimator):
    """Of a study's dictionary, or else of the built-in categories. It learns nothing."""

    def __init__(self, dictionary: Dictionary | None = None) -> None:
        self.dictionary = dictionary

    def fit(self, table: Table, y: Any = None) -> Self:
        if not np.nansum(self.transform(table)):
            raise UserError("None of the dictionary's words occurs in these texts. Is it for their language?")
        return self

    def transform(self, table: Table) -> Floats:
        return self.weigh(self.tallies(table))

    def tallies(self, table: Table) -> Floats:
        """Each category's words, and then all words. They are additive over samples."""
        if self.dictionary:
            return _picked(counted(table[SEQUENCE], self.dictionary), [*self.dictionary.categories, WORDS])
        if lacking := sorted(set(table.language) - lexicon.built_in().keys()):
            have = ", ".join(NAMES[code] for code in lexicon.built_in())
            raise UserError(f"There are built-in categories for {have}, not {NAMES[lacking[0]]}. Upload a dictionary.")
        return _picked(table[lexicon.LEXICON], [*lexicon.CATEGORIES, WORDS])

    def weigh(self, tallies: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            return tallies[:, :-1] / tallies[:, -1:]

    def get_feature_names_out(self, input_features: Any = None) -> Names:
        return objects(self.dictionary.categories if self.dictionary else lexicon.CATEGORIES.values())
