"""Remove everything that is stored about one participant."""

from collections import Counter
from typing import Any

from django.apps import apps
from django.db import OperationalError, connection, transaction

from jobs import queue
from jobs.models import Job
from studies.models import Erasure, Import, Participant, StoredExport

STOPPED = "A participant was erased while these files waited, and they may have held that person. Upload them again."
REPORT_KEEPS = ("groups", "added")  # of an import's report: these name parts of the study, and no person


@transaction.atomic
def purge(participant: Participant) -> dict[str, int]:
    """Returns how many records of each kind went.

    Whatever derives from one person cascades from their row. The rest is what holds several people at once.
    """
    removed: Counter[str] = Counter()
    removed.update(StoredExport.objects.filter(export__participants=participant).delete()[1])
    for batch in participant.study.imports.select_for_update():
        sites = batch.options.get("sites")
        if sites is None or participant.site_id in sites:
            removed.update(_clear(batch))
    removed.update(Participant.objects.filter(pk=participant.pk).delete()[1])
    kinds = {apps.get_model(label)._meta: count for label, count in removed.items() if count}
    return {str(kind.verbose_name_plural): count for kind, count in kinds.items() if not kind.auto_created}


def _clear(batch: Import) -> dict[str, int]:
    """An import's files and rejected rows cannot be told apart by person, so they all go."""
    if not batch.published and batch.job_id:
        queue.stop(batch.job_id, Job.State.FAILED, STOPPED)
    batch.report = {key: value if key in REPORT_KEEPS else _blank(value) for key, value in batch.report.items()}
    batch.save(update_fields=["report"])
    return batch.uploads.all().delete()[1]


def _blank(value: Any) -> Any:
    return type(value)() if isinstance(value, str | list | dict) else value


def compact() -> bool:
    """Rewrite SQLite's file and empty its write-ahead log, in which deleted rows would linger. Says if it could.

    PostgreSQL reuses its old pages in its own time.
    """
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return False
    waiting = list(Erasure.objects.filter(compacted=False).values_list("pk", flat=True))
    try:
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")  # secure_delete alone misses the copies left when a page is split
            busy = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    except OperationalError:  # locked, or no room for the copy
        return False
    if not busy:
        Erasure.objects.filter(pk__in=waiting).update(compacted=True)
    return not busy
