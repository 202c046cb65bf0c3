"""Fit a method to training samples. Tuning, choosing and calibrating all use inner folds of those same samples."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from modeling.evaluation import splitting, steps
from modeling.evaluation.auc import fold_auc
from modeling.evaluation.blending import blend_weights
from modeling.evaluation.calibration import Calibration, NoCalibration
from modeling.evaluation.designs import FEWEST_TO_TRAIN
from modeling.evaluation.method import Setup
from modeling.evaluation.plan import Candidate, Plan
from modeling.evaluation.steps import Cell, Examples, Features
from modeling.representations.columns import Floats, Integers
from modeling.representations.table import Names, Table

FEWEST_FOR_OWN_MODEL = 10  # units of each class, for a gender to be modelled separately


@dataclass(frozen=True)
class Prediction:
    people: Integers  # sorted
    margins: Floats  # people × classes
    probabilities: Floats
    decisions: Integers


@dataclass(frozen=True)
class Fitted:
    """A candidate with its best cell, refitted on all the training rows."""

    candidate: Candidate
    cell: Cell
    merit: float  # on the inner folds
    inner_margins: Floats  # of the training people, each from a model that had not seen them
    features: Features
    estimator: Any
    calibration: Calibration
    setup: Setup
    blend: tuple[tuple[float, "Fitted"], ...] = ()  # if any, it scores by these; the other fields are the heaviest's

    @property
    def members(self) -> list[tuple[float, "Fitted"]]:
        """The fitted candidates whose margins make up this one's scores, with their weights."""
        return list(self.blend) or [(1.0, self)]

    @property
    def feature_names(self) -> Names:
        return np.asarray(self.features.transformer.get_feature_names_out(), dtype=object)

    def scores(self, samples: Table) -> Floats:
        """The classifier's own scores, averaged within each person."""
        if self.blend:
            return _joined(self.blend, [each.calibration.margins(each.scores(samples)) for _, each in self.blend])
        rows = self.candidate.representation.rows(samples, self.setup.options)
        people = np.unique(samples.person)
        if not len(rows):
            return np.full((len(people), len(self.calibration.priors)), np.nan)
        return steps.person_means(steps.scores(self.estimator, self.features.transform(rows)), rows.person, people)


class Tuned:
    """Every candidate of a plan, tuned on the same inner folds, and the one that did best there."""

    def __init__(self, plan: Plan, samples: Table, y: Integers, setup: Setup) -> None:
        """`y` holds the class or the score of each sample's person."""
        self.plan, self.samples, self.setup = plan, samples, setup
        self.people, first = np.unique(samples.person, return_index=True)
        self.y, unit = y[first], samples.unit[first]
        label = steps.classes_of(self.y)
        self.classes = int(label.max()) + 1
        count = min(plan.options["inner_folds"], splitting.smallest_class(label, unit, self.classes)[1])
        strata = splitting.strata(label, samples.language[first])
        self.inner_fold = splitting.stratified(strata, unit, count, np.random.default_rng(setup.seed))
        fitted: dict[str, Fitted] = {}
        for _, same in groupby(sorted(plan.candidates, key=_input), key=_input):
            fitted |= {each.candidate.key: each for each in self._tune(list(same), samples)}
        self.candidates = {candidate.key: fitted[candidate.key] for candidate in plan.candidates}
        self.best = max(self.candidates.values(), key=lambda each: each.merit)
        if plan.method.blend and len(self.candidates) > 1:
            self.best = self._blend(list(self.candidates.values()))

    def _blend(self, parts: list[Fitted]) -> Fitted:
        prior = np.array([self.plan.method.blend[each.candidate.representation.key] for each in parts])
        margins = [each.inner_margins for each in parts]
        blend = tuple(zip(blend_weights(margins, self.y, prior).tolist(), parts, strict=True))
        scores, heaviest = _joined(blend, margins), max(blend, key=lambda part: part[0])[1]
        calibration = type(heaviest.calibration).fit(scores, self.y)
        return replace(heaviest, blend=blend, calibration=calibration, inner_margins=calibration.margins(scores))

    def _tune(self, candidates: list[Candidate], samples: Table) -> Iterator[Fitted]:
        """These candidates take the same input, which is therefore computed once for each inner fold."""
        rows = candidates[0].representation.rows(samples, self.plan.options)
        owner = np.searchsorted(self.people, rows.person)
        y, row_fold = self.y[owner], self.inner_fold[owner]
        grids = [steps.cells(candidate.classifier) for candidate in candidates]
        inner = [np.full((len(grid), len(self.people), self.classes), np.nan) for grid in grids]
        for fold in np.unique(row_fold):
            training, held_out = rows.take(row_fold != fold), rows.take(row_fold == fold).blind()
            splitting.require_apart(training.unit, held_out.unit)
            features, examples = self._learn(candidates[0], training, y[row_fold != fold])
            X, here = features.transform(held_out), self.inner_fold == fold
            for candidate, scores in zip(candidates, inner, strict=True):
                for cell, row_scores in enumerate(steps.grid_scores(candidate.classifier, examples, X, self.setup)):
                    scores[cell, here] = steps.person_means(row_scores, held_out.person, self.people[here])
        features, examples = self._learn(candidates[0], rows, y)
        for candidate, grid, scores in zip(candidates, grids, inner, strict=True):
            merits = [self._merit(each) for each in scores]
            best = int(np.argmax(merits))
            estimator = steps.fit(candidate.classifier, grid[best], examples, self.setup)
            calibration = (NoCalibration if self.plan.method.numeric else Calibration).fit(scores[best], self.y)
            margins = calibration.margins(scores[best])
            yield Fitted(candidate, grid[best], merits[best], margins, features, estimator, calibration, self.setup)

    def _learn(self, candidate: Candidate, rows: Table, y: Integers) -> tuple[Features, Examples]:
        if len(np.unique(y)) < self.classes:
            raise ValueError("a class has too few usable participants to be split again for tuning")
        features = Features(self.plan, candidate.representation, candidate.classifier.takes_counts, self.setup)
        return features, Examples.balanced(features.fit_transform(rows, y), y, rows, self.setup)

    def _merit(self, scores: Floats) -> float:
        measure = _MEASURES["error" if self.plan.method.numeric else self.plan.options["tuning"]]
        known = np.isfinite(scores[:, 0])
        folds = [known & (self.inner_fold == fold) for fold in np.unique(self.inner_fold)]
        merits = [merit for here in folds if not np.isnan(merit := measure(scores[here], self.y[here]))]
        return round(float(np.mean(merits)), 10) if merits else 0.0  # rounded, so that equal merits tie


class Model:
    """What evaluation, prediction and replay all use: one tuned model, or one for each gender or language."""

    def __init__(self, plan: Plan, samples: Table, y: Integers, setup: Setup) -> None:
        """`y` holds the class or the score of each sample's person."""
        self.plan, self.samples, self.y, self.setup = plan, samples, y, setup
        label, stratum = steps.classes_of(y), self._strata(samples)
        self.classes = int(label.max()) + 1
        self.own: dict[str, Tuned] = {}
        fewest = FEWEST_TO_TRAIN if plan.separate == "language" else FEWEST_FOR_OWN_MODEL
        for name in np.unique(stratum):
            here = stratum == name
            if name and splitting.smallest_class(label[here], samples.unit[here], self.classes)[1] >= fewest:
                self.own[name] = Tuned(plan, samples.take(here), y[here], setup)

    @cached_property
    def pooled(self) -> Tuned:
        return Tuned(self.plan, self.samples, self.y, self.setup)

    @property
    def parts(self) -> dict[str, Tuned]:
        """The separate models by their gender or language, or else the pooled one under ""."""
        return self.own or {"": self.pooled}

    def route(self, samples: Table) -> Iterator[tuple[Tuned, Table]]:
        """Each tuned model, with the samples that it is to score."""
        stratum = self._strata(samples)
        stratum = np.where(np.isin(stratum, list(self.own)), stratum, "")
        for name in np.unique(stratum):
            yield self.own[name] if name else self.pooled, samples.take(stratum == name) if self.own else samples

    def predict(self, samples: Table, candidate: str = "") -> Prediction:
        """By the candidate that the inner folds chose, unless one is named."""
        people = np.unique(samples.person)
        margins, probabilities = np.empty((2, len(people), self.classes))
        decisions = np.empty(len(people), dtype=np.intp)
        for tuned, part in self.route(samples):
            fitted = tuned.candidates[candidate] if candidate else tuned.best
            here = np.isin(people, part.person)
            margins[here] = fitted.calibration.margins(fitted.scores(part))
            probabilities[here] = fitted.calibration.probabilities(margins[here])
            decisions[here] = fitted.calibration.decisions(margins[here])
        return Prediction(people, margins, probabilities, decisions)

    def inner_margins(self) -> Floats:
        people = np.unique(self.samples.person)
        margins = np.empty((len(people), self.classes))
        for tuned, part in self.route(self.samples.only()):
            margins[np.isin(people, part.person)] = tuned.best.inner_margins[np.isin(tuned.people, part.person)]
        return margins

    def _strata(self, samples: Table) -> Names:
        """A person belongs where their first sample does."""
        if self.plan.separate == "none":
            return np.full(len(samples), "", dtype=object)
        _, first, owner = np.unique(samples.person, return_index=True, return_inverse=True)
        return getattr(samples, self.plan.separate)[first][owner]


def _joined(blend: tuple[tuple[float, Fitted], ...], margins: list[Floats]) -> Floats:
    """Predicted numbers are joined about the training mean, and margins about zero."""
    first = blend[0][1].calibration
    centre = first.centre if isinstance(first, NoCalibration) else 0
    return centre + np.sum([weight * (each - centre) for (weight, _), each in zip(blend, margins, strict=True)], axis=0)


def _input(candidate: Candidate) -> tuple[str, bool]:
    return candidate.representation.key, candidate.classifier.takes_counts


def _f1(scores: Floats, y: Integers) -> float:
    """Of the cases; with more classes, the mean over classes."""
    decided, classes = scores.argmax(axis=1), scores.shape[1]
    either = np.bincount(y, minlength=classes) + np.bincount(decided, minlength=classes)
    each = 2 * np.bincount(y[decided == y], minlength=classes) / np.maximum(either, 1)
    return float(each[1] if classes == 2 else each.mean())


_MEASURES: dict[str, Any] = {"auc": fold_auc, "f1": _f1, "error": lambda scores, y: -np.mean((scores[:, 0] - y) ** 2)}
