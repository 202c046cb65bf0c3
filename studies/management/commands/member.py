from argparse import ArgumentParser
from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from accounts import links
from accounts.audit import OPERATOR
from accounts.models import User
from jobs.command import InstallationCommand
from jobs.refusal import Refusal
from studies import founding
from studies.models import Role, Site, Study


class Command(InstallationCommand):
    help = "Give an account roles in a study. A new account gets a one-time sign-in link."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("email")
        parser.add_argument("--role", nargs="+", choices=Role.values, default=founding.FOUNDER_ROLES)
        parser.add_argument("--site", metavar="NAME", help="limit the roles to one site")

    def handle(self, *args: Any, **options: Any) -> None:
        check_address(options["email"])
        study = founding.get_study(options["study"])
        site = study.sites.filter(name__iexact=options["site"] or "").first()
        if options["site"] and not site:
            raise Refusal(f'The study has no site "{options["site"]}".')
        self.add(study, options["email"], options["role"], site)

    def add(self, study: Study, email: str, roles: Iterable[str], site: Site | None) -> None:
        user, new = User.objects.for_email(email)
        founding.add_member(study, user, roles, site, OPERATOR)
        if new:
            address = settings.PUBLIC_URL or "http://127.0.0.1:8000"
            self.stderr.write(f"{user.email} can sign in once at {address}{links.issue(user)}", style_func=str)


def check_address(email: str) -> None:
    try:
        validate_email(email)
    except ValidationError:
        raise Refusal(f'"{email}" is not an email address.') from None
