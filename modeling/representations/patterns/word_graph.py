"""Graphs of adjacent words, and the topic graph that remains when one group's is taken from another's."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from modeling.arrays import Floats, Integers
from modeling.representations.sequences import Corpus, Sequences

TOLERANCE = 1e-10
LANCZOS_VECTORS = 10  # a word graph's first eigenvalue stands well apart, so half the usual number will do


class Pairs(NamedTuple):
    """Every distinct pair of neighbours in a corpus."""

    at: NDArray[np.int32]  # the pair that each word opens, or -1
    first: NDArray[np.int32]
    second: NDArray[np.int32]


def pairs_of(corpus: Corpus) -> Pairs:
    def number() -> Pairs:
        from modeling.representations.patterns import word_loops

        at, (first, second) = np.full(len(corpus.ids), -1, dtype=np.int32), np.empty((2, len(corpus.ids)), np.int32)
        count = word_loops.number_pairs(corpus.ids, len(corpus.names), at, first, second)
        return Pairs(at, first[:count].copy(), second[:count].copy())

    return corpus.derived("pairs", number)


def pair_weights(people: Sequences) -> tuple[Floats, NDArray[np.int32]]:
    """Each pair's frequency × the share of people who use it, scaled to sum to 1; and how many use it."""
    from modeling.representations.patterns import word_loops

    pairs = pairs_of(people.corpus)
    weighted = np.zeros((len(pairs.first), 3), dtype=np.int32)
    word_loops.count_pairs(pairs.at, people.layout, weighted)
    weights = weighted[:, 0].astype(np.int64) * weighted[:, 1]  # whole numbers, so the order of summing does not matter
    return weights / max(weights.sum(), 1), weighted[:, 1].copy()


@dataclass(frozen=True)
class TopicGraph:
    """The pairs that weigh more in one group than in the other. Words are scored without regard to direction."""

    first: NDArray[np.int32]  # the corpus's ids
    second: NDArray[np.int32]
    weights: Floats
    users: NDArray[np.int32]  # in the group

    @classmethod
    def of(cls, group: Sequences, others: Sequences) -> "TopicGraph":
        pairs, (weights, users) = pairs_of(group.corpus), pair_weights(group)
        weights -= pair_weights(others)[0]
        kept = np.flatnonzero(weights > 0)
        return cls(pairs.first[kept], pairs.second[kept], weights[kept], users[kept])

    @cached_property
    def words(self) -> Integers:
        """The nodes."""
        size = max(self.first.max(initial=0), self.second.max(initial=0)) + 1
        return np.flatnonzero(np.bincount(self.first, minlength=size) + np.bincount(self.second, minlength=size))

    @cached_property
    def _edges(self) -> sparse.csr_array:
        """Each once, from the node that is in fewer pairs. A repeated word makes no edge."""
        node = np.zeros(self.words.max(initial=0) + 1, dtype=np.int32)
        node[self.words] = np.arange(size := len(self.words))
        distinct = self.first != self.second
        one, other = node[self.first[distinct]], node[self.second[distinct]]
        rank = np.empty(size, dtype=np.int32)
        rank[np.argsort(np.bincount(one, minlength=size) + np.bincount(other, minlength=size), stable=True)] = range(
            size
        )
        upward = rank[one] < rank[other]
        ends = (np.where(upward, one, other), np.where(upward, other, one))
        return sparse.csr_array((self.weights[distinct], ends), shape=(size, size))

    def centrality(self, *, weighted: bool) -> Floats:
        """Eigenvector centrality, at unit length. Weighted, an edge has the sum of its two directions."""
        edges = self._edges
        if not edges.nnz:
            return np.zeros(len(self.words))
        strengths = edges.data / edges.data.max() if weighted else np.ones(edges.nnz)
        forwards = sparse.csr_array((strengths, edges.indices, edges.indptr), shape=edges.shape)
        backwards = forwards.T
        adjacency = LinearOperator(edges.shape, lambda scores: forwards @ scores + backwards @ scores, dtype=float)
        start = np.ones(len(self.words))
        _, vectors = eigsh(
            adjacency, 1, which="LA", v0=start, ncv=min(LANCZOS_VECTORS, len(start)), tol=TOLERANCE, rng=0
        )
        return np.abs(vectors[:, 0])

    def clustering(self) -> Floats:
        """The share of pairs of a word's neighbours that are neighbours too, unweighted; 0 with fewer than two."""
        from modeling.representations.patterns import word_loops

        edges, triangles = self._edges, np.zeros(len(self.words), dtype=np.int64)
        word_loops.count_triangles(edges.indptr.astype(np.int64), edges.indices.astype(np.uint32), triangles)
        degree = np.diff(edges.indptr) + np.bincount(edges.indices, minlength=len(triangles))
        return 2 * triangles / np.maximum(degree * (degree - 1), 1)
