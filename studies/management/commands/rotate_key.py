from argparse import ArgumentParser
from typing import Any

from accounts import shared_keys
from jobs.command import InstallationCommand
from studies.maintenance import rotation


class Command(InstallationCommand):
    help = "Make a new data key and encrypt everything again with it. Servers and workers may go on running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--forget-old",
            action="store_true",
            help="make no new key, destroy the old ones, and retire the recovery secret of earlier backups",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        shared_keys.require_keys_folder()
        done = rotation.forget_old_keys() if options["forget_old"] else rotation.rotate()
        self.stdout.write(f"Encrypted again: {done['values']:,} values and {done['files']:,} files.")
        if done["unfinished"]:
            self.stdout.write(f"{done['unfinished']:,} files were being written, and are left for the next time.")
        if options["forget_old"]:
            self.stdout.write(
                "The old keys are destroyed. Make a backup now, which shows a new recovery secret. "
                "Then destroy the old secret, since it opens the earlier backups."
            )
        else:
            self.stdout.write("The old keys are kept until you run this with --forget-old.")
