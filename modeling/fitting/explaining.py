"""What drove a person's score, and whether they resemble the people that the model learned from."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.neighbors import NearestNeighbors

from modeling.arrays import Floats, Integers, membership
from modeling.fitting import steps
from modeling.fitting.model import Fitted, Model
from modeling.records.outputs import Driver
from modeling.representations.table import Table
from studies.exports.masking import SMALLEST_SHOWN

DRIVERS = 12
NEIGHBOURS = 5
MOST_COMPARED = 2000  # training people


def drivers(model: Model, samples: Table) -> dict[int, list[Driver]]:
    """For each person, the features that moved their score most from the training mean.

    A positive weight is towards the cases or a higher score; with more classes, towards the class decided on. It is
    exact for a linear model. For any other it is that of the linear model which comes closest to its scores.
    """
    by_person: dict[int, list[Driver]] = defaultdict(list)
    for search, part in model.route(samples):
        people = np.unique(part.person)
        columns = model.predict(part).decisions if model.classes > 2 else np.full(len(people), model.classes - 1)
        for share, fitted in search.best.members:
            if fitted.candidate.representation.readable:
                for person, own in zip(
                    people.tolist(), _moved(share, fitted, search.samples, part, columns), strict=True
                ):
                    by_person[person] += own
    return {person: sorted(each, key=lambda d: -abs(d["weight"]))[:DRIVERS] for person, each in by_person.items()}


def _moved(share: float, fitted: Fitted, training: Table, samples: Table, columns: Integers) -> Iterator[list[Driver]]:
    """Each person's drivers within one member of a model."""
    names, representation = fitted.feature_names, fitted.candidate.representation
    known, X = (_by_person(fitted, table) for table in (training, samples))
    weights = _weights(fitted, known, len(fitted.calibration.priors)) * share / fitted.calibration.spread
    mean = np.asarray(known.mean(axis=0)).ravel()
    # A sparse feature is a word or a pattern: it counts only where it is used, and if enough people use it.
    # Regressing covariates out makes it dense, so use is read before that.
    theirs, used = known, X
    if fitted.features.regress_out or representation.quotes:
        theirs, used = (_by_person(fitted, table, scaled=False) for table in (training, samples))
    if representation.quotes:
        theirs, used = sparse.csr_array(theirs), sparse.csr_array(used)
    if sparse.issparse(theirs):
        common = np.bincount(theirs.indices, minlength=len(mean)) >= SMALLEST_SHOWN
        counted = [own[common[own]] for own in np.split(used.indices, used.indptr[1:-1])]
    else:
        counted = [np.arange(len(mean))] * len(columns)
    for row, (features, column) in enumerate(zip(counted, columns, strict=True)):
        own, weight = _row(X, row)[features], weights[column][features]
        moved = (own - mean[features]) * weight
        yield [
            Driver(
                feature=str(names[features[n]]),
                name=representation.describe(names[features[n]]),
                weight=float(moved[n]),
                each_use=float(np.sign(weight[n]) * abs(moved[n])),
            )
            for n in _largest(np.abs(moved))
            if moved[n]
        ]


def _row(X: Any, row: int) -> Floats:
    if not sparse.issparse(X):
        return X[row]
    values, stored = np.zeros(X.shape[1]), slice(*X.indptr[row : row + 2])
    values[X.indices[stored]] = X.data[stored]
    return values


def strangeness(model: Model, samples: Table) -> dict[int, list[str]]:
    """For each person, the ways in which they lie outside the training cohort."""
    known, people = model.samples.only().by_person(), samples.only().by_person()
    ages = known.age[np.isfinite(known.age)]
    outside = {
        "age": (people.age < ages.min() - 2) | (people.age > ages.max() + 2)
        if len(ages)
        else np.zeros(len(people), bool),
        "gender": ~np.isin(people.gender, known.gender),
        "language": ~np.isin(people.language, known.language),
        "amount of text": (people.words < known.words.min() / 2) | (people.words > known.words.max() * 2),
        "features": np.zeros(len(people), dtype=bool),
    }
    for search, part in model.route(samples):
        fitted = max(search.best.members, key=lambda member: member[0])[1]
        neighbours = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(search.people) - 1))
        neighbours.fit(_by_person(fitted, search.samples)[:MOST_COMPARED])
        lower, upper = np.quantile(neighbours.kneighbors()[0].mean(axis=1), [0.25, 0.75])
        distances = neighbours.kneighbors(_by_person(fitted, part))[0].mean(axis=1)
        outside["features"][np.isin(people.person, part.person)] = distances > upper + 3 * (upper - lower)
    return {int(person): [way for way in outside if outside[way][n]] for n, person in enumerate(people.person)}


def _by_person(fitted: Fitted, samples: Table, scaled: bool = True) -> Any:
    """One row of features for each person, in order."""
    rows, people = fitted.candidate.representation.rows(samples, fitted.setup.options), np.unique(samples.person)
    if not len(rows):
        nothing = np.zeros((len(people), len(fitted.feature_names)))
        return nothing if fitted.candidate.representation.standardise else sparse.csr_array(nothing)
    members = membership(np.searchsorted(people, rows.person), len(people))
    step = fitted.features if scaled else fitted.features.transformer
    X = sparse.diags_array(1 / np.maximum(members.sum(axis=1), 1)) @ members @ step.transform(rows)
    return sparse.csr_array(X) if sparse.issparse(X) else X


def linear_weights(estimator: Any) -> Floats | None:
    return getattr(estimator, "feature_log_prob_", getattr(estimator, "coef_", None))


def _weights(fitted: Fitted, known: Any, classes: int) -> Floats:
    """One row a class."""
    weights = linear_weights(fitted.estimator)
    if weights is None:
        return np.atleast_2d(Ridge(0.1).fit(known, steps.scores(fitted.estimator, known)).coef_)
    weights = np.atleast_2d(weights)
    if len(weights) == 1:
        return weights if classes == 1 else np.vstack((-weights, weights))
    return (weights - weights.mean(axis=0)) * (2 if classes == 2 else 1)


def _largest(values: Floats) -> Any:
    return np.argpartition(-values, DRIVERS)[:DRIVERS] if len(values) > DRIVERS else range(len(values))
