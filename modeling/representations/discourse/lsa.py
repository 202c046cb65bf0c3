"""Latent semantic analysis: log-entropy weights, then a truncated singular value decomposition."""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from modeling.arrays import Floats, Names
from modeling.representations.columns import Counts

MOST_EXACT = 2_000  # passages; beyond them the decomposition is randomised, and its cost grows only in proportion
_MOST_DENSE = 1_000_000  # cells


class Space:
    """Made of the words that two or more passages use, in at most half as many dimensions as there are passages.

    With every dimension kept, nothing would be reduced, and passages would be alike only by the words they share.
    """

    def __init__(self, passages: Counts, dimensions: int) -> None:
        matrix, size = passages.matrix, passages.matrix.shape[0]
        columns, counts, width = matrix.indices, matrix.data.astype(float), matrix.shape[1]
        kept = np.flatnonzero(np.bincount(columns, minlength=width) > 1)
        totals = np.bincount(columns, counts, width)[kept]
        negative_entropy = np.bincount(columns, counts * np.log(counts), width)[kept] / totals - np.log(totals)
        self.names, self.weights = passages.names[kept], 1 + negative_entropy / np.log(max(size, 2))
        self._columns = (passages.names, np.full(width, -1, dtype=np.int32))
        self._columns[1][kept] = np.arange(len(kept))
        weighted = self._weighted(passages)
        self.word_vectors = _right_singular_vectors(weighted, min(dimensions, max(size // 2, 1), len(kept)))
        self.passages: Floats = weighted @ self.word_vectors

    def vectors(self, passages: Counts) -> Floats:
        """Each passage is the weighted sum of its words' vectors."""
        return self._weighted(passages) @ self.word_vectors

    def _weighted(self, passages: Counts) -> Floats | sparse.csr_array:
        matrix = passages.matrix
        columns = self._places(passages.names)[matrix.indices]
        known = columns >= 0
        cells = np.log1p(matrix.data[known].astype(float)) * self.weights[columns[known]]
        ends = np.concatenate(([0], np.cumsum(known)))[matrix.indptr]
        weighted = sparse.csr_array((cells, columns[known], ends), shape=(matrix.shape[0], len(self.names)))
        return weighted.toarray() if matrix.shape[0] * len(self.names) <= _MOST_DENSE else weighted

    def _places(self, names: Names) -> np.ndarray:
        """Words are found by name, so a space can read another cohort's table."""
        if self._columns[0] is not names:
            place = {name: number for number, name in enumerate(self.names)}
            self._columns = (names, np.array([place.get(name, -1) for name in names], dtype=np.int32))
        return self._columns[1]


def _right_singular_vectors(weighted: Floats | sparse.csr_array, dimensions: int) -> Floats:
    if not dimensions:
        return np.empty((weighted.shape[1], 0))
    if weighted.shape[0] > MOST_EXACT:
        return np.ascontiguousarray(randomized_svd(weighted, dimensions, n_iter=4, random_state=0)[2].T)
    products = weighted @ weighted.T
    squares, left = np.linalg.eigh(products.toarray() if isinstance(products, sparse.sparray) else products)
    kept = np.flatnonzero(squares > 1e-10 * max(squares[-1], 1))[::-1][:dimensions]
    return weighted.T @ (left[:, kept] / np.sqrt(squares[kept]))


def unit_length(vectors: Floats) -> Floats:
    """A passage without a known word stays at zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
