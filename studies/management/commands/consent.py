from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from accounts.audit import OPERATOR
from jobs.command import InstallationCommand
from loquela.errors import UserError
from studies import founding
from studies.consent import consent_table


class Command(InstallationCommand):
    help = "Record consent given, refused or withdrawn from a table."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("table", type=Path)
        parser.add_argument("--site", metavar="NAME", help="look for the participants at this site only")
        parser.add_argument("--date-order", choices=["dmy", "mdy"], default="")

    def handle(self, *args: Any, **options: Any) -> None:
        study, path = founding.get_study(options["study"]), options["table"]
        if not path.is_file():
            raise UserError(f"{path} is not a file.")
        people = study.participants.published()
        if options["site"]:
            people = people.filter(site=founding.get_site(study, options["site"]))
        with path.open("rb") as file:
            report = consent_table.record(study, people, path.name, file, options["date_order"], OPERATOR)
        self.stdout.write(f"Recorded {report.recorded:,} decisions; {report.repeats:,} were already known.")
        if report.superseded:
            self.stdout.write(f"{report.superseded:,} others are on record, and later decisions have replaced them.")
        for problem in report.problems:
            self.stderr.write(str(problem), style_func=str)
        if not all(problem.notice for problem in report.problems):
            raise CommandError("Some rows were not recorded; see above.")
