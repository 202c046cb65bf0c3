"""Run a Celery worker, in this process or as a child of it."""

import gc
import logging
import multiprocessing
import os
import signal
import socket
import threading
import time
import warnings
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from itertools import count
from typing import Any

from celery import current_app
from celery.exceptions import SecurityWarning
from celery.signals import worker_ready, worker_shutting_down
from django.conf import settings
from django.db import InterfaceError, OperationalError, connection, connections
from django.utils import timezone
from django.utils.module_loading import import_string

from jobs import liveness, queue, runner
from jobs.models import Job, WorkerPresence

SWEEP_SECONDS = 3
SWEEPS_BETWEEN_CHORES = 100
ORPHANED_TENTHS = 50  # of a second
logger = logging.getLogger(__name__)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run(parent: int | None = None) -> None:
    """Work until stopped, or until the given parent process is gone."""
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would load every page
    warnings.filterwarnings("ignore", category=SecurityWarning)  # about pickles run as root; none is accepted
    processes = settings.WORKERS or cores()

    def begin_sweeping(sender: Any, **_: object) -> None:
        # First, so that a change in billiard's private names cannot keep dead workers' jobs from being taken up.
        threading.Thread(target=_keep_watch, args=(liveness.this_process(), parent), daemon=True).start()
        queue.wake(processes)
        if shared := sender.pool._pool._inqueue:  # with Redis, each process has a queue of its own
            threading.Thread(target=_free_orphaned_lock, args=(shared,), daemon=True).start()

    worker_ready.connect(begin_sweeping, weak=False)
    worker_shutting_down.connect(runner.close)
    gc.freeze()  # the libraries stay shared between the processes, and out of their garbage collections
    current_app.Worker(
        concurrency=processes,
        hostname=liveness.this_process().replace(":", "-"),
        loglevel="WARNING",
        quiet=True,
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
    ).start()


def _keep_watch(process: str, parent: int | None) -> None:
    for sweeps in count():
        if parent and os.getppid() != parent:
            os.killpg(0, signal.SIGKILL)
        try:
            WorkerPresence.objects.update_or_create(process=process, defaults={"heartbeat": timezone.now()})
            liveness.sweep()
            if sweeps % SWEEPS_BETWEEN_CHORES == 0:
                for chore in settings.CHORES:
                    import_string(chore)()
        except (OperationalError, InterfaceError):
            logger.warning("The database cannot be reached.")
        except Exception:  # without this thread, no dead worker's job would ever be taken up
            logger.exception("A sweep failed")
        connection.close()  # a replacement pool process must not inherit it
        time.sleep(SWEEP_SECONDS)


def _free_orphaned_lock(shared: Any) -> None:
    """An idle pool process holds the lock of the pool's queue. If it is killed then, no other would ever read again.

    A live holder reads a message at once, so one that waits while the lock stays held means that the holder is dead.
    """
    stuck = 0
    with suppress(OSError):  # the pool has closed its queue
        while True:
            time.sleep(0.1)
            stuck = stuck + 1 if shared._rlock._semlock._is_zero() and shared._reader.poll() else 0
            if stuck > ORPHANED_TENTHS:
                shared._rlock.release()
                stuck = 0


class Worker:
    """A worker that lives as long as the command that started it."""

    def __init__(self, preload: Iterable[str] = ()) -> None:
        for module in preload:  # once here, and not again in each pool process
            import_module(module)
        connections.close_all()
        self.process = multiprocessing.get_context("fork").Process(target=self._run, args=(os.getpid(),))
        self.process.start()

    @staticmethod
    def _run(parent: int) -> None:
        os.setsid()  # Ctrl-C reaches the command, which decides what happens to the jobs
        os.dup2(2, 1)  # standard output carries the command's result
        run(parent)

    def stop(self) -> None:
        """Jobs resume from their rows, so nothing is gained by waiting for them."""
        group = self.process.pid or 0
        ours = []
        for job in Job.objects.filter(state=Job.State.RUNNING, process__startswith=f"{socket.gethostname()}:"):
            with suppress(ProcessLookupError):
                if os.getpgid(int(job.process.rpartition(":")[2])) == group:
                    ours.append(job.process)
        with suppress(ProcessLookupError):
            os.killpg(group, signal.SIGKILL)
        self.process.kill()
        self.process.join()
        WorkerPresence.objects.filter(process=f"{socket.gethostname()}:{group}").delete()
        liveness.requeue(Job.objects.filter(state=Job.State.RUNNING, process__in=ours), crashed=False)
