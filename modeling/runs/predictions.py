"""Lock a run, and apply it to people without an outcome or to a site that it has not seen."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts import audit
from accounts.audit import Actor
from features import cache
from jobs import queue
from jobs.attempt import Attempt
from jobs.models import Job
from loquela.errors import UserError
from modeling.evaluation.engine import fitting
from modeling.fitting import explaining
from modeling.fitting.cohort import Fold
from modeling.fitting.held_out import HeldOut
from modeling.fitting.model import Model, majority
from modeling.models import PredictedScore, Prediction, Run, RunParticipant
from modeling.records.config import RunConfig
from modeling.records.outputs import MEAN, Driver, Outputs
from modeling.records.summary import PredictionSummary
from modeling.runs import cohorts, lifecycle, snapshot
from modeling.runs.config import target_of
from modeling.runs.selection import Excluded, Selector
from studies.access import Access, Right
from studies.exports import log
from studies.exports.description import PERSON_COLUMNS, Description
from studies.models import Audience, Participant, Site, Study

MOST_MODELS = 10
CHANGED = "The locked run's cohort changed meanwhile. Ask for the prediction again, which makes a new version."
MEANINGS = {
    "observed": "The true class, where it is known.",
    "predicted": "The predicted score, or the class that is likeliest if all classes are equally common.",
    "unlike": "The ways in which the participant is unlike the training cohort.",
}


@transaction.atomic
def lock(run: Run, by: Actor) -> None:
    """The run's configuration, snapshot and seed already fix its models and thresholds. Locking declares them final."""
    if not run.headline or not snapshot.is_current(run):
        raise UserError("Only a finished run whose cohort is unchanged can be locked. Repeat it first.")
    if Run.objects.filter(pk=run.pk, locked=None).update(locked=timezone.now()):
        audit.record(by, "run.lock", run.study_id, run)


@transaction.atomic
def start(run: Run, site: Site | None, by: Actor) -> Prediction:
    """For a site, an external validation; otherwise, scores for those at the run's sites who have no outcome."""
    if not run.locked:
        raise UserError("Lock the run first.")
    if site and site.pk in run.config.sites:
        raise UserError("The run was trained on that site, so it is no external test.")
    run = _current_version(run, by)
    job = queue.enqueue("predict", run.study_id, lock=run.job.lock)
    prediction = run.predictions.create(job=job, site=site, user=by)
    audit.record(by, "run.predict", run.study_id, run, site=site and site.pk)
    return prediction


def _current_version(run: Run, by: Actor) -> Run:
    """After a withdrawal or a correction, the same configuration on those of its participants who remain."""
    failed = [Job.State.FAILED, Job.State.CANCELLED]
    while newer := Run.objects.filter(replaces=run).exclude(job__state__in=failed).first():
        run = newer
    if run.job.active or snapshot.is_current(run):
        return run
    newer = lifecycle.start(run.study, replace(run.config, like_run=run.pk), by, lock=f"version:{run.pk}")
    newer.replaces, newer.version, newer.locked = run, run.version + 1, timezone.now()
    newer.save(update_fields=["replaces", "version", "locked"])
    return newer


def candidates(prediction: Prediction) -> QuerySet[Participant]:
    run = prediction.run
    people = Participant.objects.published().filter(
        site__in=[prediction.site_id] if prediction.site_id else run.config.sites
    )
    return people.exclude(pk__in=snapshot.members_of(run).values("participant"))


def newcomers(prediction: Prediction, config: RunConfig) -> tuple[list[RunParticipant], Counter[str]]:
    selector, new_people = Selector(prediction.run.study, config, candidates(prediction)), []
    exclusions: Counter[str] = Counter()
    for person in selector.people:
        try:
            label, details = selector.describe(person, labelled=False)
        except Excluded as reason:
            exclusions[str(reason)] += 1
        else:
            if label is None or prediction.site_id:
                new_people.append(RunParticipant(participant_id=person.pk, label=label, details=details))
    if not new_people:
        raise UserError(
            "Nobody can be scored: " + ("; ".join(exclusions).lower() or "everyone here has an outcome") + "."
        )
    return new_people, exclusions


def score(attempt: Attempt, run: Run, newcomers: list[RunParticipant]) -> tuple[list[Outputs], PredictionSummary]:
    """The mean of the run's first fold models, each refitted exactly as it was."""
    loaded, training = snapshot.load(run), list(snapshot.members_of(run))
    cohorts.link(newcomers)
    for member in newcomers:
        member.cv_group = (member.cv_group or 0) + run.size
    joint = snapshot.with_features(run, loaded.plan, [*training, *newcomers])
    samples = joint.samples.take(joint.samples.person >= run.size).blind()
    folds = [(number, fold) for number, fold in enumerate(loaded.folds) if fold.scored][:MOST_MODELS]
    results, drivers, strange = [], [], []
    for done, (number, fold) in enumerate(folds):
        attempt.progress(done, len(folds))
        known = fold.tables(joint.samples)[0]
        with fitting(f"Fold {number + 1}"):
            model = Model(loaded.plan.spec, known, joint.outcomes[known.person], loaded.plan.setup(number))
            results.append(model.predict(samples))
            drivers.append(explaining.drivers(model, samples))
            strange.append(explaining.strangeness(model, samples))
    said = majority(results)
    families = {member.details["family"] for member in training} - {""}
    scores = []
    for row, (person, member) in enumerate(zip(said.people.tolist(), newcomers, strict=True)):
        ways = Counter(way for each in strange for way in each[person])
        scores.append(
            Outputs(
                said.margins[row].tolist(),
                said.probabilities[row].tolist(),
                int(said.decisions[row]),
                priors=said.priors[row].tolist(),
                shortcuts={MEAN: [float(loaded.cohort.outcomes.mean())]},
                drivers=_mean_drivers([each.get(person, []) for each in drivers]),
                unlike=[way for way, count in ways.items() if count > len(folds) / 2],
                label=member.label,
                related=member.details["family"] in families,
            )
        )
    testable = {run.size + n: each for n, each in enumerate(scores) if each.label is not None and not each.related}
    people = np.array(list(testable), dtype=np.intp)
    held = HeldOut.of(joint, [Fold(people[:0], people)], [testable])
    return scores, target_of(run.config).validate(held, joint.classes)


def _mean_drivers(each: list[list[Driver]]) -> list[Driver]:
    weights: dict[tuple[str, str], float] = defaultdict(float)
    for driver in (driver for drivers in each for driver in drivers):
        weights[driver["feature"], driver["name"]] += driver["weight"] / len(each)
    heaviest = sorted(weights.items(), key=lambda item: -abs(item[1]))[: explaining.DRIVERS]
    return [Driver(feature=feature, name=name, weight=weight, each_use=weight) for (feature, name), weight in heaviest]


def visible_to(access: Access) -> QuerySet[Prediction]:
    at_own_sites = Q(site=None) | Q(site__in=access.sites(Right.ANALYSE))
    return Prediction.objects.filter(at_own_sites, run__in=Run.objects.visible_to(access, in_full=True))


def visible_scores(prediction: Prediction, visible: QuerySet[Participant]) -> QuerySet[PredictedScore]:
    return prediction.scores.filter(participant__in=snapshot.still_consenting(prediction.run, visible))


def export(prediction: Prediction, visible: QuerySet[Participant], by: Actor) -> Iterator[list[Any]]:
    run = prediction.run
    classes = [] if run.config.target else run.config.outcome_names
    purposes = cache.purposes(snapshot.extractors_of(run))
    return table(run.study, visible_scores(prediction, visible), classes, by, "Predictions", purposes)


def table(
    study: Study,
    scores: QuerySet[Any],
    classes: Sequence[str],
    by: Actor,
    kind: str,
    purposes: Sequence[str],
    *,
    ids: bool = False,
) -> Iterator[list[Any]]:
    """The header, then a row for each of `scores`, which have a participant and their outputs. It is logged."""
    people = Participant.objects.filter(pk__in=scores.values("participant"))
    log.record(study, people, by, f"{kind}, with the sites' own ids" if ids else kind, purposes)
    described = Description(study, people, Audience.TABLES).people
    site_ids = dict(people.values_list("pk", "local_id")) if ids else {}
    by_class = [f"{figure} of {name}" for figure in ("score", "probability") for name in classes]
    yield [*PERSON_COLUMNS, *(["site_id"] if ids else []), *MEANINGS, *by_class]
    for person, outputs in scores.order_by("participant__code").values_list("participant", "outputs").iterator(2000):
        row, unlike = [*described[person].cells, *([site_ids[person]] if ids else [])], ", ".join(outputs.unlike)
        if classes:
            observed = None if outputs.label is None else classes[outputs.label]
            yield [*row, observed, classes[outputs.decision], unlike, *outputs.margins, *outputs.probabilities]
        else:
            yield [*row, None, outputs.predicted_score, unlike]


def meaning(column: str) -> str:
    figure, _, name = column.partition(" of ")
    explained = {"score": "higher is more like it", "probability": "where it is as common as it was in training"}
    return MEANINGS.get(column) or f'The {figure} for "{name}": {explained[figure]}.'
