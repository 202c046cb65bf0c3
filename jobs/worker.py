"""A worker is one process a core, each a Celery consumer, and the process that started them and looks after them.

The processes share nothing but the database and the broker. So they behave alike whether they are forked or spawned,
and any of them may be killed at any moment. Neither holds for Celery's own pool, whose processes share locks.
"""

import logging
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import timedelta
from importlib import import_module
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from django.conf import settings
from django.db import connection, connections
from django.utils import timezone
from django.utils.module_loading import import_string

from jobs import failures, liveness, processes, queue, runner
from jobs.models import Job, WorkerPresence
from loquela.errors import UserError

SWEEP_SECONDS = 3
CHORE_SECONDS = 300
MOST_FAULTS_A_MINUTE = 3  # for each process
logger = logging.getLogger(__name__)


class Worker:
    """Whoever makes one calls `tend` often, or `run`, and `stop` at the end."""

    def __init__(self, preload: Iterable[str] = ()) -> None:
        if processes.FORKS:
            for module in preload:  # once here, and not again in each process
                import_module(module)
        count = settings.WORKERS or processes.cores()
        self.processes = [_start() for _ in range(count)]
        self._faults: deque[float] = deque(maxlen=MOST_FAULTS_A_MINUTE * count)
        self._next_sweep = self._next_chores = 0.0
        self._last_contact = self._patient_until = timezone.now()

    def tend(self) -> None:
        """Replace the processes that have died, and take up the jobs of any worker that has."""
        for place, process in enumerate(self.processes):
            if process.exitcode is not None:
                if process.exitcode > 0:  # and not killed
                    self._count_fault()
                self.processes[place] = _start()
                self._next_sweep = 0
        if time.monotonic() >= self._next_sweep:
            self._next_sweep = time.monotonic() + SWEEP_SECONDS
            self._sweep()
        if time.monotonic() >= self._next_chores:
            self._next_chores = time.monotonic() + CHORE_SECONDS
            _do_chores()

    def run(self, until: Sequence[BaseProcess] = ()) -> None:
        """Tend the processes until an interrupt, or until one of these others ends."""
        while all(other.is_alive() for other in until):
            try:
                self.tend()
            except (*failures.DATABASE_ERRORS, OSError) as error:
                logger.warning(failures.explain(error))
                connection.close()
            wait([process.sentinel for process in (*self.processes, *until)], SWEEP_SECONDS)

    def finish(self) -> None:
        """Let each process end its present job, and take no other."""
        for process in self.processes:
            process.terminate()
        for process in self.processes:
            process.join()

    def stop(self) -> None:
        """At once. Jobs resume from their rows, so nothing is lost."""
        for process in self.processes:
            process.kill()
        for process in self.processes:
            process.join()
        ours = [f"{liveness.HOST}:{process.pid}" for process in self.processes]
        connection.close()  # an interrupt may have left it in the middle of a query
        with suppress(*failures.DATABASE_ERRORS):  # the next worker's sweep does the same
            WorkerPresence.objects.filter(process=liveness.this_process()).delete()
            liveness.requeue(Job.objects.filter(state=Job.State.RUNNING, process__in=ours))

    def _sweep(self) -> None:
        now, stale = timezone.now(), timedelta(seconds=settings.JOB_STALE_SECONDS)
        WorkerPresence.objects.update_or_create(process=liveness.this_process(), defaults={"heartbeat": now})
        # After a laptop's sleep or a database's outage every job has been silent, and needs time for its next beat.
        if now - self._last_contact > max(stale / 2, timedelta(seconds=2 * SWEEP_SECONDS)):
            self._patient_until = now + stale / 4
        self._last_contact = now
        if now >= self._patient_until:
            liveness.sweep()

    def _count_fault(self) -> None:
        failures.require_room()
        self._faults.append(time.monotonic())
        if len(self._faults) == self._faults.maxlen and self._faults[-1] - self._faults[0] < 60:
            raise UserError("The worker's processes keep stopping by themselves. Their last messages are above.")


def _start() -> BaseProcess:
    return processes.start("jobs.worker.consume", when_orphaned=signal.SIGKILL)


def _do_chores() -> None:
    for chore in settings.CHORES:
        try:
            import_string(chore)()
        except failures.DATABASE_ERRORS:
            raise
        except Exception:  # jobs must go on
            logger.exception("The chore %s failed", chore)


def consume() -> None:
    """The life of one process."""
    signal.signal(signal.SIGTERM, _close)
    threading.Thread(target=_exit_when_closed, daemon=True).start()
    runner.work()  # what is queued need not wait for Celery to start
    connections.close_all()
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would load every page
    queue.celery_app().WorkController(
        pool_cls="solo",
        concurrency=1,
        hostname=liveness.this_process().replace(":", "-"),
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
    ).start()
    raise SystemExit("A worker's process has stopped listening to the broker.")


def _close(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a signal to the whole group comes again from the parent
    runner.closing.set()


def _exit_when_closed() -> None:
    runner.closing.wait()
    with runner.working:
        os._exit(0)
