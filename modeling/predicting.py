"""Lock a run, and apply it to people without an outcome or to a site that it has not seen."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts import audit
from accounts.audit import Actor
from features.tasks import prepare, usable
from jobs import queue
from jobs.attempt import Attempt, Next
from jobs.models import Job
from jobs.refusal import Refusal
from modeling import cohorts, runs, snapshot
from modeling.evaluation import auc, explaining
from modeling.evaluation.designs import Fold
from modeling.evaluation.engine import fitting
from modeling.evaluation.fitting import Model
from modeling.evaluation.held_out import HeldOut
from modeling.evaluation.plan import Cohort
from modeling.evaluation.rates import Rates, confusion
from modeling.evaluation.regression import Fit
from modeling.evaluation.shortcuts import MEAN
from modeling.models import Member, PredictedScore, Prediction, Run
from modeling.recipe import Recipe
from modeling.selection import Excluded, Selector
from studies.models import Participant, Site

MOST_MODELS = 10
CHANGED = "The locked run's cohort changed meanwhile. Ask for the prediction again, which makes a new version."


@transaction.atomic
def lock(run: Run, by: Actor) -> None:
    """The run's recipe, snapshot and seed already fix its models and thresholds. Locking declares them final."""
    if not run.headline or not snapshot.is_current(run):
        raise Refusal("Only a finished run whose cohort is unchanged can be locked. Repeat it first.")
    if Run.objects.filter(pk=run.pk, locked=None).update(locked=timezone.now()):
        audit.record(by, "run.lock", run.study_id, run)


@transaction.atomic
def start(run: Run, site: Site | None, by: Actor) -> Prediction:
    """For a site, an external validation; otherwise, scores for those at the run's sites who have no outcome."""
    if not run.locked:
        raise Refusal("Lock the run first.")
    if site and site.pk in run.recipe["sites"]:
        raise Refusal("The run was trained on that site, so it is no external test.")
    run = _current_version(run, by)
    job = queue.enqueue("predict", run.study_id, lock=run.job.lock)
    prediction = run.predictions.create(job=job, site=site, user=by)
    audit.record(by, "run.predict", run.study_id, run, site=site and site.pk)
    return prediction


def _current_version(run: Run, by: Actor) -> Run:
    """After a withdrawal or a correction, the same recipe on those of its participants who remain."""
    failed = [Job.State.FAILED, Job.State.CANCELLED]
    while newer := Run.objects.filter(replaces=run).exclude(job__state__in=failed).first():
        run = newer
    if run.job.active or snapshot.is_current(run):
        return run
    newer = runs.start(run.study, replace(Recipe.load(run.recipe), like_run=run.pk), by, lock=f"version:{run.pk}")
    newer.replaces, newer.version, newer.locked = run, run.version + 1, timezone.now()
    newer.save(update_fields=["replaces", "version", "locked"])
    return newer


def _people(prediction: Prediction) -> QuerySet[Participant]:
    run = prediction.run
    people = Participant.objects.published().filter(
        site__in=[prediction.site_id] if prediction.site_id else run.recipe["sites"]
    )
    return people.exclude(pk__in=snapshot.members_of(run).values("participant"))


def run(attempt: Attempt) -> Next | None:
    prediction = Prediction.objects.get(job=attempt.job)
    locked = prediction.run
    if not locked.headline or not snapshot.is_current(locked):
        raise Refusal(locked.job.error or CHANGED)
    extractors, recipe = snapshot.extractors_of(locked), runs.todays(locked)
    theirs = usable(locked.study_id, extractors).filter(participant__in=_people(prediction))
    if following := prepare(theirs, extractors) or prepare(snapshot.samples_of(locked), extractors):
        return following
    newcomers, exclusions = _newcomers(prediction, recipe)
    attempt.progress(0, 1, "Refitting the locked models")
    try:
        scores, summary = _score(attempt, locked, newcomers)
    except snapshot.Changed:
        raise Refusal(CHANGED) from None
    with attempt.writing():
        still = snapshot.consenting(locked).filter(pk__in=_people(prediction)).values_list("pk", flat=True)
        if snapshot.departed(locked) or not {member.participant_id for member in newcomers} <= set(still):
            return Next()
        PredictedScore.objects.bulk_create(
            PredictedScore(prediction=prediction, participant_id=member.participant_id, notes=notes)
            for member, notes in zip(newcomers, scores, strict=True)
        )
        prediction.summary = summary | {"participants": len(newcomers), "exclusions": dict(exclusions)}
        prediction.save(update_fields=["summary"])
        attempt.finish()
    return None


def _newcomers(prediction: Prediction, recipe: Recipe) -> tuple[list[Member], Counter[str]]:
    selector, found = Selector(prediction.run.study, recipe, _people(prediction)), []
    exclusions: Counter[str] = Counter()
    for person in selector.people:
        try:
            label, details = selector.describe(person, labelled=False)
        except Excluded as reason:
            exclusions[str(reason)] += 1
        else:
            if label is None or prediction.site_id:
                found.append(Member(participant_id=person.pk, label=label, details=details))
    if not found:
        raise Refusal(
            "Nobody can be scored: " + ("; ".join(exclusions).lower() or "everyone here has an outcome") + "."
        )
    return found, exclusions


def _score(attempt: Attempt, run: Run, newcomers: list[Member]) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """The mean of the run's first fold models, each refitted exactly as it was."""
    loaded, training = snapshot.load(run), list(snapshot.members_of(run))
    cohorts.link(newcomers)
    for member in newcomers:
        member.unit = (member.unit or 0) + run.size
    joint = snapshot.with_features(run, loaded.plan, [*training, *newcomers])
    samples = joint.samples.take(joint.samples.person >= run.size).blind()
    folds = [(number, fold) for number, fold in enumerate(loaded.folds) if fold.scored][:MOST_MODELS]
    results, drivers, strange = [], [], []
    for done, (number, fold) in enumerate(folds):
        attempt.progress(done, len(folds))
        known = fold.tables(joint.samples)[0]
        with fitting(f"Fold {number + 1}"):
            model = Model(loaded.plan, known, joint.outcomes[known.person], loaded.plan.setup(number))
            results.append(model.predict(samples))
            drivers.append(explaining.drivers(model, samples))
            strange.append(explaining.strangeness(model, samples))
    margins, probabilities = (
        np.mean([getattr(r, name) for r in results], axis=0) for name in ("margins", "probabilities")
    )
    votes = sum(np.eye(margins.shape[1])[result.decisions] for result in results) + 1e-3 * probabilities
    families = {member.details["family"] for member in training} - {""}
    scores = []
    for row, (person, member) in enumerate(zip(results[0].people.tolist(), newcomers, strict=True)):
        ways = Counter(way for each in strange for way in each[person])
        scores.append(
            {
                "margins": margins[row].tolist(),
                "probabilities": probabilities[row].tolist(),
                "decision": int(votes[row].argmax()),
                "drivers": _mean_drivers([each.get(person, []) for each in drivers]),
                "unlike": [way for way, count in ways.items() if count > len(folds) / 2],
                "label": member.label,
                "related": member.details["family"] in families,
            }
        )
    return scores, _validation(loaded.cohort, joint, scores)


def _mean_drivers(each: list[list[dict[str, Any]]]) -> list[dict[str, Any]]:
    weights: dict[tuple[str, str], float] = defaultdict(float)
    for driver in (driver for drivers in each for driver in drivers):
        weights[driver["feature"], driver["name"]] += driver["weight"] / len(each)
    heaviest = sorted(weights.items(), key=lambda item: -abs(item[1]))[: explaining.DRIVERS]
    return [{"feature": feature, "name": name, "weight": weight} for (feature, name), weight in heaviest]


def _validation(training: Cohort, joint: Cohort, scores: list[dict[str, Any]]) -> dict[str, Any]:
    """Among those with an outcome and no relative in training."""
    base = {"shortcuts": {MEAN: [training.outcomes.mean()]}}
    notes = {len(training.y) + n: s | base for n, s in enumerate(scores) if s["label"] is not None and not s["related"]}
    people = np.array(list(notes), dtype=np.intp)
    held = HeldOut.of(joint, [Fold(people[:0], people)], [notes])
    if training.target is not None:
        return {"metrics": Fit(held, joint.outcomes).metrics(), "validated": len(people)}
    if len(set(joint.y[people])) < len(training.classes):
        return {"metrics": {}}
    matrix = confusion(joint.y[people], held.decisions("decision"), len(training.classes))
    return {
        "metrics": {"auc": auc.interval(held.auc()), **Rates(matrix, 1).overall()},
        "confusion": {"labels": list(training.classes), "matrix": matrix.tolist()},
        "validated": len(people),
    }
