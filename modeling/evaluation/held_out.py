"""The folds' outcomes, arranged for statistics."""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import getitem
from typing import Any

import numpy as np

from modeling.evaluation.auc import Auc, Block, auc, within
from modeling.evaluation.designs import Fold
from modeling.evaluation.plan import Cohort
from modeling.representations.columns import Floats, Integers

Notes = Mapping[int, Mapping[str, Any]]  # what one fold says about each of its held-out people


class HeldOut:
    def __init__(
        self, folds: Sequence[Fold], notes: Sequence[Notes], y: Integers, unit: Integers, language: Any, classes: int
    ) -> None:
        self.y, self.unit, self.language = y, unit, language
        self.folds = list(zip(folds, notes, strict=True))
        self.shape = (len(y), classes)
        sums, times = np.zeros(self.shape), np.zeros(len(y))
        for who, probabilities in self._values("probabilities"):
            sums[who] += probabilities
            times[who] += 1
        self.scored: Integers = np.flatnonzero(times)
        self.probabilities: Floats = sums[self.scored] / times[self.scored, None]

    @classmethod
    def of(cls, cohort: Cohort, folds: Sequence[Fold], notes: Sequence[Notes]) -> "HeldOut":
        return cls(folds, notes, cohort.y, cohort.people.unit, cohort.people.language, len(cohort.classes))

    def blocks(self, *path: str, checks: bool = False) -> list[Block]:
        """The scores that stand at `path` in each person's notes, in the sets within which they may be compared."""
        blocks = self._values(*path, checks=checks)
        if checks or not blocks:
            return blocks
        if self.folds[0][0].pooled:
            blocks = [(np.concatenate([who for who, _ in blocks]), np.vstack([scores for _, scores in blocks]))]
        # Across languages, a model could rank people by the language that they speak.
        return [block for code in sorted(set(self.language)) for block in within(blocks, self.language == code)]

    def by_repeat(self, *path: str, beside: str, checks: bool = False) -> list[tuple[Integers, Floats, Floats]]:
        """For each repeat (and held-out story): its people, their scores, and those of the shortcut `beside`."""
        repeats: dict[tuple[int, str], list[tuple[int, Any, Any]]] = {}
        for fold, notes in self.folds:
            for person, note in notes.items() if (fold.checked if checks else fold.scored) else ():
                entry = (person, reduce(getitem, path, note), note["shortcuts"][beside])
                repeats.setdefault((fold.repeat, fold.story), []).append(entry)
        return [
            (np.array(who), np.array(a), np.array(b)) for who, a, b in (zip(*r, strict=True) for r in repeats.values())
        ]

    def auc(self, blocks: list[Block] | None = None, labels: list[int] | None = None) -> Auc | None:
        """Of the method itself, unless other blocks are given."""
        blocks = self.blocks("margins") if blocks is None else blocks
        return auc(blocks, self.y, self.unit, labels, crossed=len(self.folds) > 1)

    def decisions(self, *path: str) -> Integers:
        """Each scored person's majority decision. A tie goes to the class with the highest probability."""
        votes = np.zeros(self.shape)
        for who, decided in self._values(*path):
            votes[who, decided] += 1
        return np.argmax(votes[self.scored] + 1e-3 * self.probabilities, axis=1)

    def _values(self, *path: str, checks: bool = False) -> list[tuple[Integers, Any]]:
        found = []
        for fold, notes in self.folds:
            if fold.checked if checks else fold.scored:
                values: Mapping[int, Any] = notes
                for key in path:
                    values = {person: note[key] for person, note in values.items() if key in note}
                if values:
                    found.append((np.array(list(values)), np.array(list(values.values()))))
        return found
