from argparse import ArgumentParser
from typing import Any

from accounts import audit
from accounts.models import AuditEvent
from jobs.command import InstallationCommand
from loquela.errors import UserError
from studies import founding
from studies.exports.spreadsheets import write_csv
from studies.trail import events


class Command(InstallationCommand):
    help = "Print the installation's audit trail as CSV, or verify it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--verify", nargs="?", const="", metavar="SEAL", help="optionally, a seal noted earlier")
        parser.add_argument("--study")
        parser.add_argument("--user", metavar="EMAIL")
        parser.add_argument("--action", help='an action or its start, such as "consent"')
        parser.add_argument("--participant", metavar="CODE")
        parser.add_argument("--since", metavar="YYYY-MM-DD")
        parser.add_argument("--until", metavar="YYYY-MM-DD")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["verify"] is not None:
            verdict = audit.verify(options["verify"])
            if verdict.fault:
                raise UserError(f"{verdict.fault} The first {verdict.events:,} events are intact.")
            self.stdout.write(f"All {verdict.events:,} events are intact. The newest seal is {verdict.newest}")
            return
        study = founding.get_study(options["study"]) if options["study"] else None
        chosen = events.TrailFilter(options, events.of_study(study) if study else AuditEvent.objects.all())
        if not chosen.is_valid():
            raise UserError(" ".join(f"--{name}: {errors[0]}" for name, errors in chosen.errors.items()))
        audit.record(audit.OPERATOR, "audit.export", study.pk if study else None)
        write_csv(events.table(chosen.qs), self.stdout)
