"""One candidate's steps: rows to features, features to a fitted classifier, and its scores."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import has_fit_parameter

from modeling.arrays import Floats, Integers, class_weights
from modeling.classifiers.base import Classifier, Setup
from modeling.classifiers.standardise import Standardise
from modeling.fitting.joint import Weights
from modeling.fitting.spec import ModelSpec
from modeling.representations.base import Representation
from modeling.representations.scaling import RegressOut, WithinLanguage
from modeling.representations.table import Table

Params = Mapping[str, Any]


class Features:
    """A representation fitted to training rows, with the scaling and adjustment that follow it."""

    def __init__(self, spec: ModelSpec, representation: Representation, counts: bool, setup: Setup) -> None:
        build = representation.build_counts if counts else representation.build
        assert build
        self.transformer = build(setup)
        self.standardise = Standardise() if representation.standardise and not counts else None
        self.regress_out = RegressOut(spec.confounders) if spec.options["adjust"] else None
        self.within_language: WithinLanguage | None = None

    def fit_transform(self, rows: Table, y: Any) -> Any:
        X = self.transformer.fit_transform(rows, y)
        if self.standardise and len(set(rows.language)) > 1:
            self.within_language = WithinLanguage().fit(X, rows.language, class_labels(y) == 0)
            X = self.within_language.transform(X, rows.language)
        if self.standardise:
            X = self.standardise.fit(X).transform(X)
        return self.regress_out.fit(X, rows).transform(X, rows) if self.regress_out else X

    def transform(self, rows: Table) -> Any:
        return self.scaled(self.transformer.transform(rows), rows)

    def scaled(self, X: Any, rows: Table) -> Any:
        if self.within_language:
            X = self.within_language.transform(X, rows.language)
        if self.standardise:
            X = self.standardise.transform(X)
        return self.regress_out.transform(X, rows) if self.regress_out else X


def is_numeric(y: Any) -> bool:
    return y.dtype.kind == "f"


def class_labels(y: Any) -> Integers:
    """With a numeric target, everyone is in one class."""
    return np.zeros(len(y), dtype=np.intp) if is_numeric(y) else y


@dataclass(frozen=True)
class Examples:
    X: Any
    y: Integers
    weights: Floats
    groups: Integers

    @classmethod
    def balanced(cls, X: Any, y: Integers, rows: Table, setup: Setup) -> "Examples":
        """Every class weighs the same in each language, and so does every person in it, whatever their rows."""
        languages = [np.flatnonzero(rows.language == code) for code in sorted(set(rows.language))]
        smallest = min(
            np.bincount(class_labels(y)[here], minlength=class_labels(y).max() + 1).min() for here in languages
        )
        if setup.options["balance"] == "smote" and smallest > 1:
            from imblearn.over_sampling import SMOTE

            smote = SMOTE(k_neighbors=min(5, smallest - 1), random_state=setup.seed)
            made = [[each[len(here) :] for each in smote.fit_resample(X[here], y[here])] for here in languages]
            parts, more = [X, *(new for new, _ in made)], np.concatenate([y, *(labels for _, labels in made)])
            invented = rows.cv_group.max() + 1 + np.arange(len(more) - len(y))
            X = sparse.csr_array(sparse.vstack(parts)) if sparse.issparse(X) else np.vstack(parts)
            return cls(X, more, np.ones(len(more)), np.concatenate((rows.cv_group, invented)))
        weights = np.empty(len(y))
        for here in languages:
            weights[here] = class_weights(np.unique(class_labels(y)[here], return_inverse=True)[1], rows.person[here])
        return cls(X, y, weights, rows.cv_group)


def cells(classifier: Classifier) -> list[Params]:
    """In the grid's own order, since the first wins a tie. ParameterGrid would sort the names."""
    return [dict(zip(classifier.grid, values, strict=True)) for values in product(*classifier.grid.values())]


def fit(classifier: Classifier, params: Params, examples: Examples, setup: Setup) -> Any:
    estimator = classifier.build(setup).set_params(**params)
    offered = {"groups": examples.groups} | ({"sample_weight": examples.weights} if classifier.weighted else {})
    taken = {name: value for name, value in offered.items() if has_fit_parameter(estimator, name)}
    return estimator.fit(examples.X, examples.y, **taken)


def scores(estimator: Any, X: Any) -> Floats:
    """One column a class, higher where the row is more like that class than the others; or a predicted number."""
    if isinstance(estimator, Weights):
        return estimator.scores(X)
    for method in ("decision_function", "predict_joint_log_proba", "predict_proba"):
        if hasattr(estimator, method):
            return _against_the_rest(getattr(estimator, method)(X))
    return estimator.predict(X)[:, None]


def grid_scores(classifier: Classifier, examples: Examples, X: Any, setup: Setup) -> Iterator[Floats]:
    """The scores of X under each cell of the grid."""
    stages: dict[str, list[Floats]] = {}
    for params in cells(classifier):
        if not classifier.stages:
            yield scores(fit(classifier, params, examples, setup), X)
            continue
        longest = {**params, classifier.stages: max(classifier.grid[classifier.stages])}
        if repr(longest) not in stages:
            stages[repr(longest)] = list(fit(classifier, longest, examples, setup).staged_decision_function(X))
        yield _against_the_rest(stages[repr(longest)][: params[classifier.stages]][-1])


def _against_the_rest(raw: Floats) -> Floats:
    if raw.ndim == 2 and raw.shape[1] > 2:
        rest = [np.logaddexp.reduce(np.delete(raw, column, axis=1), axis=1) for column in range(raw.shape[1])]
        return raw - np.column_stack(rest)
    case = raw if raw.ndim == 1 else raw[:, 1] - raw[:, 0]
    return np.column_stack((-case, case))


def person_means(row_scores: Floats, person: Integers, people: Integers) -> Floats:
    """The mean of each of the sorted `people`'s rows; NaN for someone without rows."""
    owner = np.searchsorted(people, person)
    sums = np.column_stack([np.bincount(owner, column, len(people)) for column in row_scores.T])
    with np.errstate(invalid="ignore"):
        return sums / np.bincount(owner, minlength=len(people))[:, None]
