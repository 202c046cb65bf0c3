from typing import Any

from django.db import connection

from jobs.command import InstallationCommand
from loquela.errors import UserError
from studies.maintenance.compaction import compact


class Command(InstallationCommand):
    help = "Rewrite SQLite's file without the remnants of deleted rows. Erasure does so itself unless it is kept busy."

    def handle(self, *args: Any, **options: Any) -> None:
        if connection.vendor != "sqlite":
            raise UserError("This is for SQLite. In PostgreSQL, VACUUM FULL does the same.")
        if not compact():
            raise UserError("The database is busy, or the disk has no room for a copy of it. Try again later.")
