"""Run a finished run's further checks as jobs."""

from django.db import transaction

from accounts import audit
from accounts.audit import Actor
from jobs import queue
from jobs.models import Job
from loquela.errors import UserError
from modeling.evaluation.checks import CHECKS
from modeling.models import CheckResult, Run


@transaction.atomic
def start(run: Run, key: str, by: Actor) -> CheckResult:
    """A check that is running or done is not started again."""
    if Run.objects.select_for_update().only("headline").get(pk=run.pk).headline is None:
        raise UserError("Only a finished run can be checked.")
    if CHECKS[key].needs_classes and run.config.target:
        raise UserError(f"The {CHECKS[key].title.lower()} is for classes, and does not apply to a score.")
    run.checks.filter(key=key, job__state__in=[Job.State.FAILED, Job.State.CANCELLED]).delete()
    if existing := run.checks.filter(key=key).first():
        return existing
    audit.record(by, "run.check", run.study_id, run, check=key)
    return run.checks.create(key=key, job=queue.enqueue("check", run.study_id))
