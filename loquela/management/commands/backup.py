from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from jobs.command import InstallationCommand
from loquela import backups
from loquela.errors import UserError


class Command(InstallationCommand):
    help = "Write the database and the stored files to one file. The server can keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--to", required=True, type=Path, metavar="FILE")

    def handle(self, *args: Any, **options: Any) -> None:
        lost = backups.write(options["to"])
        self.stdout.write(
            f"Wrote {options['to']}. It cannot be restored without {settings.KEYS}: keep a copy of that apart."
        )
        if lost:
            raise UserError(f"The backup lacks {len(lost):,} files that the store has lost: {', '.join(lost[:20])}.")
