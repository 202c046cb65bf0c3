from typing import Any

from django.db import connection

from jobs.command import InstallationCommand
from jobs.refusal import Refusal
from studies import purging


class Command(InstallationCommand):
    help = "Rewrite SQLite's file without the remnants of deleted rows. Erasure does so itself unless it is kept busy."

    def handle(self, *args: Any, **options: Any) -> None:
        if connection.vendor != "sqlite":
            raise Refusal("This is for SQLite. In PostgreSQL, VACUUM FULL does the same.")
        if not purging.compact():
            raise Refusal("The database is busy, or the disk has no room for a copy of it. Try again later.")
