"""Table 1 of a paper: who is in each group, and how far the groups differ."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from django.db.models import QuerySet

from modeling.arrays import Floats, Names, objects
from modeling.runs.config import person_level
from studies.exports import crosstab
from studies.exports.crosstab import ALL
from studies.exports.fields import OLDEST, Allowed, suspects
from studies.exports.masking import SMALLEST_SHOWN
from studies.models import Audience, Covariate, Participant, Study, Visit
from studies.models.people import AGE_AT_VISIT
from studies.participants import visits

STANDARD = {"age": "Age in years", "gender": "Gender", "site": "Site"}
MOST_LEVELS = 20
HIDDEN, NONE, OTHER = "hidden", "–", "Other"


@dataclass(frozen=True)
class Line:
    label: str
    cells: Sequence[str] = ()
    is_indented: bool = False

    @property
    def is_heading(self) -> bool:
        return not self.cells


@dataclass(frozen=True)
class TableOne:
    header: list[str]
    lines: list[Line]
    note: str


@dataclass(frozen=True)
class _Variable:
    title: str
    values: Floats | Names  # unknown is NaN or ""
    extremes: Floats | None = None  # each person's value as it may be shown, where it may

    def take(self, rows: np.ndarray) -> "_Variable":
        return _Variable(self.title, self.values[rows], None if self.extremes is None else self.extremes[rows])


def offered(study: Study) -> list[Covariate]:
    """Those that look like identifiers are left out until an administrator allows them."""
    hidden = {AGE_AT_VISIT, *suspects(study).keys() - Allowed(study, Audience.TABLES).covariates.keys()}
    return [each for each in person_level(study.covariates) if each.name not in hidden]


def build(
    study: Study,
    people: QuerySet[Participant],
    variables: Sequence[str | Covariate] = tuple(STANDARD),
    *,
    classes: Mapping[int, str] | None = None,
    by_site: bool = False,
    masked: bool = False,
) -> TableOne | None:
    """The columns are the people's groups, or their `classes` by id. If `masked`, no cell singles anyone out."""
    further = ["covariates"] if any(isinstance(each, Covariate) for each in variables) else []
    in_order = people.order_by("group__position", "pk")
    listed: list[Any] = list(
        in_order.values_list("pk", "group__name", "site__name", "gender", "age", *further, named=True)
    )
    if not listed:
        return None
    column = objects(classes[each.pk] if classes else each.group__name or "No group" for each in listed)
    site = objects(each.site__name for each in listed)
    names, sites = list(dict.fromkeys(column)), sorted(set(site))
    wanted = [each for each in variables if each != "site" or len(sites) > 1]
    described = _variables(study, people, listed, wanted, masked=masked)
    lines = list(_section(described, column, names, masked=masked))
    if by_site and len(sites) > 1 and not masked:  # what a site's section hid would follow from the others
        within = [each for each, name in zip(described, wanted, strict=True) if name != "site"]
        for name in sites:
            own = site == name
            lines += [Line(name), *_section([each.take(own) for each in within], column[own], names, masked=False)]
    header = ["", *names, "All", "SMD"] if len(names) > 1 else ["", *names]
    return TableOne(header, lines, _note(len(names), masked=masked))


def _variables(
    study: Study, people: QuerySet[Participant], listed: list[Any], wanted: Sequence[str | Covariate], *, masked: bool
) -> list[_Variable]:
    allowed, variables = Allowed(study, Audience.TABLES), []
    at_visits = any(isinstance(each, Covariate) and each.level == Covariate.Level.VISIT for each in wanted)
    noted = _first_noted(people) if at_visits else defaultdict(dict)
    for each in wanted:
        if each == "age":
            ages = np.minimum(np.array([person.age for person in listed], dtype=float), OLDEST)
            variables.append(_Variable(STANDARD["age"], ages, None if masked else ages.round(1)))
        elif isinstance(each, str):
            values = objects(person.gender if each == "gender" else person.site__name for person in listed)
            variables.append(_Variable(STANDARD[each], _without_rare(values) if masked else values))
        else:
            # A range or a rare answer is one person's value, so it shows only as an administrator allows it to leave.
            is_allowed = each.name in allowed.covariates and not masked
            given = [noted[person.pk].get(each.name, person.covariates.get(each.name)) for person in listed]
            if each.numeric:
                shown = np.array([allowed.covariate(each.name, value) for value in given], dtype=float)
                variables.append(_Variable(each.name, np.array(given, dtype=float), shown if is_allowed else None))
            else:
                values = objects(str(value or "") for value in given)
                variables.append(_Variable(each.name, _without_rare(values, 1 if is_allowed else SMALLEST_SHOWN)))
    return variables


def _first_noted(people: QuerySet[Participant]) -> dict[int, dict[str, Any]]:
    """Each person's earliest value of each covariate that their visits have."""
    timelines: dict[int, list[Visit]] = defaultdict(list)
    for visit in Visit.objects.published().filter(participant__in=people.values("pk")):
        timelines[visit.participant_id].append(visit)
    noted: dict[int, dict[str, Any]] = defaultdict(dict)
    for person, timeline in timelines.items():
        for visit in reversed(visits.in_order(timeline)):
            noted[person] |= visit.covariates
    return noted


def _without_rare(values: Names, fewest: int = SMALLEST_SHOWN) -> Names:
    common = {name for name, count in Counter(values).most_common(MOST_LEVELS) if count >= fewest}
    return objects(value if value in common or not value else OTHER for value in values)


def _section(variables: Sequence[_Variable], column: Names, names: list[str], *, masked: bool) -> Iterator[Line]:
    sides = {name: column == name for name in names}
    if len(names) > 1:
        sides[ALL] = np.ones(len(column), dtype=bool)
    sizes = _counts(np.ones(len(column), dtype=bool), sides, masked=masked)
    yield _line("Participants", [HIDDEN if size is None else f"{size:,}" for size in sizes])
    for variable in variables:
        is_category = variable.values.dtype == object
        known = variable.values != "" if is_category else np.isfinite(variable.values)
        if not known.any():
            yield _line(variable.title, ["not recorded"] * len(sides))
            continue
        among_known = {name: side & known for name, side in sides.items()}
        yield from (_categories if is_category else _numbers)(variable, among_known, masked)
        # That a value is missing says nothing about anyone, so this count hides neither itself nor the rows above it.
        if not known.all():
            lacking = [(side & ~known).sum() for side in sides.values()]
            cells = [HIDDEN if size is None else f"{count:,}" for size, count in zip(sizes, lacking, strict=True)]
            yield _line("Missing", cells, is_indented=True)


def _line(label: str, cells: list[str], difference: float | None = None, *, is_indented: bool = False) -> Line:
    if len(cells) > 1:
        cells = [*cells, "" if difference is None else f"{difference:.2f}"]
    return Line(label, cells, is_indented)


def _counts(rows: np.ndarray, sides: Mapping[str, np.ndarray], *, masked: bool) -> list[int | None]:
    counted: dict[crosstab.Key, int] = {
        (name,): int((side & rows).sum()) for name, side in sides.items() if name != ALL
    }
    shown = crosstab.with_totals(counted, masked=masked)
    return [shown[name,] for name in sides]


def _numbers(variable: _Variable, sides: Mapping[str, np.ndarray], masked: bool) -> Iterator[Line]:
    sizes = _counts(np.ones(len(variable.values), dtype=bool), sides, masked=masked)
    digits = 2 if np.nanmax(np.abs(variable.values)) < 10 else 1
    means, spans = [], []
    for size, side in zip(sizes, sides.values(), strict=True):
        own = variable.values[side]
        if size is None or (size == 1 and variable.extremes is None):
            means.append(HIDDEN)
        elif size:
            means.append(f"{own.mean():z.{digits}f} ({f'{own.std(ddof=1):.{digits}f}' if size > 1 else NONE})")
        else:
            means.append(NONE)
        if variable.extremes is not None:
            ends = variable.extremes[side]
            spans.append(f"{round(ends.min(), digits):g} to {round(ends.max(), digits):g}" if size else NONE)
    groups = [variable.values[side] for name, side in sides.items() if name != ALL]
    difference = (
        None if HIDDEN in means else largest([standardised_difference(*pair) for pair in combinations(groups, 2)])
    )
    yield _line(f"{variable.title}, mean (SD)", means, difference)
    if spans:
        yield _line("Range", spans, is_indented=True)


def _categories(variable: _Variable, sides: Mapping[str, np.ndarray], masked: bool) -> Iterator[Line]:
    levels = sorted(set(variable.values) - {""}, key=lambda level: (level == OTHER, level))
    counts = {name: Counter(variable.values[side]) for name, side in sides.items() if name != ALL}
    # A few people with rare answers are passed over, or hiding them would hide everyone.
    listed = [level for level in levels if not masked or sum(own[level] for own in counts.values()) >= SMALLEST_SHOWN]
    shown = crosstab.with_totals(
        {(name, level): counts[name][level] for name in counts for level in listed}, masked=masked
    )
    groups = [np.array([own[level] for level in listed]) for own in counts.values()]
    is_whole = None not in shown.values()
    difference = largest([standardised_difference_of_shares(*pair) for pair in combinations(groups, 2)])
    yield _line(f"{variable.title}, n (%)", [""] * len(sides), difference if is_whole else None)
    for level in listed:
        cells = []
        for name in sides:
            count, total = shown[name, level], shown[name, ALL]
            share = f" ({count / total:.0%})" if count is not None and total else ""
            cells.append(HIDDEN if count is None else f"{count:,}{share}")
        yield _line(level, cells, is_indented=True)


def largest(differences: list[float | None]) -> float | None:
    return max((each for each in differences if each is not None), default=None)


def standardised_difference(first: Floats, second: Floats) -> float | None:
    """Austin 2009: the gap between the means, over the root of the mean of the two variances."""
    if min(len(first), len(second)) < 2 or not (variance := (first.var(ddof=1) + second.var(ddof=1)) / 2):
        return None
    return float(abs(first.mean() - second.mean()) / np.sqrt(variance))


def standardised_difference_of_shares(first: np.ndarray, second: np.ndarray) -> float | None:
    """Yang and Dalton 2012, from two groups' counts. None if no level has people of both, where it is infinite."""
    if not (first * second).any():
        return None
    shares = [counts / counts.sum() for counts in (first, second)]
    covariance = sum(np.diag(each) - np.outer(each, each) for each in shares) / 2
    gap = shares[0] - shares[1]
    return float(np.sqrt(max(gap @ np.linalg.pinv(covariance, rcond=1e-10) @ gap, 0)))


def _note(groups: int, *, masked: bool) -> str:
    sentences = [f"Percentages are of those with a value. Ages above {OLDEST} count as {OLDEST}."]
    if groups > 1:
        which = ", the largest between any two groups" if groups > 2 else ""
        sentences.append(
            f"SMD is the standardised mean difference{which}. Above 0.1 it is usually called an imbalance."
        )
    if masked:
        sentences.append(
            f"Counts below {SMALLEST_SHOWN} are hidden with those that would reveal them. Rare answers are left out."
        )
    return " ".join(sentences)
