from argparse import ArgumentParser
from typing import Any

from accounts.audit import OPERATOR
from jobs.command import InstallationCommand
from studies import founding
from studies.consent import holds


class Command(InstallationCommand):
    help = "After a restore, confirm that every withdrawal and erasure since the backup is recorded."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("studies", nargs="+", metavar="STUDY")

    def handle(self, *args: Any, **options: Any) -> None:
        for study in [founding.get_study(name) for name in options["studies"]]:
            if holds.release(study, OPERATOR):
                self.stdout.write(f"{study.slug} can be analysed and exported again.")
            else:
                self.stdout.write(f"{study.slug} was not waiting for this.")
