from argparse import ArgumentParser
from collections.abc import Iterable
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from accounts.audit import OPERATOR
from accounts.models import User
from accounts.sign_in import links
from jobs.command import InstallationCommand
from loquela.errors import UserError
from studies import founding
from studies.members import invitations, memberships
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
        site = founding.get_site(study, options["site"]) if options["site"] else None
        self.add(study, options["email"], options["role"], site)

    def add(self, study: Study, email: str, roles: Iterable[str], site: Site | None) -> None:
        user, new = User.objects.for_email(email)
        if not user.address_confirmed:  # someone else may have made this account
            link = invitations.invite(study, email, roles, site, OPERATOR, links.absolute(""))
            self.stderr.write(f"{user.email} joins by accepting {link or 'a mailed invitation'}", style_func=str)
            return
        memberships.add(study, user, roles, site, OPERATOR)
        if new:
            self.stderr.write(f"{user.email} can sign in once at {links.absolute(links.issue(user))}", style_func=str)


def check_address(email: str) -> None:
    try:
        validate_email(email)
    except ValidationError:
        raise UserError(f'"{email}" is not an email address.') from None
