"""Who is alive, and what becomes of the jobs of those who are not."""

import os
import socket
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import F, QuerySet
from django.utils import timezone

from jobs import failures, processes, queue
from jobs.models import Job, WorkerPresence

HOST = socket.gethostname()  # read once, since a Mac's name changes with its network
MOST_CRASHES = 3
JOBS_A_PROCESS = 4
KILLED = "The machine may have run out of memory."


def this_process() -> str:
    return f"{HOST}:{os.getpid()}"


def stale_before() -> datetime:
    return timezone.now() - timedelta(seconds=settings.JOB_STALE_SECONDS)


def is_alive(process: str, heartbeat: datetime | None) -> bool:
    """A process on this machine is known dead at once; any other, when its heartbeat stops."""
    host, _, pid = process.rpartition(":")
    if host == HOST:
        try:
            os.kill(int(pid), 0)
        except ProcessLookupError:
            return False
        except PermissionError:
            pass
    return heartbeat is not None and heartbeat > stale_before()


def any_worker(prefix: str = "") -> bool:
    present = WorkerPresence.objects.filter(process__startswith=prefix)
    return any(is_alive(*presence) for presence in present.values_list("process", "heartbeat"))


def enough_jobs() -> int:
    """To keep every worker's processes busy to the end. Each further job has a cost of its own."""
    each = settings.WORKERS or processes.cores()
    return JOBS_A_PROCESS * each * max(WorkerPresence.objects.count(), 1)


def sweep() -> None:
    """Requeue the work of dead workers, and wake a worker for jobs whose message may have been lost."""
    for job in Job.objects.filter(state=Job.State.RUNNING).defer("params"):
        if not is_alive(job.process, job.heartbeat):
            requeue(
                Job.objects.filter(pk=job.pk, attempt=job.attempt, state=Job.State.RUNNING),
                crash=failures.no_room() or KILLED,
            )
    WorkerPresence.objects.filter(heartbeat__lt=stale_before()).delete()
    unattended = Job.objects.filter(finished=None).exclude(state__in=[Job.State.RUNNING, Job.State.WAITING])
    queue.wake(min(unattended.count(), 2))


def requeue(jobs: QuerySet[Job], *, crash: str = "") -> None:
    """`crash` is the likely cause, unless the jobs were stopped on purpose."""
    if crash:
        for job in jobs.filter(crashes__gte=MOST_CRASHES - 1):
            fail(job, f"Its worker stopped {MOST_CRASHES} times. {crash}")
    queue.wake(jobs.update(state=Job.State.QUEUED, crashes=F("crashes") + (1 if crash else 0)))


def fail(job: Job, cause: str) -> None:
    """A child's failure is its whole family's."""
    while job.parent:
        job = job.parent
    queue.stop(job.pk, Job.State.FAILED, cause)
