"""Terms selected and weighted by how personal their use is: DPP and EXPEI (Ortega-Mendoza et al. 2018)."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import entr
from sklearn.base import BaseEstimator, TransformerMixin

from features.text.personal import KINDS, PERSONAL_TERMS
from modeling.arrays import Floats, Integers, Names, objects
from modeling.representations.columns import Counts, once_a_cohort
from modeling.representations.table import Table


class Layout:
    """Which term each of a cohort's columns counts. The first term is the empty one, which counts sentences."""

    def __init__(self, names: Names) -> None:
        self.names, self.terms = names, objects(sorted({"", *(name[2:] for name in names)}))
        self.numbers = {term: number for number, term in enumerate(self.terms)}
        self.term = np.array([self.numbers[name[2:]] for name in names], dtype=np.int32)
        self.kind = np.array([KINDS.index(name[0]) for name in names], dtype=np.int32)

    def find(self, terms: Iterable[str]) -> Integers:
        """-1 for a term that nobody here uses."""
        return np.array([self.numbers.get(term, -1) for term in terms], dtype=np.intp)

    def tallier(self, chosen: Integers) -> sparse.csr_array:
        """Takes the cohort's columns to triples: (#P, #N, length), and then (p, q, count) of each chosen term."""
        place = np.full(len(self.terms), -1, dtype=np.int32)
        place[chosen[chosen > 0]], place[0] = np.flatnonzero(chosen > 0) + 1, 0
        first, words = 3 * place[self.term], np.flatnonzero(self.term > 0)
        by_sentence, kept = np.flatnonzero((first >= 0) & (self.kind < 2)), np.flatnonzero(first > 0)
        sources = np.concatenate((by_sentence, kept, words)).astype(np.int32)
        targets = np.concatenate(((first + self.kind)[by_sentence], first[kept] + 2, np.full(len(words), 2, np.int32)))
        shape = (len(self.names), 3 * len(chosen) + 3)
        return sparse.csr_array((np.ones(len(sources), dtype=np.float32), (sources, targets)), shape=shape)


_layout_of = once_a_cohort(Layout)


@dataclass(frozen=True)
class Usage:
    """One entry for each term in each document that contains it."""

    ends: Integers  # where each document's entries start, and the last one's end
    term: Integers
    terms: int
    p: Floats
    q: Floats
    count: Floats
    totals: Floats  # documents × (personal sentences, other sentences, length)

    @classmethod
    def of(cls, tallies: sparse.csr_array) -> Self:
        triples = tallies[:, 3:].tobsr(blocksize=(1, 3))
        p, q, count = np.ascontiguousarray(triples.data[:, 0].T, dtype=float)
        totals = tallies[:, :3].toarray().astype(float)
        return cls(triples.indptr, triples.indices, tallies.shape[1] // 3 - 1, p, q, count, totals)

    @classmethod
    def of_every_term(cls, counts: Counts) -> tuple[Names, Self]:
        layout = _layout_of(counts.names)
        return layout.terms[1:], cls.of(counts.matrix @ layout.tallier(np.arange(1, len(layout.terms))))

    def spread(self, by_document: Any) -> Any:
        return np.repeat(by_document, np.diff(self.ends))

    def by_class(self, y: Integers, values: Floats | None = None) -> Any:
        """Classes × terms: the sum of the values, or else the number of documents."""
        classes = int(y.max()) + 1
        return np.bincount(self.spread(y) * self.terms + self.term, values, classes * self.terms).reshape(classes, -1)

    @cached_property
    def pei(self) -> Floats:
        return expression_intensity(self.p, self.q, self.spread(self.totals[:, 0]))

    @property
    def nei(self) -> Floats:
        return expression_intensity(self.q, self.p, self.spread(self.totals[:, 1]))

    @property
    def tf(self) -> Floats:
        return self.count / self.spread(self.totals[:, 2])

    @property
    def expei(self) -> Floats:
        """√TF ^ (1 − PEI): the more personal a term's use, the nearer its weight comes to 1."""
        return np.exp(np.log(self.tf) * (1 - self.pei) / 2)


def expression_intensity(inside: Floats, outside: Floats, sentences: Floats) -> Floats:
    """Harmonic mean of a term's precision and coverage in one kind of sentence (PEI, NEI)."""
    return 2 * inside / (inside + outside + sentences)


def gini(shares: Floats) -> Floats:
    """0 where all classes use a term alike, and 1 where only one does. With two, |x1 − x2| / (x1 + x2)."""
    gaps = sum(np.abs(shares[a] - shares[b]) for a in range(len(shares)) for b in range(a))
    return gaps / np.maximum((len(shares) - 1) * shares.sum(axis=0), 1e-300)


def dpp(usage: Usage, y: Integers, purity_weight: float) -> Floats:
    """Discriminative personal purity: a term's purity in the class where that is highest, times its Gini."""
    purity = np.log2(2 + purity_weight * usage.by_class(y, (usage.pei + 1) / (usage.nei + 1)))
    return purity.max(axis=0) * gini(usage.by_class(y) / np.bincount(y)[:, None])


def information_gain(usage: Usage, y: Integers) -> Floats:
    """What a term's presence in a document says of the document's class, in bits."""
    prior, present = np.bincount(y)[:, None] / len(y), usage.by_class(y) / len(y)
    sides = (present, np.maximum(prior - present, 0))
    return (entr(prior).sum() - sum(entr(side).sum(axis=0) - entr(side.sum(axis=0)) for side in sides)) / np.log(2)


def stop_words(language: str) -> set[str]:
    from spacy.util import get_lang_class

    return get_lang_class(language).Defaults.stop_words


class PersonalTerms(TransformerMixin, BaseEstimator):
    """The best `terms` by "dpp" or "gain", and the stop words, weighted by "expei" or "tf"."""

    def __init__(
        self, selection: str, weighting: str, terms: int, min_people: int, purity_weight: float, stop_words: bool
    ) -> None:
        self.selection, self.weighting, self.terms = selection, weighting, terms
        self.min_people, self.purity_weight, self.stop_words = min_people, purity_weight, stop_words

    def fit(self, table: Table, y: Integers) -> Self:
        """Each row is one participant's document."""
        names, usage = Usage.of_every_term(table[PERSONAL_TERMS])
        merit = dpp(usage, y, self.purity_weight) if self.selection == "dpp" else information_gain(usage, y)
        users = np.bincount(usage.term, minlength=len(names))
        eligible = np.flatnonzero(users >= self.min_people)
        best = eligible[np.argsort(-merit[eligible].round(12), kind="stable")[: self.terms]]
        listed = {word for code in set(table.language) for word in stop_words(code)} if self.stop_words else set()
        stops = _layout_of(table[PERSONAL_TERMS].names).find(listed) - 1
        stops = stops[stops >= 0]
        self.selected_, self.names_ = names[best], names[np.union1d(best, stops[users[stops] > 0])]
        self._source: Names | None = None
        if not len(self.names_):
            raise ValueError(f"no term is used by {self.min_people} or more training participants")
        return self

    def tallies(self, table: Table) -> sparse.csr_array:
        """All that `weigh` needs, and additive over samples. Terms are found by name, so any cohort can be read."""
        counts = table[PERSONAL_TERMS]
        if counts.names is not self._source:
            layout = _layout_of(counts.names)
            self._tallier, self._source = layout.tallier(layout.find(self.names_)), counts.names
        tallies = counts.matrix @ self._tallier
        tallies.sort_indices()
        return tallies

    def weigh(self, tallies: sparse.csr_array) -> sparse.csr_array:
        usage = Usage.of(tallies)
        weights = usage.expei if self.weighting == "expei" else usage.tf
        return sparse.csr_array((weights, usage.term, usage.ends), shape=(tallies.shape[0], usage.terms))

    def transform(self, table: Table) -> sparse.csr_array:
        return self.weigh(self.tallies(table))

    def get_feature_names_out(self, input_features: Any = None) -> Names:
        return self.names_
