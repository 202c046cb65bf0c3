"""When two labels name the same visit, and the order of visits."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import combinations, groupby
from operator import itemgetter

from django.db.models import Min, QuerySet

from studies.formats.values import fold
from studies.models import Study, Visit
from studies.storage.page_cache import cached_until_write

_MOST_COMPARED = 40  # of one person's visits, since every pair of them is
_FIRST = ("screen", "enrol", "admission", "base", "basal", "inicial", "initial", "intake", "pre", "first", "bl")
_DAYS = {"d": 1, "w": 7, "s": 7, "m": 30.4, "y": 365, "a": 365}  # by first letter: day, week, semana, month, year, año
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_UNIT = re.compile(r"(?<![a-z])(d|days?|dias?|w|wk|weeks?|semanas?|m|mo|months?|mes|meses|y|yr|years?|anos?)(?![a-z])")
_ARM = re.compile(r"[ _]\(?arm[ _]\d+(?::.*\)|\))?$", re.IGNORECASE)  # REDCap's suffix, in codes and in labels
_SPACING = re.compile(r"(?<=\d)-(?=[a-z])|(?<=[a-z])-(?=[a-z])|(?<!\d) | (?!\d)|(?<![\d.,])0+(?=\d)")


def without_arm(label: str) -> str:
    return _ARM.sub("", label)


@lru_cache(maxsize=4096)
def key(label: str) -> str:
    """Equal for the labels of one visit: "baseline_arm_2" is "Baseline", and "V01" is "v 1"."""
    return _SPACING.sub("", fold(without_arm(label)))


@lru_cache(maxsize=1024)
def rank(label: str) -> tuple[int, float]:
    """Where a label puts its visit: "baseline", then "6 months" before "1 year" and "V2" before "V10", then others."""
    name = fold(without_arm(label))
    if not name:
        return 0, -1
    if first := next((place for place, word in enumerate(_FIRST, start=1) if name.startswith(word)), None):
        return 0, first
    if number := _NUMBER.search(name):
        unit = _UNIT.search(name)
        return 1, float(number[0].replace(",", ".")) * (_DAYS[unit[1][0]] if unit else 1)
    return 2, 0


def in_order(visits: Iterable[Visit]) -> list[Visit]:
    """One person's visits: by date if all have one, else in the study's order, else by label."""
    ordered = sorted(visits, key=lambda visit: (rank(visit.label), visit.pk))
    if all(getattr(visit, "position", 0) for visit in ordered if visit.label):
        ordered.sort(key=lambda visit: visit.position if visit.label else 0)
    return sorted(ordered, key=lambda visit: visit.date or 0) if all(visit.date for visit in ordered) else ordered


@cached_until_write(64)
def labels(study: Study) -> list[str]:
    """In the order that a member chose, else by people's dates, else by label. Empty in a study without follow-up."""
    named = Visit.objects.published().filter(participant__study=study).exclude(label="")
    first_seen = named.values_list("label").annotate(first=Min("pk")).order_by("first")
    spelled = {fold(label): label for label, _ in first_seen}
    chosen = [fold(label) for label in Study.objects.values_list("visit_order", flat=True).get(pk=study.pk)]
    chosen = [label for label in dict.fromkeys(chosen) if label in spelled]
    earlier: dict[str, set[str]] = defaultdict(set)
    for (first, second), lead in _leads(named).items():
        if lead > 0 and not (first in chosen and second in chosen):
            earlier[second].add(first)
    for place, label in enumerate(chosen):
        earlier[label].update(chosen[:place])
    left, ordered = dict.fromkeys(sorted(spelled, key=rank)), []
    while left:
        # Dates can contradict one another in a circle. The labels then decide.
        ready = next((label for label in left if earlier[label].isdisjoint(left)), next(iter(left)))
        ordered.append(spelled[ready])
        del left[ready]
    return ordered


def arrange(study: Study) -> None:
    """After a change to its visits, give each its place in the study's order, for those who lack dates."""
    places = {fold(label): place for place, label in enumerate(labels(study), start=1)}
    named = Visit.objects.published().filter(participant__study=study).exclude(label="")
    for label, position in list(named.values_list("label", "position").distinct()):
        if (place := places.get(fold(label), 0)) != position:
            named.filter(label=label, position=position).update(position=place)


def _leads(visits: QuerySet[Visit]) -> Counter[tuple[str, str]]:
    """For two labels, how many more people had the first before the second than the other way round."""
    leads = Counter[tuple[str, str]]()
    dated = visits.exclude(date=None).order_by("participant", "date").values_list("participant", "label", "date")
    for _, own in groupby(dated, key=itemgetter(0)):
        for (_, first, day), (_, second, later_day) in combinations(list(own)[:_MOST_COMPARED], 2):
            if day != later_day:
                leads[fold(first), fold(second)] += 1
                leads[fold(second), fold(first)] -= 1
    return leads
