"""What a job's function is given, and what it may ask for next."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from jobs.models import Job

TURN_SECONDS = 10


class Superseded(Exception):
    """The job was cancelled or given to another worker, so this attempt may write nothing more."""


@dataclass(frozen=True)
class Next:
    """Run this job again once these children, each a kind and its parameters, are done.

    Without children, the job goes to the back of its queue, which gives other jobs a turn.
    """

    stage: str = ""
    children: Sequence[tuple[str, dict[str, Any]]] = ()


class Attempt:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.params: dict[str, Any] = job.params
        self._began = time.monotonic()

    @property
    def row(self) -> QuerySet[Job]:
        """The job's row, for as long as this attempt owns it."""
        return Job.objects.filter(pk=self.job.pk, attempt=self.job.attempt, state=Job.State.RUNNING)

    @property
    def turn_is_over(self) -> bool:
        """Long work that can resume should now return `Next()`."""
        return time.monotonic() - self._began > TURN_SECONDS

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A short transaction that happens only if this attempt still owns the job."""
        with transaction.atomic():
            self._update()
            yield

    def progress(self, done: int, total: int, stage: str = "") -> None:
        self._update(done=done, total=total, **({"stage": stage} if stage else {}))

    def finish(self) -> None:
        """Call inside `writing` where the last write and the job's end must happen together."""
        self._update(state=Job.State.DONE, finished=timezone.now())

    def _update(self, **fields: Any) -> None:
        if not self.row.update(heartbeat=timezone.now(), **fields):
            raise Superseded
