"""How well the target can be told without the method's features."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from features.timing import measures as timing
from modeling.arrays import Floats, Integers
from modeling.classifiers.standardise import Standardise
from modeling.evaluation.likeness import as_table
from modeling.evaluation.method import Plan
from modeling.fitting import steps
from modeling.fitting.model import Model
from modeling.records.outputs import COVARIATES, EARLIER, HELD, HELD_WITH_METHOD, MEAN, WITH_METHOD
from modeling.representations.base import Representation, Row
from modeling.representations.pooled import Partner
from modeling.representations.scaling import Descriptors
from modeling.representations.table import Table

# Covariates are shrunk, so that useless ones do not drown the method's score, which is scaled up to escape that.
SHRINKAGE, METHOD_SCALE = 4.0, 4.0
MOST_STORIES = 50  # beyond that, "story" names single texts and not tasks
WHERE_THEY_VARY = {
    "transcriber": "The transcriber alone",
    "interviewer": "Who interviewed alone",
    "language": "The language spoken alone",
}
# What is held equal is hardly shrunk, or the method would be credited with the rest of its effect.
HELD_SHRINKAGE = 0.1


def _descriptors(key: str, title: str, *names: str) -> Representation:
    return Representation(key, title, Row.PARTICIPANT, (), lambda _: Descriptors(names))


STORIES_TOLD = Representation(
    "stories", "The choice of stories alone", Row.SAMPLE, (), lambda _: Descriptors(["story"])
)


INTERVIEWER = Representation(
    "partner", "The interviewer alone", Row.PARTICIPANT, (timing.TURN_TIMING,), lambda _: Partner()
)


def _tell_different_stories(samples: Table) -> bool:
    if not 1 < len(set(samples.story)) <= MOST_STORIES:
        return False
    stories, story = np.unique(samples.story, return_inverse=True)
    counts = np.zeros((samples.person.max() + 1, len(stories)))
    np.add.at(counts, (samples.person, story), 1)
    return bool(np.ptp(counts / counts.sum(axis=1, keepdims=True), axis=0).any())


def shortcuts_of(plan: Plan, samples: Table) -> list[Representation]:
    optional = [
        _descriptors(name, title, name)
        for name, title in WHERE_THEY_VARY.items()
        if len(set(getattr(samples, name))) > 1
    ]
    if _tell_different_stories(samples):
        optional.append(STORIES_TOLD)
    if timing.TURN_TIMING.key in samples.columns and any(
        turns and turns["has_partner"] for turns in samples[timing.TURN_TIMING].values
    ):
        optional.append(INTERVIEWER)
    earlier = [EARLIER] if EARLIER in samples.covariates else []
    return [
        _descriptors("length", "Amount of text alone", "length"),
        _descriptors("demographics", "Age and gender alone", "age", "gender"),
        _descriptors("site", "Site alone", "site"),
        *optional,
        *(_descriptors(name, "The earlier visit's score alone", name) for name in earlier),
        *plan.shortcuts,
        _descriptors(COVARIATES, "All covariates", *plan.confounders, *earlier),
    ]


def shortcut_titles(plan: Plan, samples: Table) -> dict[str, str]:
    titles = {shortcut.key: shortcut.title for shortcut in shortcuts_of(plan, samples)}
    return titles | {WITH_METHOD: f"All covariates and {plan.method.subject}"}


def shortcut_scores(
    shortcuts: list[Representation], model: Model, held_out: Table, margins: Floats
) -> dict[str, Floats]:
    """Each shortcut's scores for the held-out people, whose margins under the model are given."""
    by_shortcut, people, options = {}, np.unique(held_out.person), model.spec.options
    _, first = np.unique(model.samples.person, return_index=True)
    neutral = model.y[first].mean() if steps.is_numeric(model.y) else 0.0
    for shortcut in shortcuts:
        training, rows = shortcut.rows(model.samples, options), shortcut.rows(held_out, options)
        y = model.y[first][np.searchsorted(model.samples.person[first], training.person)]
        transformer, scale = shortcut.build(model.setup), Standardise(unit_rows=False)
        known = scale.fit_transform(transformer.fit_transform(training, y))
        unknown = scale.transform(transformer.transform(rows))
        scores = _linear(known, y, training.person, unknown)
        by_shortcut[shortcut.key] = np.nan_to_num(steps.person_means(scores, rows.person, people), nan=neutral)
        if shortcut.key == COVARIATES:
            columns = slice(1 if model.classes == 2 else 0, None)
            inner = model.inner_margins()[:, columns]
            known = np.hstack((known, METHOD_SCALE * scale.fit_transform(inner)))
            unknown = np.hstack((unknown, METHOD_SCALE * scale.transform(margins[:, columns])))
            by_shortcut[WITH_METHOD] = _linear(known, y, training.person, unknown)
    return by_shortcut | ({MEAN: np.full((len(people), 1), neutral)} if steps.is_numeric(model.y) else {})


def beyond_held(facts: Mapping[str, Any], model: Model, held_out: Integers, margins: Floats) -> dict[str, Floats]:
    """A score as the facts that are held equal predict it, alone and with the method. `facts` cover the cohort."""
    training, first = np.unique(model.samples.person, return_index=True)
    y, people = model.y[first], as_table(facts)
    descriptors = Descriptors(list(people.covariates)).fit(people.take(training))
    known, unknown = (descriptors.transform(people.take(rows)) for rows in (training, held_out))
    alone = Ridge(HELD_SHRINKAGE).fit(known, y)
    # The method's part is fitted to what the facts leave of both, so that it cannot stand in for them.
    inner = model.inner_margins()[:, 0]
    expected = Ridge(HELD_SHRINKAGE).fit(known, inner)
    own, left = inner - expected.predict(known), y - alone.predict(known)
    slope = max(own @ left, 0) / max(own @ own, 1e-12)
    together = alone.predict(unknown) + slope * (margins[:, 0] - expected.predict(unknown))
    return {HELD: alone.predict(unknown)[:, None], HELD_WITH_METHOD: together[:, None]}


def _linear(known: Any, y: Any, person: Integers, unknown: Any) -> Floats:
    if steps.is_numeric(y):
        return Ridge(SHRINKAGE).fit(known, y).predict(unknown)[:, None]
    if not known.any():
        return np.zeros((len(unknown), y.max() + 1))
    fitted = LogisticRegression(C=1 / SHRINKAGE, max_iter=1000).fit(known, y, steps.class_weights(y, person))
    # Rounded, so that people with the same covariates tie whatever the order of the arithmetic.
    return steps.scores(fitted, unknown).round(9)
