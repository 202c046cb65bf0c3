"""The fields that an administrator allows to leave, and how finely. Nothing that is not listed here leaves."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from accounts import audit
from accounts.audit import Actor
from loquela.errors import UserError
from studies.formats.values import columns, fold
from studies.models import Audience, Covariate, Sample, Study, Visit
from studies.models.people import AGE_AT_VISIT
from studies.storage.page_cache import cached_until_write

OLDEST = 90  # stands for 90 or more, since a greater age is an identifier
WITHHELD, EXACT = "no", "exact"
STEPS = {EXACT: 0, "months": 1 / 12, "years": 1, "whole": 1, "5-years": 5, "10-years": 10, "tens": 10}
DATE = re.compile(r"\d{1,4}[/.-]\d{1,2}[/.-]\d{2,4}|(?<!\d)(19|20)\d\d([01]\d[0-3]\d)?(?!\d)")

_PLAIN = {WITHHELD: "Withheld", EXACT: "As recorded"}
_NUMBER = {WITHHELD: "Withheld", "tens": "In tens", "whole": "In whole numbers", EXACT: "As recorded"}
_AGE = {
    WITHHELD: "Withheld",
    "10-years": "In 10-year bands",
    "5-years": "In 5-year bands",
    "years": "In whole years",
    "months": "In whole months",
    EXACT: "As recorded",
}
_IDENTIFYING_WORD = re.compile(
    r"\b(ids?|identifier|number|num|no|nr|code|ref|reference|record|mrn|nhs|ssn|passport|insurance|account|name|"
    r"birth\w*|dob|yob|born|date|latitude|longitude|lat|lon|lng|gps|location|address|postcode|zip|town|city|ip|"
    r"e?mail|phone|numero|codigo|nacimiento|nascimento|fecha|prontuario|ciudad|cidade)\b(?! (of|de)\b)"
)
_VALUES_LOOKED_AT = 500


@dataclass(frozen=True)
class Field:
    name: str
    choices: Mapping[str, str]  # each precision with its label, the coarsest first
    precision: str
    covariate: Covariate | None = None


def listed(study: Study, audience: str) -> list[Field]:
    """The standard fields and every covariate, each with the precision in force."""
    rows = study.export_fields.filter(audience=audience).values_list("name", "covariate", "precision")
    chosen = {name or covariate: precision for name, covariate, precision in rows}
    standard = (("site", _PLAIN, EXACT), ("gender", _PLAIN, EXACT), ("age", _AGE, "years"), ("day", _PLAIN, EXACT))
    fields = [Field(name, choices, chosen.get(name, default)) for name, choices, default in standard]
    for covariate in study.covariates.all():
        if audience == Audience.TABLES or covariate.level != Covariate.Level.SAMPLE:
            choices = _AGE if covariate.name == AGE_AT_VISIT else _NUMBER if covariate.numeric else _PLAIN
            fields.append(Field(covariate.name, choices, chosen.get(covariate.pk, WITHHELD), covariate))
    return fields


def named(fields: list[Field], name: str) -> Field:
    for field in fields:
        if fold(field.name) == fold(name):
            return field
    raise UserError(f'There is no field "{name}". The fields are: {", ".join(field.name for field in fields)}.')


@transaction.atomic
def change(study: Study, audience: str, precisions: list[tuple[Field, str]], by: Actor) -> None:
    changed = [(field, precision) for field, precision in precisions if precision != field.precision]
    for field, precision in changed:
        if precision not in field.choices:
            raise UserError(f'"{precision}" is no precision for {field.name}. Use one of: {", ".join(field.choices)}.')
        name = "" if field.covariate else field.name
        study.export_fields.update_or_create(
            audience=audience, name=name, covariate=field.covariate, defaults={"precision": precision}
        )
    if changed:
        now = [f"{each.name} ({each.precision})" for each in listed(study, audience) if each.precision != WITHHELD]
        audit.record(by, "export.fields", study.pk, study, audience=Audience(audience).label, fields=now)


class Allowed:
    """Gives each value as it may leave for one audience, or None."""

    def __init__(self, study: Study, audience: str) -> None:
        fields = [field for field in listed(study, audience) if field.precision != WITHHELD]
        self.standard = {field.name: field.precision for field in fields if not field.covariate}
        self.covariates = {field.name: field.precision for field in fields if field.covariate}

    def age(self, age: float | None) -> float | None:
        return rounded_age(age, STEPS[self.standard["age"]]) if "age" in self.standard else None

    def covariate(self, name: str, value: Any) -> Any:
        if name not in self.covariates:
            return None
        if not isinstance(value, float):
            return value
        step = STEPS[self.covariates[name]]
        return rounded_age(value, step) if name == AGE_AT_VISIT else rounded_down(value, step)

    def values(self, covariates: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self.covariate(name, covariates[name]) for name in self.covariates if name in covariates}


def rounded_down(value: float, step: float) -> float:
    if not step:
        return value
    # An age is stored to two decimals, so 4;1 is 4.08, a little less than 49 months.
    slack = 0.005 if step < 1 else 0
    return round(math.floor((value + slack) / step) * step, 2)


def rounded_age(age: float | None, step: float = 0) -> float | None:
    if age is None:
        return None
    return OLDEST if age >= OLDEST else rounded_down(age, step)


@cached_until_write(16)
def suspects(study: Study) -> dict[str, str]:
    """The covariates that look like identifiers, each with the reason. This warns, and never permits anything."""
    values = defaultdict(list)
    holders = (
        study.participants.all(),
        Visit.objects.filter(participant__study=study),
        Sample.objects.filter(participant__study=study),
    )
    for rows in holders:
        for covariates in rows.values_list("covariates", flat=True)[:_VALUES_LOOKED_AT]:
            for name, value in covariates.items():
                values[name].append(value)
    reasons = {each.name: _suspicion(each.name, values[each.name]) for each in study.covariates.all()}
    return {name: reason for name, reason in reasons.items() if reason}


def _suspicion(name: str, values: list[Any]) -> str:
    words = fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    if _IDENTIFYING_WORD.search(words) or columns.role_of(name) == columns.IDENTIFIER:
        return "Its name suggests an identifier."
    texts = [value for value in values if isinstance(value, str)]
    if any(DATE.search(text) or "@" in text for text in texts):
        return "It holds dates or addresses."
    long_numbers = [value for value in values if isinstance(value, float) and value.is_integer() and value >= 10_000]
    if len(values) > 2 and len({*texts, *long_numbers}) > 0.8 * len(values):
        return "Nearly everyone has a value of their own."
    return ""
