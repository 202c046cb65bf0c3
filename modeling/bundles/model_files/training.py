"""From a cohort to a model file's weights and card. Free of Django."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from loquela.errors import UserError
from modeling.arrays import Floats, Integers, dense
from modeling.bundles.documents import Interval, intervals
from modeling.bundles.model_files import reduction
from modeling.bundles.model_files.format import HeldOutResult, ModelFile, Spread, TrainingClass, Usual
from modeling.bundles.model_files.linear import LinearModel, Scorer
from modeling.evaluation import targets
from modeling.evaluation.designs import DESIGNS, make_folds
from modeling.evaluation.engine import fitting
from modeling.evaluation.likeness import adjusted_auc
from modeling.evaluation.method import Plan
from modeling.fitting.cohort import Cohort
from modeling.fitting.held_out import HeldOut
from modeling.records.outputs import MEAN
from modeling.representations.table import Table
from modeling.statistics.rates import Rates
from studies.exports.masking import SMALLEST_SHOWN

MOST_REPEATS = 2


@dataclass(frozen=True)
class Trained:
    model: LinearModel
    cohort: Cohort  # those whom it learned from
    held_out: HeldOutResult


def train(plan: Plan, cohort: Cohort, progress: Callable[[int, int], None]) -> Trained:
    """The model of everyone, and how models that are written like it score people whom they have not seen.

    A design with one test set gives the model of its training set, so that the result is that very model's.
    """
    _require_enough(cohort)
    plan = replace(plan, options={**plan.options, "repeats": min(plan.options["repeats"], MOST_REPEATS)}).on(cohort)
    folds, outputs = [fold for fold in make_folds(plan, cohort) if fold.scored or fold.checked], []
    for number, fold in enumerate(folds):
        progress(number, len(folds) + 1)
        training, held_out = fold.tables(cohort.samples)
        with fitting(f"Fold {number + 1}"):
            model = reduction.fit(plan, training, cohort.outcomes, number)
            outputs.append(model.score(plan, held_out))
        for each in outputs[-1].values():
            each.shortcuts[MEAN] = [float(cohort.outcomes[fold.training].mean())]
    result = _result(plan, cohort, HeldOut.of(cohort, folds, outputs))
    if len(folds) == 1:
        return Trained(model, _only(cohort, folds[0].training), result)
    with fitting("The final model"):
        return Trained(reduction.fit(plan, cohort.samples, cohort.outcomes), cohort, result)


def _only(cohort: Cohort, people: Integers) -> Cohort:
    samples = cohort.samples.take(np.isin(cohort.samples.person, people))
    samples = replace(samples, person=np.searchsorted(people, samples.person))
    target = None if cohort.target is None else cohort.target[people]
    _require_enough(part := Cohort(samples, cohort.y[people], cohort.classes, target=target))
    return part


def _require_enough(cohort: Cohort) -> None:
    counts = Counter(zip(cohort.people.language, cohort.y.tolist(), strict=True))
    for language in sorted(set(cohort.people.language)):
        for label, name in enumerate(cohort.classes):
            if counts[language, label] < SMALLEST_SHOWN:
                raise UserError(
                    f'Fewer than {SMALLEST_SHOWN} people in "{name}" ({language}) consent to sharing, and a model of '
                    "so few would describe them. Record more consent to sharing."
                )


def _result(plan: Plan, cohort: Cohort, held: HeldOut) -> HeldOutResult:
    target, design = targets.of(plan.method), DESIGNS[plan.design]
    summary = target.validate(held, cohort.classes)
    metrics = summary.metrics
    if summary.confusion and (ranked := held.auc()):
        metrics, matrix = {"auc": metrics["auc"]}, summary.confusion["matrix"]
        if not has_small_cell(matrix):
            metrics |= Rates(np.array(matrix), ranked.inflation(ranked.value)).overall()
    result = HeldOutResult(design=f"{design.title}. {design.description}", metrics=intervals(metrics))
    if target.metric_key not in result.metrics:
        raise UserError("Too few people consent to sharing for the model to be tested on some of them.")
    if cohort.target is None and (adjusted := adjusted_auc(cohort, held, plan.covariates)).by:
        result.held_equal = adjusted.by
        result.adjusted = Interval.of(adjusted.metrics["auc"]) if adjusted.metrics else None
    return result


def has_small_cell(matrix: list[list[int]]) -> bool:
    """Then no rate may leave either, since a rate and a class's size give a cell's count."""
    return any(0 < count < SMALLEST_SHOWN for row in matrix for count in row)


def classes_of(cohort: Cohort, fields: set[str]) -> list[TrainingClass]:
    """`fields` are those that may leave the installation."""
    described = []
    for label, name in enumerate(cohort.classes):
        people = cohort.people.take(cohort.y == label)
        ages, genders = people.age[np.isfinite(people.age)], Counter(gender or "unknown" for gender in people.gender)
        shows_genders = "gender" in fields and min(genders.values()) >= SMALLEST_SHOWN
        described.append(
            TrainingClass(
                name=name,
                people=len(people),
                age=spread(ages) if "age" in fields and len(ages) >= SMALLEST_SHOWN else None,
                genders=dict(sorted(genders.items())) if shows_genders else {},
            )
        )
    return described


def spread(values: Floats) -> Spread:
    return Spread(mean=float(f"{values.mean():.4g}"), sd=float(f"{values.std(ddof=1):.3g}"))


def usual(plan: Plan, model: LinearModel, cohort: Cohort, fields: set[str]) -> Usual:
    """Each limit is rounded outwards, so that none is one person's value."""
    people = cohort.people
    ages, age_range = people.age[np.isfinite(people.age)], None
    if "age" in fields and len(ages) >= SMALLEST_SHOWN:
        age_range = reduction.outwards(ages.min(), ages.max(), step=1 if ages.max() < 18 else 5)
    genders = sorted(gender for gender, count in Counter(people.gender).items() if count >= SMALLEST_SHOWN)
    furthest = {}
    for name, samples in model.route(cohort.samples):
        unusualness = _unusualness(plan, model.scorers[name], samples)
        if np.isfinite(unusualness).any():
            lower, upper = np.nanquantile(unusualness, [0.25, 0.75])
            furthest[name] = math.ceil(100 * (upper + 3 * (upper - lower))) / 100
    return Usual(
        ages=age_range,
        genders=genders if "gender" in fields and any(genders) else None,
        words=(2 ** int(people.words.min()).bit_length() // 4, 2 ** int(people.words.max()).bit_length() * 2),
        furthest=furthest,
    )


def unlike(plan: Plan, file: ModelFile, samples: Table) -> dict[int, list[str]]:
    """For each person, the ways in which they lie outside the training cohort."""
    people, limits = samples.only().by_person(), file.usual
    outside = {way: np.zeros(len(people), dtype=bool) for way in ("age", "gender", "amount of text", "features")}
    if limits.ages:
        outside["age"] = (people.age < limits.ages[0]) | (people.age.clip(max=reduction.OLDEST) > limits.ages[1])
    if limits.genders:
        outside["gender"] = ~np.isin(people.gender, ["", *limits.genders])
    if file.needs.languages:
        outside["amount of text"] = (people.words < limits.words[0]) | (people.words > limits.words[1])
    for name, own in file.model.route(samples):
        too_far = _unusualness(plan, file.model.scorers[name], own) > limits.furthest.get(name, np.inf)
        outside["features"][np.isin(people.person, own.person)] = too_far
    return {int(person): [way for way in outside if outside[way][n]] for n, person in enumerate(people.person)}


def idle_parts(plan: Plan, file: ModelFile, samples: Table) -> list[str]:
    """The titles of the model's parts for which none of these people has anything to read."""
    idle: dict[str, None] = {}
    for part in file.model.parts:
        rows = part.source(plan).rows(samples, plan.options)
        is_vocabulary = part.idf is not None or not part.source(plan).standardise
        if not len(rows) or not (is_vocabulary or np.isfinite(dense(part.reader(plan).read(rows))).any()):
            idle[part.source(plan).title] = None
    return list(idle)


def _unusualness(plan: Plan, scorer: Scorer, samples: Table) -> Floats:
    """How few of a person's words the model knows; without a vocabulary, how far their measures lie from the mean."""
    people = np.unique(samples.person)
    unusualness = np.full(len(people), np.nan)
    part = max(
        scorer.parts, key=lambda each: (each.idf is not None, each.representation == "tfidf", len(each.features))
    )
    rows = part.source(plan).rows(samples, plan.options)
    if len(rows) and part.idf:
        unusualness[np.searchsorted(people, rows.person)] = -part.reader(plan).known_share(rows)
    elif not part.counts:
        with np.errstate(all="ignore"):
            places, X = part.prepared(plan, samples)
        unusualness[places] = np.linalg.norm(dense(X), axis=1)
    return unusualness
