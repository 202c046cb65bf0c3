"""Mine wildcard patterns from topic graphs, rank them by attention, and count the best (Huang et al. 2019)."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, TransformerMixin

from features.text.sequence import SEQUENCE
from modeling.arrays import Floats, Integers, Names, objects
from modeling.representations.patterns.matching import Matcher
from modeling.representations.patterns.word_graph import TopicGraph
from modeling.representations.table import Table
from studies.exports.masking import SMALLEST_SHOWN

EVERYONE = ""  # in place of a gender
FACTORS = ("pf", "uf", "div", "cgf", "cof")
STRONGEST_PAIRS = 60
# Without weights, a set phrase whose words have few other neighbours is missed, however much the cases use it.
WEIGHTINGS = {"either": (False, True), "unweighted": (False,), "weighted": (True,)}


class Mining(NamedTuple):
    connectors: int = 100
    centrality: str = "either"  # of WEIGHTINGS
    clustering: float = 0.333  # what makes a word topical
    topical_share: float = 0.2  # of the graph's words, at least: little text closes few triangles
    patterns: int = 500  # kept for each gender
    gender_minimum: int = 10  # people in each class, for a gender to get patterns of its own


@dataclass(frozen=True)
class Ranking:
    """One class's patterns in one gender, the best first."""

    names: list[str]
    factors: Floats  # a row a pattern, in the order of FACTORS; its product is the attention
    leans: NDArray[np.bool_]  # whether the class has more matches a word than the other
    pairs: dict[str, float]  # the heaviest in the topic graph, of those that enough people use to be shown


class Miner:
    """Of training people, one a row, and their two classes."""

    def __init__(self, people: Table, y: Integers, mining: Mining, by_gender: bool) -> None:
        self.words, self.gender, self.y, self.mining = people[SEQUENCE], people.gender, y, mining
        self.genders = [
            gender
            for gender in sorted(set(self.gender) - {EVERYONE})
            if by_gender and np.bincount(y[self.gender == gender], minlength=2).min() >= mining.gender_minimum
        ]
        self._rankings: dict[tuple[int, str], Ranking] = {}

    def needed(self) -> list[str]:
        """The genders with patterns of their own, and EVERYONE if that leaves anybody out."""
        return self.genders if np.isin(self.gender, self.genders).all() else [*self.genders, EVERYONE]

    def ranking(self, label: int, gender: str) -> Ranking:
        if (label, gender) not in self._rankings:
            self._rankings[label, gender] = self._rank(label, gender)
        return self._rankings[label, gender]

    def _of(self, label: int, gender: str) -> Any:
        return self.words.take(np.flatnonzero((self.y == label) & ((self.gender == gender) | (gender == EVERYONE))))

    def _rank(self, label: int, gender: str) -> Ranking:
        own, others = self._of(label, gender), self._of(1 - label, gender)
        connectors, topical, pairs = self._read(TopicGraph.of(own, others))
        every = Matcher.every(connectors)
        mined, diversity = np.unique(every.fillers(own, topical)[0], return_counts=True)
        matcher = every.narrowed(mined)
        here, there = matcher.totals(own), matcher.totals(others)
        other_genders = (self._of(label, each) for each in self.genders if gender not in (each, EVERYONE))
        pf, elsewhere = _shares(here), sum(_shares(matcher.totals(people)) for people in other_genders)
        uf, cgf, cof = matcher.users(own) / len(own), pf / (pf + elsewhere), pf / (pf + _shares(there))
        factors = np.column_stack((pf, uf, np.log1p(diversity), cgf, cof))
        leans = here * others.lengths().sum() > there * own.lengths().sum()
        best = np.argsort(-factors.prod(axis=1), stable=True)[: self.mining.patterns]
        return Ranking(matcher.names(best, self.words.corpus), factors[best], leans[best], pairs)

    def _read(self, graph: TopicGraph) -> tuple[Integers, Any, dict[str, float]]:
        """The connector words, whether each word is topical, and the heaviest pairs. Ties go by the alphabet."""
        names = self.words.corpus.names
        scores = [graph.centrality(weighted=each).round(9) for each in WEIGHTINGS[self.mining.centrality]]
        ranks = np.min([rankdata(-each, "max") for each in scores], axis=0)
        central = np.argsort(ranks, stable=True)[: self.mining.connectors]
        topical = np.zeros(len(names), dtype=bool)
        if len(clustering := graph.clustering()):
            reached = np.quantile(clustering, 1 - self.mining.topical_share, method="lower")
            topical[graph.words] = clustering >= min(self.mining.clustering, reached)
        common = np.flatnonzero(graph.users >= SMALLEST_SHOWN)
        heaviest = common[np.lexsort((graph.second[common], graph.first[common], -graph.weights[common]))]
        pairs = {
            f"{names[graph.first[pair]]} {names[graph.second[pair]]}": float(graph.weights[pair])
            for pair in heaviest[:STRONGEST_PAIRS]
        }
        return graph.words[np.sort(central)], topical, pairs


def _shares(matches: Integers) -> Floats:
    return matches / max(matches.sum(), 1)


class PatternRates(TransformerMixin, BaseEstimator):
    """Matches per word of the cases' best patterns, those of every gender together. Only `fit` reads gender."""

    def __init__(self, mining: Mining, by_gender: bool) -> None:
        self.mining, self.by_gender = mining, by_gender

    def fit(self, table: Table, y: Integers) -> Self:
        self.miner_ = Miner(table, y, self.mining, self.by_gender)
        rankings = [self.miner_.ranking(1, gender) for gender in self.miner_.needed()]
        self.names_ = objects(dict.fromkeys(name for ranking in rankings for name in ranking.names))
        if not len(self.names_):
            raise ValueError(
                "the training texts are too few, too short or too alike to give any pattern. "
                "Patterns need sentences of three or more words. Add text, or use the method tfidf"
            )
        return self

    def transform(self, table: Table) -> Floats:
        return self.weigh(self.tallies(table))

    def tallies(self, table: Table) -> Floats:
        """Each pattern's matches, and then the words. They are additive over samples."""
        words = table[SEQUENCE]
        return np.column_stack((Matcher.of(self.names_, words.corpus).counts(words), words.lengths()))

    def weigh(self, tallies: Floats) -> Floats:
        return tallies[:, :-1] / np.maximum(tallies[:, -1:], 1)

    def get_feature_names_out(self, input_features: Any = None) -> Names:
        return self.names_
