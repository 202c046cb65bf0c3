from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from accounts.audit import OPERATOR
from jobs.command import InstallationCommand
from modeling.bundles import packing
from modeling.runs.shared_facts import Facts
from studies import founding


class Command(InstallationCommand):
    help = "Write a bundle of the approved, redacted texts of those who consent to sharing, with the runs made on them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("--to", required=True, type=Path, metavar="FILE")
        parser.add_argument(
            "--no-coarsening",
            action="store_true",
            help="let rare combinations of site, gender and age leave this once; the audit trail records it",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        study, coarsen = founding.get_study(options["study"]), not options["no_coarsening"]
        options["to"].write_bytes(packing.pack(study, OPERATOR, coarsen=coarsen))
        facts = Facts(study, coarsen=coarsen)
        self.stdout.write(f"Wrote {options['to']}, with {len(facts.people):,} participants.")
        for loss in facts.losses():
            self.stdout.write(loss)
        for run, obstacle in packing.runs_of(study, facts):
            self.stdout.write(f"Run {run.pk} stays behind. {obstacle}" if obstacle else f"Run {run.pk} is in it.")
