from argparse import ArgumentParser
from typing import Any

from accounts import audit
from accounts.models import User
from accounts.sign_in import links
from jobs.command import InstallationCommand
from loquela.errors import UserError


class Command(InstallationCommand):
    help = "Print a one-time sign-in link for an account."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email")
        parser.add_argument(
            "--reset",
            action="store_true",
            help="first remove its password, second factor, sessions and tokens, so that only the link's holder has it",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        user = User.objects.filter(email=options["email"].strip().lower()).first()
        if user is None:
            raise UserError("No account has that address. `loquela member` makes one.")
        if options["reset"] or not user.address_confirmed:  # someone else may have chosen its password
            links.reset(user, second_factor=options["reset"])
        audit.record(audit.OPERATOR, "sign-in.link", subject=user)
        self.stdout.write(links.absolute(links.issue(user)))
