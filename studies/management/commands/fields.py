from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from accounts.audit import OPERATOR
from jobs.command import InstallationCommand
from loquela.errors import UserError
from studies import founding
from studies.exports import fields
from studies.formats.values import fold
from studies.models import Audience
from studies.models.people import AGE_AT_VISIT


class Command(InstallationCommand):
    help = "Show or change which fields may leave in a study's exports, and how finely."

    def add_arguments(self, parser: ArgumentParser) -> None:
        many: dict[str, Any] = {"action": "extend", "nargs": "+", "default": []}
        parser.add_argument("study")
        parser.add_argument(
            "--for",
            dest="audiences",
            choices=Audience.values,
            help="analysts' tables, or what leaves the installation",
            **many,
        )
        parser.add_argument("--allow", metavar="FIELD[=PRECISION]", help="as in MMSE, or age=months", **many)
        parser.add_argument("--withhold", metavar="FIELD", **many)

    def handle(self, *args: Any, **options: Any) -> None:
        study = founding.get_study(options["study"])
        wanted = [(name, precision) for name, _, precision in (text.partition("=") for text in options["allow"])]
        wanted += [(name, fields.WITHHELD) for name in options["withhold"]]
        if wanted and not options["audiences"]:
            raise UserError("Say where the change applies: --for tables, --for outside, or both.")
        with transaction.atomic():
            for audience in options["audiences"]:
                listed = fields.listed(study, audience)
                chosen = [(fields.named(listed, name), precision or _usual(name)) for name, precision in wanted]
                fields.change(study, audience, chosen, OPERATOR)
        suspects = fields.suspects(study)
        for audience in Audience:
            self.stdout.write(f"{audience.label.capitalize()} (--for {audience}):")
            for field in fields.listed(study, audience):
                warning = f" May identify people. {suspects[field.name]}" if field.name in suspects else ""
                self.stdout.write(f"  {field.name}: {field.choices[field.precision].lower()}.{warning}")


def _usual(name: str) -> str:
    return "years" if fold(name) in ("age", AGE_AT_VISIT) else fields.EXACT
