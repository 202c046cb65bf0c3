from argparse import ArgumentParser
from typing import Any

from django.template.loader import render_to_string

from accounts.audit import OPERATOR
from jobs.command import InstallationCommand
from loquela.errors import UserError
from studies import consent, erasure, founding
from studies.participants import identity


class Command(InstallationCommand):
    help = "Withdraw a participant's consent for every purpose, and with --erase remove all their data."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("participant", help="their code, or the site's own id")
        parser.add_argument("--site", metavar="NAME", help="needed if several sites use that id")
        parser.add_argument("--erase", action="store_true", help="cannot be undone; prints the certificate")

    def handle(self, *args: Any, **options: Any) -> None:
        study, who = founding.get_study(options["study"]), options["participant"]
        sites = [founding.get_site(study, options["site"])] if options["site"] else list(study.sites.all())
        match = identity.find(who, sites, study.participants.filter(site__in=sites))
        people, gone = match.participants, match.erasures
        # An id that was erased at one site must not, when the command is repeated, hit its namesake at another.
        if len(match) > 1:
            where = ", ".join(sorted(each.site.name for each in people) + sorted(each.site.name for each in gone))
            raise UserError(
                f"Several participants have that id ({where}). Name the site with --site, or give the code."
            )
        if not match:
            raise UserError("No participant there has that code or id.")
        if people and not options["erase"]:
            consent.withdraw(people[0], OPERATOR)
            self.stdout.write(f"{people[0].code} has withdrawn. Their data is kept, and no longer used.")
        else:
            erased = gone[0] if gone else erasure.erase(people[0], OPERATOR)
            self.stdout.write(render_to_string("privacy/certificate.txt", erasure.certificate(erased)))
