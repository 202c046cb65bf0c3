from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from accounts.audit import OPERATOR
from jobs.command import InstallationCommand
from modeling.bundles import packing, unpacking


class Command(InstallationCommand):
    help = "Make a new study from another installation's bundle, repeat its runs, and say whether they agree."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        with options["file"].open("rb") as file:
            bundle = unpacking.read(file)
        study, runs = unpacking.unpack(bundle, OPERATOR)
        self.stdout.write(f"Made the study {study.slug}, with {len(bundle.people):,} participants.")
        self.stdout.write(f"To see it in the browser: loquela member {study.slug} EMAIL")
        for run, shared in zip(runs, bundle.runs, strict=True):
            self.wait(run.job, ["modeling.tasks"])
            run.refresh_from_db()
            folds = "the same folds" if packing.folds_of(run) == shared.folds else "OTHER folds"
            score = (
                "the same score"
                if (unpacking.agreement(run) or {}).get("same")
                else f"{run.headline['value']:.4f}, NOT {shared.score['value']:.4f}"
            )
            self.stdout.write(f"{run.title}: {folds}, {score}.")
