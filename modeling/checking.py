"""Run a finished run's further checks as jobs."""

from django.db import transaction

from accounts import audit
from accounts.audit import Actor
from features.tasks import prepare
from jobs import queue
from jobs.attempt import Attempt, Next
from jobs.models import Job
from jobs.refusal import Refusal
from modeling import snapshot
from modeling.evaluation.checks import CHECKS
from modeling.models import CheckResult, Run
from modeling.tasks import in_shares

OUTDATED = "This run's cohort has changed since it ran. Repeat the run, and check the new one."


@transaction.atomic
def start(run: Run, key: str, by: Actor) -> CheckResult:
    """A check that is running or done is not started again."""
    if Run.objects.select_for_update().only("headline").get(pk=run.pk).headline is None:
        raise Refusal("Only a finished run can be checked.")
    if CHECKS[key].needs_classes and run.recipe["target"]:
        raise Refusal(f"The {CHECKS[key].title.lower()} is for classes, and does not apply to a score.")
    run.checks.filter(key=key, job__state__in=[Job.State.FAILED, Job.State.CANCELLED]).delete()
    if existing := run.checks.filter(key=key).first():
        return existing
    audit.record(by, "run.check", run.study_id, run, check=key)
    return run.checks.create(key=key, job=queue.enqueue("check", run.study_id))


def run(attempt: Attempt) -> Next | None:
    result = CheckResult.objects.get(job=attempt.job)
    check = CHECKS[result.key]
    if not snapshot.is_current(result.run):
        raise Refusal(OUTDATED)
    if following := prepare(snapshot.samples_of(result.run), snapshot.extractors_of(result.run)):
        return following
    numbers = range(check.trials(_load(result.run).plan))
    if wanting := [number for number in numbers if str(number) not in result.trials]:
        return Next(check.title, in_shares("trials", wanting, check=result.pk))
    with attempt.writing():
        result.summary = check.summarise([result.trials[str(number)] for number in numbers])
        result.save(update_fields=["summary"])
    return None


def trials(attempt: Attempt) -> Next | None:
    result = CheckResult.objects.get(pk=attempt.params["check"])
    run, loaded = result.run, _load(result.run)
    for count, number in enumerate(n for n in attempt.params["numbers"] if str(n) not in result.trials):
        if count and attempt.turn_is_over:
            return Next()
        found = CHECKS[result.key].trial(loaded.plan, loaded.cohort, number)
        with attempt.writing():
            if snapshot.departed(run):
                raise Refusal(OUTDATED)
            latest = CheckResult.objects.select_for_update().get(pk=result.pk)
            latest.trials[str(number)] = found
            latest.save(update_fields=["trials"])
    return None


def _load(run: Run) -> snapshot.Loaded:
    try:
        if not snapshot.departed(run):
            return snapshot.load(run)
    except snapshot.Changed:
        pass
    raise Refusal(OUTDATED)
