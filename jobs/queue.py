"""Ask for a job, or cancel one. The job row is the truth; a Celery message only wakes a worker."""

import logging
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils.module_loading import import_string

from jobs.models import Job

TASK = "loquela.work"
logger = logging.getLogger(__name__)


def enqueue(kind: str, study_id: int | None, *, lock: str = "", **params: Any) -> Job:
    job = Job.objects.create(
        kind=kind, study_id=study_id, params=params, lock=lock, queue=settings.JOB_KINDS[kind].queue
    )
    wake()
    return job


def cancel(job: Job) -> None:
    stop(job.pk, Job.State.CANCELLED)
    job.refresh_from_db()


@transaction.atomic
def stop(job_id: int, state: Job.State, error: str = "") -> None:
    """End a job and everything under it. A worker then undoes what they left."""
    level = [job_id]
    while level:
        Job.objects.filter(pk__in=level, state__in=Job.ACTIVE).update(state=state, error=error, heartbeat=None)
        level = list(Job.objects.filter(parent__in=level, state__in=Job.ACTIVE).values_list("pk", flat=True))
    wake()


def celery_app() -> Any:
    """Loaded on first need, since many commands have none."""
    return import_string("loquela.celery.app")


def wake(workers: int = 1) -> None:
    def send() -> None:
        from kombu.exceptions import OperationalError

        try:
            for _ in range(min(workers, 64)):
                celery_app().send_task(TASK, ignore_result=True)
        except (OperationalError, OSError):
            logger.warning("The broker cannot be reached. Queued jobs start when it is back.")

    if workers > 0:
        transaction.on_commit(send)
