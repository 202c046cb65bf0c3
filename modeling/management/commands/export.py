from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from accounts.audit import OPERATOR
from jobs.command import InstallationCommand
from modeling.bundles import facts, packing
from studies import exporting, founding


class Command(InstallationCommand):
    help = "Write a bundle of the approved, redacted texts of those who consent to sharing, with the runs made on them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("--to", required=True, type=Path, metavar="FILE")

    def handle(self, *args: Any, **options: Any) -> None:
        study = founding.get_study(options["study"])
        if notice := exporting.rarity_notice(facts.people_of(study)):
            self.stderr.write(notice, style_func=str)
        options["to"].write_bytes(packing.pack(study, OPERATOR))
        self.stdout.write(f"Wrote {options['to']}, with {facts.people_of(study).count():,} participants.")
        for run, obstacle in packing.runs_of(study):
            self.stdout.write(f"Run {run.pk} stays behind. {obstacle}" if obstacle else f"Run {run.pk} is in it.")
