"""Fit on a fold's training people and score its held-out ones."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import sklearn
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

from loquela.errors import UserError
from modeling.early import decisions
from modeling.evaluation.likeness import held_equal
from modeling.evaluation.method import Plan
from modeling.evaluation.shortcuts import beyond_held, shortcut_scores, shortcuts_of
from modeling.fitting.cohort import Cohort, Fold
from modeling.fitting.explaining import drivers
from modeling.fitting.model import Model
from modeling.fitting.splitting import OverlapError
from modeling.records.outputs import Outputs
from modeling.representations.table import Table

MOST_STORIES_COMPARED = 12
_threads = ThreadpoolController()


@dataclass(frozen=True)
class FoldOutputs:
    """Plain values. What is said about a person stands under their number, so that it can be erased with them."""

    people: dict[int, Outputs]
    chosen: list[dict[str, Any]]  # by the inner folds; one entry for each separate model
    evidence: dict[str, Any]


@contextmanager
def fitting(place: str) -> Iterator[None]:
    """One BLAS thread makes results the same in every process. A failure is reported with its place and cause."""
    try:
        with (
            _threads.limit(limits=1),
            sklearn.config_context(skip_parameter_validation=True),
            warnings.catch_warnings(),
        ):
            warnings.simplefilter("ignore", ConvergenceWarning)  # an unfinished fit is scored as it stands
            yield
    except (ValueError, ArithmeticError, OverlapError) as error:
        raise UserError(f"{place} failed: {str(error).splitlines()[0][:300].rstrip('.')}.") from error


def fit_fold(plan: Plan, cohort: Cohort, fold: Fold, number: int) -> tuple[Model, Table]:
    """The fold's model, which is the same whenever it is fitted, and the held-out samples without their groups."""
    training, held_out = fold.tables(cohort.samples)
    return Model(plan.on(cohort).spec, training, cohort.outcomes[training.person], plan.setup(number)), held_out


def score_fold(plan: Plan, cohort: Cohort, fold: Fold, number: int) -> FoldOutputs:
    with fitting(f"Fold {number + 1}"):
        model, held_out = fit_fold(plan, cohort, fold, number)
        result = model.predict(held_out)
        numbers = result.people.tolist()
        columns = (result.margins, result.probabilities, result.decisions, result.priors)
        rows = zip(*(column.tolist() for column in columns), strict=True)
        people = {person: Outputs(*row) for person, row in zip(numbers, rows, strict=True)}
        if fold.checked or plan.method.numeric:  # R² needs each fold's training mean, which is among the shortcuts
            shortcuts = shortcuts_of(plan, cohort.samples)
            by_shortcut = shortcut_scores(shortcuts, model, held_out, result.margins)
            if plan.method.numeric and (facts := held_equal(cohort, plan.covariates)):
                by_shortcut |= beyond_held(facts, model, result.people, result.margins)
            for key, scores in by_shortcut.items():
                for person, row in zip(numbers, scores.tolist(), strict=True):
                    people[person].shortcuts[key] = row
        if not fold.scored:
            return FoldOutputs(people, [], {})
        if model.spec.has_rivals:
            _add_candidates(people, model, held_out)
        if 1 < len(set(cohort.samples.story)) <= MOST_STORIES_COMPARED:
            for story in np.unique(held_out.story):
                told = result if fold.story else model.predict(held_out.take(held_out.story == story))
                for person, row in zip(told.people.tolist(), told.margins.tolist(), strict=True):
                    people[person].stories[story] = row
        if fold.repeat == 0:
            for person, moved in drivers(model, held_out).items():
                people[person].drivers = moved
        for person, replayed in decisions.replays(model, held_out).items():
            people[person].early = replayed
        for panel in plan.method.evidence:
            if panel.per_person:
                for person, value in panel.per_person(model, held_out).items():
                    people[person].evidence[panel.key] = value
        evidence = {panel.key: panel.per_fold(model, held_out) for panel in plan.method.evidence if panel.per_fold}
        chosen = [
            {"candidate": part.best.candidate.key, "params": dict(part.best.params)} for part in model.parts.values()
        ]
        return FoldOutputs(people, chosen, evidence)


def _add_candidates(people: dict[int, Outputs], model: Model, held_out: Table) -> None:
    for candidate in model.spec.candidates:
        alone = model.predict(held_out, candidate.key)
        for outputs, margins, decision in zip(
            people.values(), alone.margins.tolist(), alone.decisions.tolist(), strict=True
        ):
            outputs.candidate_margins[candidate.key], outputs.candidate_decisions[candidate.key] = margins, decision
