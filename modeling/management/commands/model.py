from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from accounts.audit import OPERATOR
from jobs.command import InstallationCommand
from loquela.errors import UserError
from modeling.bundles.model_files import writing
from modeling.results import model_card
from studies import founding


class Command(InstallationCommand):
    help = "Lock a run and write its model file, which scores new people at any installation."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("run", type=int, help="its number")
        parser.add_argument("--to", required=True, type=Path, metavar="FILE")
        parser.add_argument("--intended-use", default="", metavar="TEXT", help="for the model's card")
        parser.add_argument("--linear", action="store_true", help="in place of a model that has to keep people's rows")

    def handle(self, *args: Any, **options: Any) -> None:
        study = founding.get_study(options["study"])
        if not (run := study.runs.filter(pk=options["run"]).first()):
            raise UserError(f"The study has no run {options['run']}.")
        if not options["to"].parent.is_dir():
            raise UserError(f"{options['to'].parent} is not a folder.")
        written = writing.start(run, OPERATOR, options["intended_use"], linear=options["linear"])
        self.wait(written.job, ["modeling.bundles.model_files.writing"])
        written.refresh_from_db()
        options["to"].write_bytes(writing.export(written, OPERATOR))
        self.stdout.write(f"Wrote {options['to']}.\n{model_card.as_text(writing.read(written))}")
