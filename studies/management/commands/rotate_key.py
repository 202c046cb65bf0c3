from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from jobs.command import InstallationCommand
from studies.maintenance import rotation


class Command(InstallationCommand):
    help = "Make a new data key and encrypt everything again with it. Servers and workers may go on running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--forget-old",
            action="store_true",
            help="make no new key, and destroy the old ones: backups from before the last rotation become unreadable",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        done = rotation.forget_old_keys() if options["forget_old"] else rotation.rotate()
        self.stdout.write(f"Encrypted again: {done['values']:,} values and {done['files']:,} files.")
        if done["unfinished"]:
            self.stdout.write(f"{done['unfinished']:,} files were being written, and are left for the next time.")
        old = "are destroyed" if options["forget_old"] else "are kept for earlier backups, until --forget-old"
        self.stdout.write(f"The old keys {old}. Renew your copy of {settings.KEYS}.")
