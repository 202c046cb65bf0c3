import json
from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from accounts.audit import OPERATOR
from features.tables import storing
from jobs.command import InstallationCommand
from loquela.errors import UserError
from studies import founding
from studies.formats.values import fold
from studies.models import Study


class Command(InstallationCommand):
    help = "List, add or remove a study's tables of features. `ingest --features` adds one too."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("--add", type=Path, metavar="FILE", help="a table of numbers with a column participant")
        parser.add_argument("--name", default="", help="of the table; by default the file's")
        parser.add_argument("--site", default="", metavar="NAME", help="whose ids the file holds")
        parser.add_argument("--replace", action="store_true", help="apply rows that differ from the stored ones")
        parser.add_argument("--remove", metavar="NAME")
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        study = founding.get_study(options["study"])
        if options["add"]:
            self._add(study, Path(options["add"]), options)
            return
        if name := options["remove"]:
            if not (table := storing.named(study, name)):
                raise UserError(f'The study has no table "{name}".')
            storing.remove(table, OPERATOR)
        for each in study.feature_tables.all():
            self.stdout.write(f"{each.name}: {each.columns:,} features, {each.rows.count():,} rows by {each.level}")

    def _add(self, study: Study, path: Path, options: dict[str, Any]) -> None:
        sites = [site for site in study.sites.all() if fold(options["site"] or "") in ("", fold(site.name))]
        if options["site"] and not sites:
            raise UserError(f'The study has no site "{options["site"]}".')
        if not path.is_file():
            raise UserError(f"{path} is not a file.")
        with path.open("rb") as file:
            upload = storing.Upload(options["name"] or path.stem, path.name, file, options["replace"])
            report = storing.store(study, sites, upload, OPERATOR)
        self.stdout.write(json.dumps(asdict(report)) if options["json"] else str(report))
        for problem in report.problems:
            line = f"Notice: {problem}" if problem.notice else str(problem)
            self.stderr.write("".join(letter if letter.isprintable() else " " for letter in line), style_func=str)
        if rejected := sum(not problem.notice for problem in report.problems):
            raise UserError(f"{rejected:,} {'problem' if rejected == 1 else 'problems'} kept data out; see above.")
