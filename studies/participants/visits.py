"""The order of visits."""

import re
from collections.abc import Iterable
from functools import lru_cache

from django.db.models import Min

from studies.formats.values import fold
from studies.models import Study, Visit
from studies.storage.page_cache import cached_until_write

_FIRST = ("screen", "enrol", "base", "basal", "inicial", "initial", "intake", "pre", "first", "bl")
_DAYS = {"d": 1, "w": 7, "s": 7, "m": 30.4, "y": 365, "a": 365}  # by first letter: day, week, semana, month, year, año
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_UNIT = re.compile(r"(?<![a-z])(d|days?|dias?|w|wk|weeks?|semanas?|m|mo|months?|mes|meses|y|yr|years?|anos?)(?![a-z])")


@lru_cache(maxsize=1024)
def rank(label: str) -> tuple[int, float]:
    """Where a label puts its visit: "baseline", then "6 months" before "1 year" and "V2" before "V10", then others."""
    name = re.sub(r" arm \d+$", "", fold(label))  # REDCap's suffix
    if not name:
        return 0, -1
    if first := next((place for place, word in enumerate(_FIRST, start=1) if name.startswith(word)), None):
        return 0, first
    if number := _NUMBER.search(name):
        unit = _UNIT.search(name)
        return 1, float(number[0].replace(",", ".")) * (_DAYS[unit[1][0]] if unit else 1)
    return 2, 0


def in_order(visits: Iterable[Visit]) -> list[Visit]:
    """One person's visits: by date if all have one, else by label."""
    ordered = sorted(visits, key=lambda visit: (rank(visit.label), visit.pk))
    return sorted(ordered, key=lambda visit: visit.date or 0) if all(visit.date for visit in ordered) else ordered


@cached_until_write(64)
def labels(study: Study) -> list[str]:
    """Empty in a study without follow-up."""
    named = Visit.objects.published().filter(participant__study=study).exclude(label="")
    first_seen = named.values_list("label").annotate(first=Min("pk")).order_by("first")
    return sorted({fold(label): label for label, _ in first_seen}.values(), key=rank)
