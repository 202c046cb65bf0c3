"""How well the classes can be told apart without the method's features."""

from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from modeling.evaluation import steps
from modeling.evaluation.fitting import Model
from modeling.evaluation.method import Representation, Row
from modeling.evaluation.plan import Plan
from modeling.representations.columns import Floats, Integers
from modeling.representations.scaling import Descriptors, Standardise
from modeling.representations.table import Table

COVARIATES, WITH_METHOD = "covariates", "covariates+method"


def _descriptors(key: str, title: str, *names: str) -> Representation:
    return Representation(key, title, Row.PARTICIPANT, (), lambda _: Descriptors(names))


def shortcuts_of(plan: Plan, samples: Table) -> list[Representation]:
    optional = [
        _descriptors(name, f"{name.capitalize()} alone", name)
        for name in ("transcriber", "language")
        if len(set(getattr(samples, name))) > 1
    ]
    return [
        _descriptors("length", "Amount of text alone", "length"),
        _descriptors("demographics", "Age and gender alone", "age", "gender"),
        _descriptors("site", "Site alone", "site"),
        *optional,
        *plan.method.shortcuts,
        _descriptors(COVARIATES, "All covariates", *plan.confounders),
    ]


def shortcut_scores(
    shortcuts: list[Representation], model: Model, held_out: Table, margins: Floats
) -> dict[str, Floats]:
    """Each shortcut's scores for the held-out people, whose margins under the model are given."""
    found, people, options = {}, np.unique(held_out.person), model.plan.options
    _, first = np.unique(model.samples.person, return_index=True)
    for shortcut in shortcuts:
        training, rows = shortcut.rows(model.samples, options), shortcut.rows(held_out, options)
        y = model.y[first][np.searchsorted(model.samples.person[first], training.person)]
        transformer, scale = shortcut.build(model.setup), Standardise(unit_rows=False)
        known = scale.fit_transform(transformer.fit_transform(training, y))
        unknown = scale.transform(transformer.transform(rows))
        scores = _logistic(known, y, training.person, unknown)
        found[shortcut.key] = np.nan_to_num(steps.person_means(scores, rows.person, people))
        if shortcut.key == COVARIATES:
            columns = slice(1 if model.classes == 2 else 0, None)
            known, unknown = (
                np.hstack((known, model.inner_margins()[:, columns])),
                np.hstack((unknown, margins[:, columns])),
            )
            found[WITH_METHOD] = _logistic(known, y, training.person, unknown)
    return found


def _logistic(known: Any, y: Integers, person: Integers, unknown: Any) -> Floats:
    if not known.any():
        return np.zeros((len(unknown), y.max() + 1))
    fitted = LogisticRegression(max_iter=1000).fit(known, y, sample_weight=steps.class_weights(y, person))
    # Rounded, so that people with the same covariates tie whatever the order of the arithmetic.
    return steps.scores(fitted, unknown).round(9)
