"""Claim jobs and run them."""

import logging
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import DatabaseError, IntegrityError, InterfaceError, connection, transaction
from django.db.models import F, Min, Q
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.module_loading import import_string

from jobs import failures, liveness, queue
from jobs.attempt import Attempt, Next, Superseded
from jobs.models import Job
from loquela.errors import UserError

State = Job.State
MOST_ROUNDS = 50
logger = logging.getLogger(__name__)
closing = threading.Event()  # set when this process is to end its present job, and take no other
working = threading.RLock()  # held while it has a job


def work() -> None:
    """Run jobs until none is queued, or the worker is closing."""
    try:
        with working:
            while not closing.is_set():
                undo_stopped()
                job = claim()
                if job is None:
                    return
                execute(job)
    except failures.DATABASE_ERRORS as error:  # once the database is back, a sweep wakes a worker
        logger.warning(failures.explain(error))
        connection.close()


def claim() -> Job | None:
    """Short jobs go first; then the study with the fewest running jobs; then the job that has waited longest."""
    while True:
        held = Job.objects.filter(finished=None, started__isnull=False).exclude(lock="").values("lock")
        ready = Job.objects.filter(state=State.QUEUED).exclude(started=None, lock__in=held)
        lines = list(ready.values_list("queue", "study_id").annotate(since=Min("queued")))
        if not lines:
            return None
        running = Counter(Job.objects.filter(state=State.RUNNING).values_list("study_id", flat=True))
        speed, study_id, _ = min(lines, key=lambda line: (line[0], running[line[1]], line[2]))
        job = ready.filter(queue=speed, study_id=study_id).order_by("queued", "pk").first()
        if job and _take(job):
            return job


def _take(job: Job) -> bool:
    now = timezone.now()
    try:
        with transaction.atomic():
            taken = Job.objects.filter(pk=job.pk, state=State.QUEUED, attempt=job.attempt).update(
                state=State.RUNNING,
                attempt=F("attempt") + 1,
                process=liveness.this_process(),
                heartbeat=now,
                started=Coalesce("started", now),
            )
    except IntegrityError:  # another worker has just taken the same lock
        return False
    job.attempt += 1
    return bool(taken)


def execute(job: Job) -> None:
    attempt = Attempt(job)
    try:
        with _beating(attempt):
            following = import_string(settings.JOB_KINDS[job.kind].run)(attempt)
        _conclude(attempt, following)
    except Superseded:
        pass
    except UserError as error:
        _fail(attempt, str(error))
    except failures.DATABASE_ERRORS as error:
        connection.close()
        cause = failures.explain(error)
        logger.warning("Job %s was interrupted. %s", job.pk, cause)
        if failures.disk_fault(error):
            _fail(attempt, cause)
        else:
            failures.once_reachable(lambda: liveness.requeue(attempt.row, crash=cause))
    except OSError as error:
        logger.exception("Job %s failed", job.pk)
        _fail(attempt, failures.explain(error))
    except MemoryError:
        _fail(attempt, "The machine ran out of memory. Use fewer processes at once (LOQUELA_WORKERS), or less data.")
    except Exception as error:
        logger.exception("Job %s failed", job.pk)
        _fail(attempt, f"An unexpected {type(error).__name__} ended job {job.pk}. The worker's log says where.")


@transaction.atomic
def _conclude(attempt: Attempt, following: Next | None) -> None:
    job = attempt.job
    # Children finish one at a time under their parent's row, so exactly one of them is the last.
    parent = Job.objects.filter(pk=job.parent_id or 0, state=State.WAITING)
    parent.update(heartbeat=timezone.now())
    if following is not None:
        _continue(attempt, following)
        return
    attempt.finish()
    parent.update(done=F("done") + 1)
    if parent.filter(done__gte=F("total")).update(state=State.QUEUED):
        Job.objects.filter(parent=job.parent_id).delete()


def _continue(attempt: Attempt, following: Next) -> None:
    job = attempt.job
    with attempt.writing():
        if not following.children:
            attempt.row.update(state=State.QUEUED, queued=timezone.now())
            return
        if job.rounds >= MOST_ROUNDS:
            raise UserError("The study's data kept changing while this job ran. Start it again.")
        attempt.progress(0, len(following.children), following.stage)
        attempt.row.update(state=State.WAITING, rounds=F("rounds") + 1)
        Job.objects.bulk_create(
            Job(kind=kind, params=params, parent=job, study_id=job.study_id, queue=job.queue)
            for kind, params in following.children
        )
        queue.wake(len(following.children) - 1)


def _fail(attempt: Attempt, cause: str) -> None:
    def record() -> None:
        if attempt.row.exists():
            liveness.fail(attempt.job, cause)

    failures.once_reachable(record)


def undo_stopped() -> None:
    stopped = Job.objects.filter(finished=None, state__in=[State.FAILED, State.CANCELLED])
    unattended = stopped.filter(Q(heartbeat=None) | Q(heartbeat__lt=liveness.stale_before()))
    for job in unattended:
        if unattended.filter(pk=job.pk).update(heartbeat=timezone.now()):
            try:
                if undo := settings.JOB_KINDS[job.kind].undo:
                    import_string(undo)(job)
            except failures.DATABASE_ERRORS:
                raise
            except Exception:
                logger.exception("Job %s could not be undone, and will be tried again", job.pk)
            else:
                stopped.filter(pk=job.pk).update(finished=timezone.now())


@contextmanager
def _beating(attempt: Attempt) -> Iterator[None]:
    ended = threading.Event()

    def beat() -> None:
        while not ended.wait(settings.JOB_STALE_SECONDS / 8):
            with suppress(DatabaseError, InterfaceError):  # a missed beat is what the sweep is for
                attempt.row.update(heartbeat=timezone.now())
            connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
