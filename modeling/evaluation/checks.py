"""Checks that are run on request. Each is a number of independent trials, which workers share, and their summary."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np

from loquela.errors import UserError
from modeling.arrays import Integers
from modeling.evaluation import likeness, targets
from modeling.evaluation.designs import make_folds
from modeling.evaluation.engine import fit_fold, fitting
from modeling.evaluation.method import Plan
from modeling.fitting import splitting, steps
from modeling.fitting.cohort import FEWEST_TO_TRAIN, Cohort, Fold
from modeling.fitting.held_out import HeldOut
from modeling.fitting.spec import Candidate
from modeling.fitting.steps import Examples, Features
from modeling.records.estimate import Estimate
from modeling.records.outputs import MEAN, Outputs
from modeling.representations.base import Row
from modeling.representations.table import Table
from modeling.statistics import auc

PERMUTATIONS = 199
SHARES = (0.2, 0.35, 0.5, 0.75, 1.0)


@dataclass(frozen=True)
class Check:
    key: str
    title: str
    description: str
    trials: Callable[[Plan], int]
    trial: Callable[[Plan, Cohort, int], Any]
    summarise: Callable[[list[Any]], dict[str, Any]]
    needs_classes: bool = False


def scored_folds(plan: Plan, cohort: Cohort, repeats: int) -> list[Fold]:
    fewer = replace(plan, options={**plan.options, "repeats": min(repeats, plan.options["repeats"])})
    return [fold for fold in make_folds(fewer, cohort) if fold.scored]


def headline(plan: Plan, cohort: Cohort, folds: list[Fold]) -> Estimate:
    """The held-out AUC or R², and nothing else."""
    outputs = []
    for number, fold in enumerate(folds):
        with fitting(f"Fold {number + 1}"):
            model, held_out = fit_fold(plan, cohort, fold, number)
            result = model.predict(held_out)
        mean = {MEAN: [cohort.outcomes[fold.training].mean()]}
        rows = zip(result.people.tolist(), result.margins, strict=True)
        outputs.append({person: Outputs(margins, shortcuts=mean) for person, margins in rows})
    return targets.of(plan.method).headline(HeldOut.of(cohort, folds, outputs))


def permutation(people: Table, rng: np.random.Generator, stratum: Integers | None = None) -> Integers:
    """Whose label each person takes. CV groups of one size, site and stratum trade places, then shuffle inside."""
    place = (people.site + "/" + people.language).astype(str)
    if stratum is not None:
        place = np.char.add(place, np.char.add("/", stratum.astype(str)))
    order = np.lexsort((place, people.cv_group))
    alike: dict[tuple[str, ...], list[Integers]] = {}
    for members in np.split(order, np.flatnonzero(np.diff(people.cv_group[order])) + 1):
        alike.setdefault(tuple(place[members]), []).append(members)
    donor = np.empty(len(people), dtype=np.intp)
    for sites, cv_groups in alike.items():
        places = np.array(cv_groups)
        inside = np.argsort(np.unique(sites, return_inverse=True)[1] + rng.random(places.shape), axis=1)
        donor[places] = np.take_along_axis(rng.permutation(places), inside, axis=1)
    return donor


def _permutation_trial(plan: Plan, cohort: Cohort, number: int) -> float | None:
    """Trial 0 has the true labels. Every trial splits, tunes and fits anew, on one repeat of the design."""
    rng = np.random.default_rng([plan.options["seed"], number])
    stratum = likeness.strata(likeness.held_equal(cohort, plan.covariates), cohort.y)
    for _ in range(100):
        donor = permutation(cohort.people, rng, stratum) if number else np.arange(len(cohort.y))
        samples = replace(cohort.samples, group=cohort.people.group[donor][cohort.samples.person])
        shuffled = replace(
            cohort, samples=samples, y=cohort.y[donor], target=None if cohort.target is None else cohort.target[donor]
        )
        try:
            folds = scored_folds(plan, shuffled, 1)
        except UserError:  # these labels leave a fold without a class; the test is among labellings that do not
            continue
        if (score := headline(plan, shuffled, folds)["value"]) is not None:
            return score
    raise UserError("The labels cannot be shuffled so that this design still works. The cohort is too small.")


def _permutation_summary(trials: list[float]) -> dict[str, Any]:
    observed, *shuffled = trials
    as_good = sum(value >= observed for value in shuffled)
    return {"observed": observed, "shuffled": shuffled, "as_good": as_good, "p": (as_good + 1) / len(trials)}


def _learning_trial(plan: Plan, cohort: Cohort, number: int) -> dict[str, Any] | None:
    """Each fold keeps its held-out people and trains on a share of the rest. Smaller shares lie within larger ones."""
    folds = []
    for place, fold in enumerate(scored_folds(plan, cohort, 3)):
        y, cv_group = cohort.y[fold.training], cohort.people.cv_group[fold.training]
        rng = np.random.default_rng([plan.options["seed"], place])
        kept = splitting.stratified(y, cv_group, 20, rng) < round(20 * SHARES[number])
        if splitting.smallest_class(y[kept], cv_group[kept], len(cohort.classes))[1] < FEWEST_TO_TRAIN:
            return None
        folds.append(replace(fold, training=fold.training[kept]))
    people = round(float(np.mean([len(fold.training) for fold in folds])))
    return {"people": people, "score": headline(plan, cohort, folds)}


def _representations(plan: Plan) -> list[list[Candidate]]:
    return [list(same) for _, same in groupby(plan.candidates, key=lambda candidate: candidate.representation.key)]


def _optimism_trial(plan: Plan, cohort: Cohort, number: int) -> dict[str, Any]:
    """The papers' protocol: every learned step and SMOTE see everyone, rows are then split without regard to who
    spoke them, and the best cell is reported."""
    setup = plan.setup(number)
    results: list[dict[str, Any]] = []
    candidates = _representations(plan)[number]
    representation = candidates[0].representation
    if representation.row is Row.PARTICIPANT:
        representation = replace(representation, row=Row.SAMPLE)
    rows = representation.rows(cohort.samples, plan.options)
    y = cohort.y[rows.person]
    rows = replace(rows, person=np.arange(len(rows)), cv_group=np.arange(len(rows)))
    rows = candidates[0].representation.rows(rows, plan.options) if representation.row is Row.SAMPLE else rows
    with fitting("The optimism check"):
        for counts in {candidate.classifier.takes_counts for candidate in candidates}:
            X = Features(plan.spec, representation, counts, setup).fit_transform(rows, y)
            every = Examples.balanced(X, y, rows, setup)
            placed = splitting.stratified(
                every.y, every.groups, plan.options["folds"], np.random.default_rng(setup.seed)
            )
            for candidate in (each for each in candidates if each.classifier.takes_counts == counts):
                merits = []
                for fold in np.unique(placed):
                    a, b = np.flatnonzero(placed != fold), np.flatnonzero(placed == fold)
                    known = Examples(every.X[a], every.y[a], every.weights[a], every.groups[a])
                    grid = steps.grid_scores(candidate.classifier, known, every.X[b], setup)
                    merits.append([auc.fold_auc(scores, every.y[b]) for scores in grid])
                title = f"{representation.title}, {candidate.classifier.title}"
                results.append({"auc": float(np.nanmean(merits, axis=0).max()), "candidate": title})
    return max(results, key=lambda result: result["auc"])


CHECKS = {
    check.key: check
    for check in (
        Check(
            "permutation",
            "Permutation test",
            f"Repeats the whole analysis {PERMUTATIONS} times with labels shuffled among like people and by family.",
            lambda _: PERMUTATIONS + 1,
            _permutation_trial,
            _permutation_summary,
        ),
        Check(
            "learning",
            "Learning curve",
            "Trains on fewer people, to show whether more would help.",
            lambda _: len(SHARES),
            _learning_trial,
            lambda trials: {"points": [trial for trial in trials if trial]},
        ),
        Check(
            "optimism",
            "Optimism check",
            "Shows what the published protocol would claim for these data, beside the honest score.",
            lambda plan: len(_representations(plan)),
            _optimism_trial,
            lambda trials: max(trials, key=lambda trial: trial["auc"]),
            needs_classes=True,
        ),
    )
}


def run_check(key: str, plan: Plan, cohort: Cohort) -> dict[str, Any]:
    """A whole check in this process."""
    check, plan = CHECKS[key], plan.on(cohort)
    return check.summarise([check.trial(plan, cohort, number) for number in range(check.trials(plan))])
