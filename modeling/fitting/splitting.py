"""Split people into folds, keeping each unit whole."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from modeling.arrays import Integers


class OverlapError(Exception):
    """Someone, or their family, would be on both sides of a split."""


def require_apart(training_units: Integers, held_out_units: Integers) -> None:
    if np.isin(held_out_units, training_units).any():
        raise OverlapError("a participant or family is in both the training and the held-out part")


def cv_groups(people: int, links: Iterable[tuple[int, int]]) -> Integers:
    """A number for each person, shared by all who are linked directly or through others."""
    pairs = np.array(list(links), dtype=np.intp).reshape(-1, 2)
    graph = sparse.coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(people, people))
    return connected_components(graph, directed=False)[1].astype(np.intp)


def strata(y: Integers, language: np.ndarray) -> Integers:
    """A number for each class in each language. With one language, it is the class."""
    return y + (y.max() + 1) * np.unique(language, return_inverse=True)[1]


def class_counts(y: Integers, cv_group: Integers) -> tuple[Integers, Integers]:
    """How many people of each class each unit holds, and each person's row in that table."""
    names, row = np.unique(cv_group, return_inverse=True)
    counts = np.zeros((len(names), y.max() + 1), dtype=np.intp)
    np.add.at(counts, (row, y), 1)
    return counts, row


def stratified(y: Integers, cv_group: Integers, folds: int, rng: np.random.Generator) -> Integers:
    """Each person's fold. Large CV groups are placed first, each where its classes are scarcest."""
    counts, row = class_counts(y, cv_group)
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    shuffled = rng.permutation(len(counts))
    load = np.zeros((folds, counts.shape[1]))
    placed = np.empty(len(counts), dtype=np.intp)
    for number in shuffled[np.argsort(-counts.sum(axis=1)[shuffled], kind="stable")].tolist():
        placed[number] = fold = np.argmin(load @ (shares[number] + 1e-9))  # ties go to the smallest fold
        load[fold] += shares[number]
    return placed[row]


def smallest_class(y: Integers, cv_group: Integers, classes: int) -> tuple[int, int]:
    """The class that the fewest CV groups hold, and their number."""
    held = np.bincount(np.unique(cv_group * classes + y) % classes, minlength=classes)
    return int(held.argmin()), int(held.min())
