"""What a fitted model says after each step of a timeline: the same as `Model.predict` on all the text so far.

A transformer that has `tallies(table)`, additive over samples, and `weigh(tallies)` is replayed from running sums of
those, which are no wider than its vocabulary. Any other is given running sums of its columns. Under a linear
model, the weights of terms need not even be built.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from modeling.arrays import Floats, Integers
from modeling.early.timelines import Steps, in_order
from modeling.fitting import steps as scoring
from modeling.fitting.model import Fitted, Model
from modeling.representations.base import Row, needed
from modeling.representations.table import Table

# A block's steps times the model's features. It bounds memory even where the features are dense.
CELLS_A_BLOCK = 2**19
FEWEST_STEPS_A_BLOCK, MOST_STEPS_A_BLOCK = 64, 1024
WRITINGS_A_BLOCK = 4096  # of whole timelines, where no features are built


@dataclass(frozen=True)
class Course:
    """One person's replay, with an entry for each step."""

    seen: Integers  # writings
    sample: Integers  # the latest of them
    margins: Floats  # steps × classes
    log_odds: Floats  # of being a case, were the classes equally common. Above 0, the model decides for the cases.


def replay(model: Model, samples: Table, mode: str) -> dict[int, Course]:
    """`mode` is "chunks" or "writings"."""
    courses = {}
    for search, part in model.route(in_order(samples)):
        steps, calibration = Steps.of(part.person, mode), search.best.calibration
        margins = calibration.margins(_scores(search.best, part, steps))
        log_odds = np.diff(calibration.slope * margins + calibration.offsets)[:, 0]
        values = (steps.seen, part.sample[steps.end - 1], margins, log_odds)
        people = part.person[steps.first[steps.openings]].tolist()
        for person, *own in zip(people, *(np.split(each, steps.openings[1:]) for each in values), strict=True):
            courses[person] = Course(*own)
    return courses


def _scores(fitted: Fitted, samples: Table, steps: Steps) -> Floats:
    if fitted.members[0][1] is not fitted:
        parts = [share * each.calibration.margins(_scores(each, samples, steps)) for share, each in fitted.members]
        expected = fitted.norms.expected(samples)[steps.first] if fitted.norms else 0
        return np.sum(parts, axis=0) - expected
    representation = fitted.candidate.representation
    samples = samples.only(needed(representation.needs, fitted.setup.options))
    size = int(np.clip(CELLS_A_BLOCK // max(len(fitted.feature_names), 1), FEWEST_STEPS_A_BLOCK, MOST_STEPS_A_BLOCK))
    if representation.row is Row.SAMPLE:
        return _mean_so_far(fitted, samples, steps, size)
    if (linear := _linear_scores(fitted, samples)) is not None:
        return linear[steps.end - 1]
    return np.vstack([scoring.scores(fitted.estimator, X) for X in _features_so_far(fitted, samples, steps, size)])


def _linear_scores(fitted: Fitted, samples: Table) -> Floats | None:
    """After every writing. None, unless a linear model reads terms' weights as they are."""
    from modeling.early.running_products import (
        SUPPORTED,  # loads numba
        running_products,
    )

    features, weights = fitted.features, getattr(fitted.estimator, "coef_", None)
    if weights is None or type(features.transformer) not in SUPPORTED or features.standardise or features.regress_out:
        return None
    weights = np.ravel(weights).astype(float)
    starts = np.flatnonzero(np.diff(samples.person, prepend=-1))
    cuts = starts[1:][np.diff(starts // WRITINGS_A_BLOCK) > 0]
    blocks = (samples.take(rows) for rows in np.split(np.arange(len(samples)), cuts))
    products = np.concatenate([running_products(features.transformer, weights, block) for block in blocks])
    return np.outer(products, [-1, 1]) + scoring.scores(fitted.estimator, sparse.csr_array((1, len(weights))))


def _features_so_far(fitted: Fitted, samples: Table, steps: Steps, size: int) -> Iterator[Any]:
    from modeling.early.running import (
        Block,  # loads numba
        running,
        running_sums,
    )

    features, transformer = fitted.features, fitted.features.transformer
    blocks, facts = Block.cut(steps.first, steps.end, size), samples.only()
    words, count = _sum_so_far(np.column_stack((samples.words, samples.samples)), samples.person).T
    described = (replace(facts.take(b.first), words=words[b.end - 1], samples=count[b.end - 1]) for b in blocks)
    if hasattr(transformer, "weigh"):
        sums = running_sums(lambda rows: transformer.tallies(samples.take(rows)), blocks)
        for rows, tallies in zip(described, sums, strict=True):
            yield features.scaled(transformer.weigh(tallies), rows)
    else:
        columns = {key: running(column, len(samples), blocks) for key, column in samples.columns.items()}
        for rows in described:
            yield features.transform(replace(rows, columns={key: next(each) for key, each in columns.items()}))


def _mean_so_far(fitted: Fitted, samples: Table, steps: Steps, size: int) -> Floats:
    """Rows are samples. Each is scored once, and a person's score is the mean of their rows'."""
    totals = np.zeros((len(samples), len(fitted.calibration.priors) + 1))  # the last column counts rows
    for start in range(0, len(samples), size):
        part = samples.take(np.arange(start, min(start + size, len(samples))))
        if len(rows := fitted.candidate.representation.rows(part, fitted.setup.options)):
            scores, by_id = scoring.scores(fitted.estimator, fitted.features.transform(rows)), np.argsort(part.sample)
            owner = start + by_id[np.searchsorted(part.sample, rows.sample, sorter=by_id)]
            np.add.at(totals, owner, np.column_stack((scores, np.ones(len(rows)))))
    sums = _sum_so_far(totals, samples.person)[steps.end - 1]
    with np.errstate(invalid="ignore"):
        return sums[:, :-1] / sums[:, -1:]


def _sum_so_far(values: Floats, person: Integers) -> Floats:
    return np.vstack([own.cumsum(axis=0) for own in np.split(values, np.flatnonzero(np.diff(person)) + 1)])
