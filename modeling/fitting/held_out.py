"""The folds' outputs, arranged for statistics."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from modeling.arrays import Floats, Integers
from modeling.fitting.cohort import Cohort, Fold
from modeling.records.outputs import MEAN, Outputs
from modeling.statistics.auc import Auc, Block, auc, within
from modeling.statistics.regression import RegressionMetrics, Repeat

Pick = Callable[[Outputs], Any]  # one of a person's outputs, or None if they lack it


def _margins(outputs: Outputs) -> list[float]:
    return outputs.margins


class HeldOut:
    def __init__(
        self,
        folds: Sequence[Fold],
        outputs: Sequence[Mapping[int, Outputs]],
        y: Integers,
        cv_group: Integers,
        language: Any,
        target: Floats,
    ) -> None:
        """`outputs` has each fold's people. The arrays are by person; `target` is used only to predict a score."""
        self.y, self.cv_group, self.language, self.target = y, cv_group, language, target
        self.folds = list(zip(folds, outputs, strict=True))
        people = [person for fold, held in self.folds if fold.scored for person in held]
        self.scored: Integers = np.unique(np.array(people, dtype=np.intp))

    @classmethod
    def of(cls, cohort: Cohort, folds: Sequence[Fold], outputs: Sequence[Mapping[int, Outputs]]) -> Self:
        return cls(folds, outputs, cohort.y, cohort.people.cv_group, cohort.people.language, cohort.outcomes)

    def mean(self, pick: Pick) -> Floats:
        """For each scored person, over the folds that held them out."""
        blocks = self._values(pick)
        sums, times = np.zeros((len(self.y), blocks[0][1].shape[1] if blocks else 1)), np.zeros(len(self.y))
        for people, values in blocks:
            sums[people] += values
            times[people] += 1
        return sums[self.scored] / times[self.scored, None]

    @cached_property
    def probabilities(self) -> Floats:
        return self.mean(lambda outputs: outputs.probabilities)

    def blocks(self, pick: Pick = _margins, *, checks: bool = False) -> list[Block]:
        """Scores, in the sets within which they may be compared. With `checks`, from the shortcut checks' folds."""
        blocks = self._values(pick, checks=checks)
        if checks or not blocks:
            return blocks
        if self.folds[0][0].pooled:
            blocks = [(np.concatenate([who for who, _ in blocks]), np.vstack([scores for _, scores in blocks]))]
        # Across languages, a model could rank people by the language that they speak.
        return [block for code in sorted(set(self.language)) for block in within(blocks, self.language == code)]

    def auc(self, blocks: list[Block] | None = None, labels: list[int] | None = None) -> Auc | None:
        """Of the method itself, unless other blocks are given."""
        blocks = self.blocks() if blocks is None else blocks
        return auc(blocks, self.y, self.cv_group, labels, crossed=len(self.folds) > 1)

    def regression(self, pick: Pick = _margins, *, checks: bool = False, only: Any = None) -> RegressionMetrics:
        """Of the method's predicted score, unless another is picked. `only` is a mask of people."""
        repeats: dict[tuple[int, str], list[tuple[int, float, float]]] = {}
        for fold, held in self._folds(checks):
            rows = repeats.setdefault((fold.repeat, fold.story), [])
            rows += [(n, pick(o)[0], o.shortcuts[MEAN][0]) for n, o in held.items() if only is None or only[n]]
        arranged = [Repeat(*map(np.array, zip(*rows, strict=True))) for rows in repeats.values() if rows]
        return RegressionMetrics(arranged, self.target, self.cv_group, crossed=len(self.folds) > 1)

    def decisions(self, pick: Pick = lambda outputs: outputs.decision) -> Integers:
        """Each scored person's majority decision. A tie goes to the class with the highest probability."""
        votes = np.zeros((len(self.y), self.probabilities.shape[1]))
        for people, decided in self._values(pick):
            votes[people, decided] += 1
        return np.argmax(votes[self.scored] + 1e-3 * self.probabilities, axis=1)

    def of_candidate(self, key: str) -> tuple[list[Block], Integers]:
        """Its scores and its decisions. A run's only candidate has the run's own."""
        blocks = self.blocks(lambda outputs: outputs.candidate_margins.get(key, outputs.margins))
        return blocks, self.decisions(lambda outputs: outputs.candidate_decisions.get(key, outputs.decision))

    def _folds(self, checks: bool) -> list[tuple[Fold, Mapping[int, Outputs]]]:
        return [(fold, held) for fold, held in self.folds if (fold.checked if checks else fold.scored)]

    def _values(self, pick: Pick, *, checks: bool = False) -> list[tuple[Integers, Any]]:
        blocks = []
        for _, held in self._folds(checks):
            values = {person: value for person, outputs in held.items() if (value := pick(outputs)) is not None}
            if values:
                blocks.append((np.array(list(values)), np.array(list(values.values()))))
        return blocks
