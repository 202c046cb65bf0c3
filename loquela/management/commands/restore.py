from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from jobs.command import InstallationCommand
from loquela import backups


class Command(InstallationCommand):
    help = "Fill an empty installation from a backup, then apply the withdrawals and erasures made since."
    migrates = False  # it starts from the backup's own schema

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        backups.restore(options["file"])
        self.stdout.write("Restored.")
