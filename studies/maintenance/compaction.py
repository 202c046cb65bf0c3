from django.db import OperationalError, connection

from studies.models import Erasure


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
