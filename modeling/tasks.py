"""The jobs of a run. The parent works out from the stored rows what is still to do, so it can resume anywhere."""

from collections import Counter
from collections.abc import Sequence
from importlib import metadata
from typing import Any

from features.extractor import Source
from features.tasks import prepare, usable
from jobs.attempt import Attempt, Next
from jobs.models import Job
from language import fetch
from modeling import snapshot
from modeling.evaluation.engine import fitting, score_fold
from modeling.evaluation.summary import summarise
from modeling.models import Run
from studies import redacting

MOST_SHARES = 24
LIBRARIES = ("loquela", "spacy", "scikit-learn", "numpy", "scipy")


def run(attempt: Attempt) -> Next | None:
    run = Run.objects.get(job=attempt.job)
    extractors = snapshot.extractors_of(run)
    if not snapshot.is_current(run):
        if children := redacting.children(usable(run.study_id, extractors)):
            return Next("Removing identifiers", children)
        snapshot.take(attempt, run)
    if following := prepare(snapshot.samples_of(run), extractors):
        return following
    try:
        if not run.checksum:
            snapshot.fix_folds(attempt, run)
        loaded = snapshot.load(run)
    except snapshot.Changed:
        return Next()
    done = set(run.folds.values_list("number", flat=True))
    if wanting := [number for number in range(len(loaded.folds)) if number not in done]:
        return Next("Fitting and scoring folds", in_shares("folds", wanting, run=run.pk))
    attempt.progress(1, 1, "Summarising")
    with fitting("The summary"):
        summary = summarise(loaded.plan, loaded.cohort, loaded.folds, snapshot.outcomes(run))
    summary["exclusions"] = dict(
        Counter(run.members.exclude(exclusion="").order_by("pk").values_list("exclusion", flat=True))
    )
    annotated = any(extractor.source in (Source.TOKENS, Source.PARSE) for extractor in extractors)
    pipelines = {code: fetch.version(code) for code in sorted(set(loaded.cohort.samples.language)) if annotated}
    with attempt.writing():
        if snapshot.departed(run):
            return Next()
        run.summary, run.headline = summary, summary["metrics"]["r2" if run.recipe["target"] else "auc"]
        run.versions = {name: _version(name) for name in LIBRARIES} | pipelines
        run.save(update_fields=["summary", "headline", "versions"])
        run.folds.update(evidence=None)
        attempt.finish()
    return None


def in_shares(kind: str, numbers: Sequence[int], **params: Any) -> list[tuple[str, dict[str, Any]]]:
    count = min(len(numbers), MOST_SHARES)
    return [(kind, {"numbers": list(numbers[start::count]), **params}) for start in range(count)]


def folds(attempt: Attempt) -> Next | None:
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


def discard(job: Job) -> None:
    for run in Run.objects.filter(job=job):
        snapshot.clear(run)


def _version(package: str) -> str:
    return next((found.version for found in metadata.distributions(name=package)), "not installed")
