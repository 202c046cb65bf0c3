from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from accounts import shared_keys
from jobs.command import InstallationCommand
from loquela.backups import restoring, secret
from studies.consent import holds
from studies.models.consent import RestoreHold


class Command(InstallationCommand):
    help = "Fill an empty installation from a backup, then apply the withdrawals and erasures made since."
    migrates = False  # it starts from the backup's own schema

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        shared_keys.require_keys_folder()
        restoring.restore(options["file"], secret.ask)
        self.stdout.write("Restored.")
        if held := list(RestoreHold.objects.order_by("since", "study")):
            self.stdout.write(
                f"People may have left since {holds.day(held[0].since)}, so nothing can be analysed or exported yet.\n"
                "Record every withdrawal and erasure since that day. Then confirm on each study's page, or run:\n"
                f"\n    loquela confirm_withdrawals {' '.join(hold.study.slug for hold in held)}"
            )
