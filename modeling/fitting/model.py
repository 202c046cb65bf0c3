"""Fit a method to training samples. Tuning, choosing and calibrating all use inner folds of those same samples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
from sklearn.metrics import f1_score

from loquela.errors import UserError
from modeling.arrays import Floats, Integers, Names
from modeling.classifiers.base import Setup
from modeling.fitting import joint, splitting, steps
from modeling.fitting.blending import blend_weights
from modeling.fitting.calibration import Calibration, NoCalibration
from modeling.fitting.cohort import FEWEST_TO_TRAIN
from modeling.fitting.norms import Norms, within_classes
from modeling.fitting.spec import Candidate, ModelSpec
from modeling.fitting.steps import Examples, Features, Params
from modeling.representations.table import Table
from modeling.statistics.auc import classes_ranked, fold_auc

FEWEST_FOR_OWN_MODEL = 10  # CV groups of each class, for a gender to be modelled separately


@dataclass(frozen=True)
class Prediction:
    people: Integers  # sorted
    margins: Floats  # people × classes
    probabilities: Floats
    decisions: Integers
    priors: Floats  # that each person's probabilities assume


def majority(results: Sequence[Prediction]) -> Prediction:
    """Several models' mean scores for the same people, and the decision that most of them made."""
    margins, probabilities, priors = (
        np.mean([getattr(each, name) for each in results], axis=0) for name in ("margins", "probabilities", "priors")
    )
    votes = sum(np.eye(margins.shape[1])[each.decisions] for each in results) + 1e-3 * probabilities
    decisions = votes.argmax(axis=1)
    # A few sure models can pull the mean across the threshold. The least sure of the majority then speaks for it.
    for row in np.flatnonzero((probabilities / priors).argmax(axis=1) != decisions):
        agreeing = [each for each in results if each.decisions[row] == decisions[row]]
        nearest = agreeing[int(np.argmin([each.probabilities[row, decisions[row]] for each in agreeing]))]
        probabilities[row], priors[row] = nearest.probabilities[row], nearest.priors[row]
    return Prediction(results[0].people, margins, probabilities, decisions, priors)


@dataclass(frozen=True)
class Fitted:
    """A candidate with its best cell, refitted on all the training rows."""

    candidate: Candidate
    params: Params
    inner_cv_score: float  # on the inner folds
    inner_margins: Floats  # of the training people, each from a model that had not seen them
    features: Features
    estimator: Any
    calibration: Calibration
    setup: Setup
    blend: tuple[tuple[float, "Fitted"], ...] = ()  # if any, it scores by these; the other fields are the heaviest's
    norms: Norms | None = None  # what is taken off the blend's scores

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
            joined = _joined(self.blend, [each.calibration.margins(each.scores(samples)) for _, each in self.blend])
            return joined - self.norms.expected(samples.only().by_person()) if self.norms else joined
        rows = self.candidate.representation.rows(samples, self.setup.options)
        people = np.unique(samples.person)
        if not len(rows):
            return np.full((len(people), len(self.calibration.priors)), np.nan)
        return steps.person_means(steps.scores(self.estimator, self.features.transform(rows)), rows.person, people)


class CandidateSearch:
    """Every candidate of a spec, tuned on the same inner folds, and the one that did best there."""

    def __init__(self, spec: ModelSpec, samples: Table, y: Integers, setup: Setup) -> None:
        """`y` holds the class or the score of each sample's person."""
        self.spec, self.samples, self.setup = spec, samples, setup
        self.people, first = np.unique(samples.person, return_index=True)
        self.y, cv_group = y[first], samples.cv_group[first]
        label = steps.class_labels(self.y)
        self.classes = int(label.max()) + 1
        count = min(spec.options["inner_folds"], splitting.smallest_class(label, cv_group, self.classes)[1])
        strata = splitting.strata(label, samples.language[first])
        self.inner_fold = splitting.stratified(strata, cv_group, count, np.random.default_rng(setup.seed))
        self.dropped: dict[str, str] = {}  # representations that a blend cannot use here, with the reason
        if spec.joint:
            self.best = self._fit_jointly()
            self.candidates = {each.candidate.key: each for _, each in self.best.blend}
            return
        fitted: dict[str, Fitted] = {}
        usable = [candidate for candidate, _, _ in self._parts()] if spec.blend else spec.candidates
        for _, same in groupby(sorted(usable, key=_input), key=_input):
            fitted |= {each.candidate.key: each for each in self._tune(list(same), samples)}
        self.candidates = {candidate.key: fitted[candidate.key] for candidate in usable}
        self.best = max(self.candidates.values(), key=lambda each: each.inner_cv_score)
        if spec.blend and len(self.candidates) > 1:
            self.best = self._blend(list(self.candidates.values()))

    def _fit_jointly(self) -> Fitted:
        usable, people, numeric = self._parts(), self.samples.only().by_person(), steps.is_numeric(self.y)
        members = self.y[:, None] if numeric else np.eye(self.classes)[self.y][:, classes_ranked(self.classes)]
        norms = None if numeric else Norms.of(people)
        nuisance = (people.language[:, None] == np.unique(people.language)).astype(float)
        if norms:
            nuisance = np.hstack((nuisance, within_classes(norms.terms(people), self.y)))
        priors = np.array([self.spec.blend[candidate.representation.key] for candidate, _, _ in usable])
        if "en" not in people.language:
            priors *= [candidate.representation.beyond_english for candidate, _, _ in usable]
        targets = members - members.mean(axis=0)
        fit = joint.fit_jointly([part for _, _, part in usable], priors, targets, nuisance, self.inner_fold)
        scale, mean = (joint.best_scale(fit.inner_scores, targets), self.y.mean()) if numeric else (1.0, 0.0)
        final, inner = fit.scores, mean + scale * fit.inner_scores
        if self.classes == 2:
            final, inner = np.hstack((-final, final)), np.hstack((-inner, inner))
        if norms:
            inner_norms, norms = (norms.fitted(people, self.y, scores, inner) for scores in (inner, final))
            inner = inner - inner_norms.expected(people)
        calibration = self.spec.calibration.fit(inner, self.y)
        margins, params, blend = calibration.margins(inner), {"alpha": fit.penalty}, []
        for share, (candidate, features, part) in zip(fit.shares.tolist(), usable, strict=True):
            weights = scale * part.weights(fit.dual).T.astype(float)
            estimator = joint.Weights(weights, mean - weights @ part.mean, self.classes == 2)
            member = Fitted(
                candidate,
                params,
                fit.inner_correlation,
                margins,
                features,
                estimator,
                calibration.unscaled(),
                self.setup,
            )
            blend.append((share, member))
        heaviest = max(blend, key=lambda pair: pair[0])[1]
        return replace(heaviest, blend=tuple(blend), calibration=calibration, norms=norms)

    def _parts(self) -> list[tuple[Candidate, Features, joint.Part]]:
        usable = []
        for candidate in self.spec.candidates:
            rows = candidate.representation.rows(self.samples, self.spec.options)
            owner = np.searchsorted(self.people, rows.person)
            features = Features(self.spec, candidate.representation, False, self.setup)
            try:
                if len(np.unique(steps.class_labels(self.y)[owner])) < self.classes:
                    raise ValueError("some class has no sample of the kind that it reads")
                part = joint.Part(features.fit_transform(rows, self.y[owner]), owner)
            except (ValueError, UserError) as reason:
                self.dropped[candidate.representation.key] = str(reason)
            else:
                usable.append((candidate, features, part))
        if not usable:
            raise ValueError(f"no representation can be used, since {next(iter(self.dropped.values()))}")
        return usable

    def _blend(self, parts: list[Fitted]) -> Fitted:
        prior = np.array([self.spec.blend[each.candidate.representation.key] for each in parts])
        margins = [each.inner_margins for each in parts]
        blend = tuple(zip(blend_weights(margins, self.y, prior).tolist(), parts, strict=True))
        scores, heaviest = _joined(blend, margins), max(blend, key=lambda part: part[0])[1]
        calibration = type(heaviest.calibration).fit(scores, self.y)
        return replace(heaviest, blend=blend, calibration=calibration, inner_margins=calibration.margins(scores))

    def _tune(self, candidates: list[Candidate], samples: Table) -> Iterator[Fitted]:
        """These candidates take the same input, which is therefore computed once for each inner fold."""
        rows = candidates[0].representation.rows(samples, self.spec.options)
        owner = np.searchsorted(self.people, rows.person)
        y, row_fold = self.y[owner], self.inner_fold[owner]
        grids = [steps.cells(candidate.classifier) for candidate in candidates]
        inner = [np.full((len(grid), len(self.people), self.classes), np.nan) for grid in grids]
        for fold in np.unique(row_fold):
            training, held_out = rows.take(row_fold != fold), rows.take(row_fold == fold).blind()
            splitting.require_apart(training.cv_group, held_out.cv_group)
            features, examples = self._learn(candidates[0], training, y[row_fold != fold])
            X, here = features.transform(held_out), self.inner_fold == fold
            for candidate, scores in zip(candidates, inner, strict=True):
                for params, row_scores in enumerate(steps.grid_scores(candidate.classifier, examples, X, self.setup)):
                    scores[params, here] = steps.person_means(row_scores, held_out.person, self.people[here])
        features, examples = self._learn(candidates[0], rows, y)
        for candidate, grid, scores in zip(candidates, grids, inner, strict=True):
            inner_cv_scores = [self._inner_cv_score(each) for each in scores]
            best = int(np.argmax(inner_cv_scores))
            estimator = steps.fit(candidate.classifier, grid[best], examples, self.setup)
            calibration = self.spec.calibration.fit(scores[best], self.y)
            margins = calibration.margins(scores[best])
            yield Fitted(
                candidate, grid[best], inner_cv_scores[best], margins, features, estimator, calibration, self.setup
            )

    def _learn(self, candidate: Candidate, rows: Table, y: Integers) -> tuple[Features, Examples]:
        if len(np.unique(y)) < self.classes:
            raise ValueError("a class has too few usable participants to be split again for tuning")
        features = Features(self.spec, candidate.representation, candidate.classifier.takes_counts, self.setup)
        return features, Examples.balanced(features.fit_transform(rows, y), y, rows, self.setup)

    def _inner_cv_score(self, scores: Floats) -> float:
        measure = _SCORERS[self.spec.scoring]
        known = np.isfinite(scores[:, 0])
        folds = [known & (self.inner_fold == fold) for fold in np.unique(self.inner_fold)]
        inner_cv_scores = [
            inner_cv_score for here in folds if not np.isnan(inner_cv_score := measure(scores[here], self.y[here]))
        ]
        return (
            round(float(np.mean(inner_cv_scores)), 10) if inner_cv_scores else 0.0
        )  # rounded, so that equal merits tie


class Model:
    """What evaluation, prediction and replay all use: one tuned model, or one for each gender or language."""

    def __init__(self, spec: ModelSpec, samples: Table, y: Integers, setup: Setup) -> None:
        """`y` holds the class or the score of each sample's person."""
        self.spec, self.samples, self.y, self.setup = spec, samples, y, setup
        label, stratum = steps.class_labels(y), self._strata(samples)
        self.classes = int(label.max()) + 1
        self.own: dict[str, CandidateSearch] = {}
        fewest = FEWEST_TO_TRAIN if spec.separate == "language" else FEWEST_FOR_OWN_MODEL
        for name in np.unique(stratum):
            here = stratum == name
            if name and splitting.smallest_class(label[here], samples.cv_group[here], self.classes)[1] >= fewest:
                self.own[name] = CandidateSearch(spec, samples.take(here), y[here], setup)

    @cached_property
    def pooled(self) -> CandidateSearch:
        return CandidateSearch(self.spec, self.samples, self.y, self.setup)

    @property
    def parts(self) -> dict[str, CandidateSearch]:
        """The separate models by their gender or language, or else the pooled one under ""."""
        return self.own or {"": self.pooled}

    def route(self, samples: Table) -> Iterator[tuple[CandidateSearch, Table]]:
        """Each tuned model, with the samples that it is to score."""
        stratum = self._strata(samples)
        stratum = np.where(np.isin(stratum, list(self.own)), stratum, "")
        for name in np.unique(stratum):
            yield self.own[name] if name else self.pooled, samples.take(stratum == name) if self.own else samples

    def predict(self, samples: Table, candidate: str = "") -> Prediction:
        """By the candidate that the inner folds chose, unless one is named."""
        people = np.unique(samples.person)
        margins, probabilities, priors = np.empty((3, len(people), self.classes))
        decisions = np.empty(len(people), dtype=np.intp)
        for search, part in self.route(samples):
            fitted = search.candidates[candidate] if candidate else search.best
            here = np.isin(people, part.person)
            margins[here] = fitted.calibration.margins(fitted.scores(part))
            probabilities[here] = fitted.calibration.probabilities(margins[here])
            decisions[here] = fitted.calibration.decisions(margins[here])
            priors[here] = fitted.calibration.priors
        return Prediction(people, margins, probabilities, decisions, priors)

    def inner_margins(self) -> Floats:
        people = np.unique(self.samples.person)
        margins = np.empty((len(people), self.classes))
        for search, part in self.route(self.samples.only()):
            margins[np.isin(people, part.person)] = search.best.inner_margins[np.isin(search.people, part.person)]
        return margins

    def _strata(self, samples: Table) -> Names:
        """A person belongs where their first sample does."""
        if self.spec.separate == "none":
            return np.full(len(samples), "", dtype=object)
        _, first, owner = np.unique(samples.person, return_index=True, return_inverse=True)
        return getattr(samples, self.spec.separate)[first][owner]


def _joined(blend: tuple[tuple[float, Fitted], ...], margins: list[Floats]) -> Floats:
    """Predicted numbers are joined about the training mean, and margins about zero."""
    first = blend[0][1].calibration
    centre = first.centre if isinstance(first, NoCalibration) else 0
    return centre + np.sum([weight * (each - centre) for (weight, _), each in zip(blend, margins, strict=True)], axis=0)


def _input(candidate: Candidate) -> tuple[str, bool]:
    return candidate.representation.key, candidate.classifier.takes_counts


def _f1(scores: Floats, y: Integers) -> float:
    """Of the cases; with more classes, the mean over classes."""
    average = "binary" if scores.shape[1] == 2 else "macro"
    return float(f1_score(y, scores.argmax(axis=1), labels=range(scores.shape[1]), average=average, zero_division=0))


_SCORERS: dict[str, Any] = {"auc": fold_auc, "f1": _f1, "error": lambda scores, y: -np.mean((scores[:, 0] - y) ** 2)}
