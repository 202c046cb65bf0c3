"""Remove everything that is stored about one participant."""

from collections import Counter
from typing import Any

from django.apps import apps
from django.db import OperationalError, connection, transaction

from jobs import queue
from jobs.models import Job
from studies.importing import ending
from studies.models import Erasure, Import, ListedTerm, Participant, Sample
from studies.redaction.phrases import occurrences

STOPPED = "A participant was erased while these files waited, and they may have held that person. Upload them again."


@transaction.atomic
def purge(participant: Participant) -> dict[str, int]:
    """Returns how many records of each kind went.

    Whatever derives from one person cascades from their row. The rest is what holds several people at once.
    """
    removed: Counter[str] = Counter()
    for batch in participant.study.imports.select_for_update():
        sites = batch.options.get("sites")
        if sites is None or participant.site_id in sites:
            removed.update(_clear(batch))
    removed.update(ListedTerm.objects.filter(pk__in=_own_terms(participant)).delete()[1])
    removed.update(Participant.objects.filter(pk=participant.pk).delete()[1])
    kinds = {apps.get_model(label)._meta: count for label, count in removed.items() if count}
    return {str(kind.verbose_name_plural): count for kind, count in kinds.items() if not kind.auto_created}


def _clear(batch: Import) -> dict[str, int]:
    """An import's files and rejected rows cannot be told apart by person, so they all go."""
    if batch.job_id and not batch.published and batch.step != Import.Step.UNDO:
        queue.stop(batch.job_id, Job.State.FAILED, STOPPED)
    batch.report = {key: value if key == "groups" else _blank(value) for key, value in batch.report.items()}
    batch.personal = False
    batch.save(update_fields=["report", "personal"])
    removed = batch.uploads.all().delete()[1]
    ending.drop_files(batch)
    return removed


def _own_terms(participant: Participant) -> list[int]:
    """Entries of the redaction lists that stand in this person's data and in nobody else's texts."""
    own = [participant.local_id, participant.family, *participant.known_names]
    own += participant.samples.values_list("original", flat=True)
    terms = [term for term in participant.study.listed_terms.all() if term.text]
    terms = [term for term in terms if any(occurrences(term.text, text) for text in own)]
    others = Sample.objects.filter(participant__study=participant.study_id).exclude(participant=participant)
    for text in others.values_list("original", flat=True).iterator(500) if terms else ():
        terms = [term for term in terms if not occurrences(term.text, text)]
    return [term.pk for term in terms]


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
