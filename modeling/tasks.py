"""The jobs of runs, checks and predictions. Each reads from the stored rows what is left, so it can resume."""

from collections import Counter
from collections.abc import Sequence
from importlib import metadata
from typing import Any

from features.extractor import Extractor, Source
from features.tasks import prepare, usable
from features.text.reading import READING
from jobs import liveness
from jobs.attempt import Attempt, Next
from jobs.models import Job
from language import causal_model, fetch
from loquela.errors import UserError
from modeling.evaluation.checks import CHECKS
from modeling.evaluation.engine import fitting, score_fold
from modeling.evaluation.summary import summarise
from modeling.models import CheckResult, PredictedScore, Prediction, Run
from modeling.runs import lifecycle, predictions, snapshot
from modeling.runs.config import plan_of, target_of
from studies.review import redacting

OUTDATED = "This run's cohort has changed since it ran. Repeat the run, and check the new one."
LIBRARIES = ("loquela", "spacy", "scikit-learn", "numpy", "scipy")


def evaluate_run(attempt: Attempt) -> Next | None:
    run = Run.objects.get(job=attempt.job)
    extractors = snapshot.extractors_of(run)
    if not snapshot.is_current(run):
        if children := redacting.children(usable(run.study_id, _of_text(extractors))):
            return Next("Removing identifiers", children)
        snapshot.take(attempt, run)
    if following := snapshot.prepare(run):
        return following
    if not run.checksum and plan_of(run.config).only_listens:
        snapshot.take(attempt, run)  # only now is it known which recordings hold no speech
        if following := snapshot.prepare(run):
            return following
    try:
        if not run.checksum:
            snapshot.fix_folds(attempt, run)
        loaded = snapshot.load(run)
    except snapshot.Changed:
        return Next()
    done = set(run.folds.values_list("number", flat=True))
    if wanting := [number for number in range(len(loaded.folds)) if number not in done]:
        return Next("Fitting and scoring folds", _in_chunks("folds", wanting, run=run.pk))
    attempt.progress(1, 1, "Summarising")
    with fitting("The summary"):
        summary = summarise(
            loaded.plan, loaded.cohort, loaded.folds, snapshot.fold_outputs(run, snapshot.members_of(run))
        )
    summary.exclusions = dict(
        Counter(run.members.exclude(exclusion="").order_by("pk").values_list("exclusion", flat=True))
    )
    annotated = any(extractor.source in (Source.TOKENS, Source.PARSE) for extractor in extractors)
    pipelines = {code: fetch.version(code) for code in sorted(set(loaded.cohort.samples.language)) if annotated}
    if READING in extractors:
        pipelines["language model"] = causal_model.VERSION
    with attempt.writing():
        if snapshot.departed(run):
            return Next()
        run.summary, run.headline, run.held_equal = summary, summary.leading, summary.held_equal
        run.unadjusted = summary.metrics[target_of(run.config).metric_key] if summary.held_equal else None
        run.versions = {name: _version(name) for name in LIBRARIES} | pipelines
        run.save(update_fields=["summary", "headline", "held_equal", "unadjusted", "versions"])
        run.folds.update(evidence=None)
        attempt.finish()
    return None


def _of_text(extractors: list[Extractor]) -> list[Extractor]:
    """All of them, if none reads text."""
    return [extractor for extractor in extractors if extractor.source is not Source.RECORDING] or extractors


def _in_chunks(kind: str, numbers: Sequence[int], **params: Any) -> list[tuple[str, dict[str, Any]]]:
    count = min(len(numbers), liveness.enough_jobs())
    return [(kind, {"numbers": list(numbers[start::count]), **params}) for start in range(count)]


def score_folds(attempt: Attempt) -> Next | None:
    """Where the cohort has changed this stops, and the parent takes a new snapshot."""
    run = Run.objects.get(pk=attempt.params["run"])
    if snapshot.departed(run):
        return None
    try:
        loaded = snapshot.load(run)
    except snapshot.Changed:
        return None
    done = set(run.folds.values_list("number", flat=True))
    for count, number in enumerate(n for n in attempt.params["numbers"] if n not in done):
        if count and attempt.turn_is_over:
            return Next()
        outcome = score_fold(loaded.plan, loaded.cohort, loaded.folds[number], number)
        with attempt.writing():
            if snapshot.departed(run):
                return None
            snapshot.save_outcome(run, loaded, number, outcome)
    return None


def discard_run(job: Job) -> None:
    for run in Run.objects.filter(job=job):
        snapshot.clear(run)


def _version(package: str) -> str:
    return next((installed.version for installed in metadata.distributions(name=package)), "not installed")


def run_check(attempt: Attempt) -> Next | None:
    result = CheckResult.objects.get(job=attempt.job)
    check = CHECKS[result.key]
    if not snapshot.is_current(result.run):
        raise UserError(OUTDATED)
    if following := snapshot.prepare(result.run):
        return following
    numbers = range(check.trials(_load(result.run).plan))
    if wanting := [number for number in numbers if str(number) not in result.trials]:
        return Next(check.title, _in_chunks("trials", wanting, check=result.pk))
    with attempt.writing():
        result.summary = check.summarise([result.trials[str(number)] for number in numbers])
        result.save(update_fields=["summary"])
    return None


def run_trials(attempt: Attempt) -> Next | None:
    result = CheckResult.objects.get(pk=attempt.params["check"])
    run, loaded = result.run, _load(result.run)
    for count, number in enumerate(n for n in attempt.params["numbers"] if str(n) not in result.trials):
        if count and attempt.turn_is_over:
            return Next()
        score = CHECKS[result.key].trial(loaded.plan, loaded.cohort, number)
        with attempt.writing():
            if snapshot.departed(run):
                raise UserError(OUTDATED)
            latest = CheckResult.objects.select_for_update().get(pk=result.pk)
            latest.trials[str(number)] = score
            latest.save(update_fields=["trials"])
    return None


def _load(run: Run) -> snapshot.Loaded:
    try:
        if not snapshot.departed(run):
            return snapshot.load(run)
    except snapshot.Changed:
        pass
    raise UserError(OUTDATED)


def predict(attempt: Attempt) -> Next | None:
    prediction = Prediction.objects.get(job=attempt.job)
    locked = prediction.run
    if not locked.headline or not snapshot.is_current(locked):
        raise UserError(locked.job.error or predictions.CHANGED)
    extractors, config = snapshot.extractors_of(locked), lifecycle.todays(locked)
    theirs = usable(locked.study_id, extractors).filter(participant__in=predictions.candidates(prediction))
    if following := prepare(theirs, extractors) or snapshot.prepare(locked):
        return following
    newcomers, exclusions = predictions.newcomers(prediction, config)
    attempt.progress(0, 1, "Refitting the locked models")
    try:
        scores, summary = predictions.score(attempt, locked, newcomers)
    except snapshot.Changed:
        raise UserError(predictions.CHANGED) from None
    with attempt.writing():
        still = (
            snapshot.consenting(locked).filter(pk__in=predictions.candidates(prediction)).values_list("pk", flat=True)
        )
        if snapshot.departed(locked) or not {member.participant_id for member in newcomers} <= set(still):
            return Next()
        PredictedScore.objects.bulk_create(
            PredictedScore(prediction=prediction, participant_id=member.participant_id, outputs=outputs)
            for member, outputs in zip(newcomers, scores, strict=True)
        )
        summary.participants, summary.exclusions = len(newcomers), dict(exclusions)
        prediction.summary = summary
        prediction.save(update_fields=["summary"])
        attempt.finish()
    return None
