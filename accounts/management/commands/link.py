from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from accounts import audit, links
from accounts.models import User
from jobs.command import InstallationCommand
from jobs.refusal import Refusal


class Command(InstallationCommand):
    help = "Print a one-time sign-in link for an account."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email")

    def handle(self, *args: Any, **options: Any) -> None:
        user = User.objects.filter(email=options["email"].strip().lower()).first()
        if user is None:
            raise Refusal("No account has that address. `loquela member` makes one.")
        audit.record(audit.OPERATOR, "sign-in.link", subject=user)
        self.stdout.write(f"{settings.PUBLIC_URL or 'http://127.0.0.1:8000'}{links.issue(user)}")
