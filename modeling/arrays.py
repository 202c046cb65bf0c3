"""The array types of the science packages, and small operations on them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.float64]


Integers = NDArray[np.intp]


Names = NDArray[np.object_]


def objects(values: Iterable[Any]) -> NDArray[np.object_]:
    return np.fromiter(values, dtype=object)


def dense(X: Any) -> Any:
    return X.toarray() if sparse.issparse(X) else X


def membership(owner: Integers, owners: int) -> sparse.csr_array:
    """A matrix that sums rows by their owner."""
    rows = np.argsort(owner, kind="stable").astype(np.int32)
    ends = np.concatenate(([0], np.cumsum(np.bincount(owner, minlength=owners)))).astype(np.int32)
    return sparse.csr_array((np.ones(len(rows), dtype=np.float32), rows, ends), shape=(owners, len(rows)))


def class_weights(y: Integers, person: Integers) -> Floats:
    per_row = 1 / np.bincount(person)[person]
    per_class = np.bincount(y, per_row)
    return per_row * (len(y) / (len(per_class) * per_class))[y]
