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

from jobs.refusal import Refusal
from modeling.evaluation import early
from modeling.evaluation.designs import Fold, make_folds
from modeling.evaluation.explaining import drivers
from modeling.evaluation.fitting import Model
from modeling.evaluation.plan import Cohort, Plan
from modeling.evaluation.shortcuts import shortcut_scores, shortcuts_of
from modeling.evaluation.splitting import OverlapError
from modeling.representations.table import Table

MOST_STORIES_COMPARED = 12
_threads = ThreadpoolController()


@dataclass(frozen=True)
class Outcome:
    """Plain values. What is said about a person stands under their number, so that it can be erased with them."""

    people: dict[int, dict[str, Any]]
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
        raise Refusal(f"{place} failed: {str(error).splitlines()[0][:300].rstrip('.')}.") from error


def fit_fold(plan: Plan, cohort: Cohort, fold: Fold, number: int) -> tuple[Model, Table]:
    """The fold's model, which is the same whenever it is fitted, and the held-out samples without their groups."""
    training, held_out = fold.tables(cohort.samples)
    return Model(plan.on(cohort), training, cohort.outcomes[training.person], plan.setup(number)), held_out


def score_fold(plan: Plan, cohort: Cohort, fold: Fold, number: int) -> Outcome:
    with fitting(f"Fold {number + 1}"):
        model, held_out = fit_fold(plan, cohort, fold, number)
        result = model.predict(held_out)
        people: dict[int, dict[str, Any]] = {person: {} for person in result.people.tolist()}

        def note(name: str, values: Any, who: Any = result.people, under: str = "") -> None:
            for person, value in zip(who.tolist(), values.tolist(), strict=True):
                (people[person].setdefault(under, {}) if under else people[person])[name] = value

        note("margins", result.margins)
        note("probabilities", result.probabilities)
        note("decision", result.decisions)
        if fold.checked or plan.method.numeric:
            for key, scores in shortcut_scores(
                shortcuts_of(plan, cohort.samples), model, held_out, result.margins
            ).items():
                note(key, scores, under="shortcuts")
        if not fold.scored:
            return Outcome(people, [], {})
        for candidate in model.plan.candidates if len(model.plan.candidates) > 1 else ():
            alone = model.predict(held_out, candidate.key)
            note(candidate.key, alone.margins, under="candidate_margins")
            note(candidate.key, alone.decisions, under="candidate_decisions")
        if 1 < len(set(cohort.samples.story)) <= MOST_STORIES_COMPARED:
            for story in np.unique(held_out.story):
                told = result if fold.story else model.predict(held_out.take(held_out.story == story))
                note(story, told.margins, told.people, under="stories")
        for person, moved in drivers(model, held_out).items() if fold.repeat == 0 else ():
            people[person]["drivers"] = moved
        for person, replayed in early.notes(model, held_out).items():
            people[person]["early"] = replayed
        for panel in plan.method.evidence:
            for person, value in panel.per_person(model, held_out).items() if panel.per_person else ():
                people[person].setdefault("evidence", {})[panel.key] = value
        evidence = {panel.key: panel.per_fold(model, held_out) for panel in plan.method.evidence if panel.per_fold}
        chosen = [
            {"candidate": tuned.best.candidate.key, "cell": dict(tuned.best.cell)} for tuned in model.parts.values()
        ]
        return Outcome(people, chosen, evidence)


def evaluate(plan: Plan, cohort: Cohort) -> dict[str, Any]:
    """A whole run in this process, as for a notebook. Workers take the same steps, a share of the folds each."""
    from modeling.evaluation.summary import summarise

    folds = make_folds(plan, cohort)
    return summarise(plan, cohort, folds, [score_fold(plan, cohort, fold, n) for n, fold in enumerate(folds)])
