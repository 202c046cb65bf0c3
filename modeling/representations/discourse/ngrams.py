"""A word n-gram model of orders 1 to 3, from which a person's own words can be taken out again.

P(word | context) = (count of both + prior × P(word | shorter context)) / (count of the context + prior). Unlike
discounting methods, this needs only sums, so leaving a family out is a subtraction.
"""

from collections.abc import Iterable, Iterator
from typing import Self

import numpy as np
from numpy.typing import NDArray

from features.text.word_sequences import START
from modeling.arrays import Floats, Integers, Names
from modeling.representations.columns import Counts, once_a_cohort

# Below the unigrams lies an even chance for each word of a nominal vocabulary, which weighs as much as this many words.
VOCABULARY, UNIGRAM_PRIOR = 50_000, 1_000
Keys = NDArray[np.uint64]
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def _hashes(words: Iterable[str]) -> Keys:
    """They differ between processes, which is harmless: no model outlives its process, and no sum follows them."""
    return np.fromiter(map(hash, words), dtype=np.int64).view(np.uint64)


def _part_keys(first: Keys, second: Keys, word: Keys) -> Iterator[Keys]:
    """For each order in turn, a key for the context and one for the whole n-gram."""
    for number, words in enumerate(((), (word,), (second,), (second, word), (first, second), (first, second, word))):
        key = np.full(len(word), number + 1, dtype=np.uint64)
        for each in words:
            key = (key * _MIXER ^ each) * _MIXER
        yield key


class Index:
    """Where the parts of each of a cohort's trigrams are tallied. It holds no counts, so all folds share it."""

    def __init__(self, names: Names) -> None:
        words = _hashes(word for name in names for word in name.split(" ")).reshape(-1, 3)
        self.keys, places = np.unique(np.column_stack(list(_part_keys(*words.T))), return_inverse=True)
        self.parts = places.reshape(-1, 6).astype(np.int32)


_index_of = once_a_cohort(Index)


class NgramModel:
    def __init__(self, keys: Keys, totals: Floats) -> None:
        self.keys, self.totals = keys, totals
        self._aligned = (keys, totals)

    @classmethod
    def of_counts(cls, trigrams: Counts) -> Self:
        from modeling.representations.discourse.ngram_kernel import tally

        index = _index_of(trigrams.names)
        totals = np.zeros(len(index.keys))
        tally(totals, index.parts, *_entries(trigrams), 1.0)
        return cls(index.keys, totals)

    @classmethod
    def of_passages(cls, passages: Iterable[list[str]]) -> Self:
        words = _hashes(word for passage in passages for word in (START, START, *passage))
        real = words[2:] != _hashes([START])
        tallies = [
            np.unique(keys, return_counts=True)
            for keys in _part_keys(words[:-2][real], words[1:-1][real], words[2:][real])
        ]
        keys, totals = map(np.concatenate, zip(*tallies, strict=True))
        order = np.argsort(keys)
        return cls(keys[order], totals[order].astype(float))

    def score(self, trigrams: Counts, prior: float, without: Integers | None = None) -> Floats:
        """Rows × orders: the mean natural log-probability of a word; NaN for a row without words.

        For the rows that the model was counted from, give each one's unit as `without`.
        """
        from modeling.representations.discourse.ngram_kernel import score_rows

        index, ends = _index_of(trigrams.names), trigrams.matrix.indptr.astype(np.intp)
        cv_group = np.full(len(ends) - 1, -1, dtype=np.intp) if without is None else without
        priors = np.array([UNIGRAM_PRIOR, prior, prior], dtype=float)
        return score_rows(self._totals(index), index.parts, ends, *_entries(trigrams), cv_group, priors, 1 / VOCABULARY)

    def _totals(self, index: Index) -> Floats:
        if self._aligned[0] is not index.keys:
            places = np.searchsorted(self.keys, index.keys)
            known = np.append(self.keys, np.uint64(0))[places] == index.keys
            self._aligned = (index.keys, np.append(self.totals, 0)[places] * known)
        return self._aligned[1]


def _entries(trigrams: Counts) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    return np.asarray(trigrams.matrix.indices, dtype=np.int32), np.asarray(trigrams.matrix.data, dtype=np.float32)
