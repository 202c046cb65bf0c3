"""Comparing like with like: which facts about people are held equal, and the AUC among people who share them.

This is the covariate-adjusted AUC of Janes and Pepe (Biometrika 2009). People are compared within one fold, one level
of each category and one band of each number, and such sets are weighted as in van Elteren's test.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from modeling.arrays import Floats, Integers
from modeling.evaluation.balance import differs, facts_of
from modeling.fitting.cohort import Cohort
from modeling.fitting.held_out import HeldOut
from modeling.records.outputs import EARLIER
from modeling.records.summary import Adjusted
from modeling.representations.table import Table
from modeling.statistics import auc

Facts = Mapping[str, Any]  # by name, a value for each person

# For 40 people a band is this many standard deviations wide. More people can afford narrower bands.
BAND_WIDTH, BAND_PEOPLE = 1.5, 40
BAND_SHIFTS = (0, 1 / 3, 2 / 3)  # of a band's width, so that no result hangs on where its edges fall
# What models learn from a confound is steady across folds, and only the rest inflates the variance. This is the
# factor where nothing is steady, and it comes from simulation.
MOST_INFLATION = 1.8
FEWEST_COMPARED = 3  # people's worth in each class


def held_equal(cohort: Cohort, covariates: Sequence[str], among: Integers | None = None) -> dict[str, Any]:
    """The recorded facts in which the outcome differs enough to matter, judged on everyone or on those `among`."""
    facts = facts_of(cohort.people, covariates)
    if cohort.target is not None:
        facts = {"group": cohort.people.group} | facts
    if EARLIER in cohort.people.covariates:
        facts[EARLIER] = cohort.people.covariates[EARLIER]
    judged = slice(None) if among is None else among
    return {name: values for name, values in facts.items() if differs(values[judged], cohort.outcomes[judged])}


def as_table(facts: Facts) -> Table:
    """With the facts as its covariates, for a regression on them. A number comes with its square."""
    columns = {}
    for place, values in enumerate(facts.values()):
        columns[f"fact {place}"] = values
        if values.dtype != object:
            columns[f"fact {place} squared"] = (values - np.nanmean(values)) ** 2
    return Table.of(range(len(columns["fact 0"])), covariates=columns)


def strata(facts: Facts, y: Integers, shift: float = 0) -> Integers:
    """A number for each person, shared by those who are alike. An unknown value is like another unknown one."""
    numbers = sum(values.dtype != object for values in facts.values())
    width = BAND_WIDTH * np.sqrt(numbers) * min(1, (BAND_PEOPLE / len(y)) ** 0.25)
    stratum = np.zeros(len(y), dtype=np.intp)
    for values in facts.values():
        levels = values if values.dtype == object else _bands(values, y, width, shift)
        stratum = np.unique(stratum * len(y) + np.unique(levels, return_inverse=True)[1], return_inverse=True)[1]
    return stratum


def adjusted_auc(cohort: Cohort, held: HeldOut, covariates: Sequence[str]) -> Adjusted:
    facts = held_equal(cohort, covariates, held.scored)
    facts.pop("language", None)  # no AUC compares people across languages
    plain = held.auc()
    assert plain
    if not facts:
        return Adjusted(metrics={"auc": plain.interval()}, by=[], people=len(held.scored), compared=1)
    alike = _among_alike(held, facts)
    if alike is None:
        alone = [name for name, values in facts.items() if _among_alike(held, {name: values}) is None]
        return Adjusted(metrics={}, by=list(facts), people=0, compared=0, inseparable=alone or list(facts))
    people = int(alike.compared.sum())
    return Adjusted(
        metrics={"auc": alike.interval()}, by=list(facts), people=people, compared=people / len(held.scored)
    )


def _among_alike(held: HeldOut, facts: Facts) -> auc.Auc | None:
    """None if the classes hardly overlap."""
    numbers = [values for values in facts.values() if values.dtype != object]
    if not all(_ranges_overlap(values[held.scored], held.y[held.scored]) for values in numbers):
        return None
    # Scores pooled over leave-one-out folds are biased within a stratum, so that design's ordinary folds are used.
    blocks = held.blocks(checks=held.folds[0][0].pooled)
    shifts = BAND_SHIFTS if numbers else BAND_SHIFTS[:1]
    groupings = [strata({**facts, "language": held.language}, held.y, shift) for shift in shifts]
    if numbers:
        blocks = _without_trend(blocks, np.column_stack(numbers), groupings, held.y)
    sets = [part for stratum in groupings for block in blocks for part in _split(block, stratum, held.y)]
    alike = held.auc(sets)
    ranked = len(auc.classes_ranked(int(held.y.max()) + 1))
    if alike is None or len(alike.sizes) < ranked or np.min(alike.sizes) < FEWEST_COMPARED:
        return None
    noise = _share_of_noise(blocks, groupings[0] * (held.y.max() + 1) + held.y)
    return replace(alike, inflation_at_chance=1 + (MOST_INFLATION - 1) * noise)


def _share_of_noise(blocks: list[auc.Block], cell: Integers) -> float:
    """Of the scores' variance among like people, the part that other training people would change.

    Repeats of the folds exchange only the held-out share of the people, so they show that much of it.
    """
    people = np.concatenate([who for who, _ in blocks])
    scores, scored = np.vstack([scores for _, scores in blocks]), len(np.unique(people))
    if len(people) == scored:
        return 1.0
    between_repeats = (_deviations(scores, people) ** 2).sum() / (len(people) - scored)
    among_alike = (_deviations(scores, cell[people]) ** 2).sum() / len(people)
    held_out_share = len(people) / len(blocks) / scored
    return float(min(between_repeats / held_out_share / max(among_alike, 1e-12), 1))


def _bands(values: Floats, y: Integers, width: float, shift: float) -> Floats:
    known = np.isfinite(values)
    if len(np.unique(values[known])) <= 2:
        return values
    spread = _deviations(values[known, None], y[known]).std() or values[known].std()
    return np.floor((values - np.median(values[known])) / (width * spread) + shift)


def _ranges_overlap(values: Floats, y: Integers) -> bool:
    """Whether each class and the rest have a common range. Classes that only touch would share a band all the same."""
    known = np.isfinite(values)
    for label in np.unique(y[known]):
        own, rest = values[known & (y == label)], values[known & (y != label)]
        low, high = max(own.min(), rest.min()), min(own.max(), rest.max())
        if sum(((low <= side) & (side <= high)).sum() for side in (own, rest)) < 2 * FEWEST_COMPARED:
            return False
    return True


def _split(block: auc.Block, stratum: Integers, y: Integers) -> Iterator[auc.Block]:
    people, scores = block
    order = np.argsort(stratum[people], kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(stratum[people[order]])) + 1):
        if len(rows) > 1 and np.ptp(y[people[rows]]):
            yield people[rows], scores[rows]


def _without_trend(blocks: list[auc.Block], numbers: Floats, groupings: list[Integers], y: Integers) -> list[auc.Block]:
    """Even within a band the cases may be older. This takes out the scores' slope among like people of one class."""
    numbers = np.nan_to_num(numbers - np.nanmean(numbers, axis=0))
    sums, times = np.zeros((len(y), blocks[0][1].shape[1])), np.zeros(len(y))
    for people, scores in blocks:
        sums[people] += scores
        times[people] += 1
    facts, means = [], []
    for stratum in groupings:
        mixed = np.bincount(stratum, _deviations(y[:, None], stratum)[:, 0] ** 2)[stratum] > 0
        used = mixed & (times > 0)
        cell = (stratum * (y.max() + 1) + y)[used]
        facts.append(_deviations(numbers[used], cell))
        means.append(_deviations(sums[used] / times[used, None], cell))
    slopes = np.linalg.lstsq(np.vstack(facts).round(9), np.vstack(means))[0]
    return [(people, (scores - numbers[people] @ slopes).round(9)) for people, scores in blocks]


def _deviations(values: Any, cell: Integers) -> Floats:
    """Each row less the mean of its cell."""
    _, owner, sizes = np.unique(cell, return_inverse=True, return_counts=True)
    return values - np.column_stack([np.bincount(owner, column) / sizes for column in values.T])[owner]
