"""How people, visits and samples are described in an export.

An export has codes, days counted from each person's first date, and the fields that `studies.exports.fields` allows.
It never has a site's id, a calendar date, a file name, a transcriber's name, unapproved text or a recording.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Any

from django.db.models import F, Min, QuerySet
from django.utils import timezone

from studies.exports.coarsening import Traits, coarsened
from studies.exports.fields import DATE, STEPS, Allowed, rounded_age
from studies.exports.masking import SMALLEST_SHOWN
from studies.models import Audience, Participant, Sample, Study, Visit
from studies.models.people import AGE_AT_VISIT

PERSON_COLUMNS = ("participant", "site", "group", "gender", "age")
SAMPLE_COLUMNS = ("sample", *PERSON_COLUMNS, "visit", "story", "day", "order", "language")
FEWEST_TO_TELL_RARE = 10  # among fewer people, every label is rare
LARGEST_ORDER = 10_000  # a greater number is no place in a timeline, but a time or a post's id


@dataclass(frozen=True)
class Person:
    code: str
    site: str | None
    group: str | None
    gender: str
    age: float | None
    family: int | None  # a running number
    split: str
    covariates: dict[str, Any]

    @property
    def cells(self) -> list[Any]:
        """Under `PERSON_COLUMNS`."""
        return [self.code, self.site, self.group, self.gender, self.age]


@dataclass(frozen=True)
class Occasion:
    """A visit."""

    participant: int
    label: str
    day: int | None
    group: str | None
    covariates: dict[str, Any]


@dataclass(frozen=True)
class Telling:
    """A sample."""

    number: int
    participant: int
    visit: int
    story: str | None
    day: int | None
    order: int | None
    language: str
    covariates: dict[str, Any]


class Description:
    """Of these people, for one audience. Each mapping is by record number."""

    def __init__(self, study: Study, people: QuerySet[Participant], audience: str, *, coarsen: bool = True) -> None:
        self.allowed, self._people, self._outside = Allowed(study, audience), people, audience == Audience.OUTSIDE
        self._visits = Visit.objects.published().filter(participant__in=people)
        self._samples = Sample.objects.published().filter(participant__in=people)
        rows = list(people.order_by("code").values_list("pk", "site__name", "gender", "age"))
        self._size = len(rows)
        self.sites = self._names("site", ((pk, site) for pk, site, _, _ in rows))
        rare_genders = self._rare((pk, gender) for pk, _, gender, _ in rows) - {"female", "male"}
        self.exact = {
            pk: Traits(
                self.sites[site] if "site" in self.allowed.standard else None,
                ("other" if gender in rare_genders else gender or None) if "gender" in self.allowed.standard else None,
                self.allowed.age(age),
            )
            for pk, site, gender, age in rows
        }
        self.traits, self.age_step = self.exact, STEPS[self.allowed.standard.get("age", "years")]
        if self._outside and coarsen:
            self.traits, self.age_step = coarsened(self.exact, self.age_step)

    @cached_property
    def groups(self) -> dict[str, str]:
        """Each group's name as it leaves."""
        held = [*self._people.values_list("pk", "group__name"), *self._visits.values_list("participant", "group__name")]
        return self._names("group", held)

    @cached_property
    def stories(self) -> dict[str, str]:
        told = self._samples.order_by("story").values_list("participant", "story__name").distinct()
        return self._names("story", told, self._fewest)

    @cached_property
    def people(self) -> dict[int, Person]:
        fields = ("pk", "code", "group__name", "family_hash", "split")
        covariates, families, people = self._covariates(self._people, "pk"), dict[str, int](), {}
        for pk, code, group, family, split in self._people.order_by("code").values_list(*fields):
            if pk in self.traits:  # else they were added while this was being written
                site, gender, age = self.traits[pk]
                number = families.setdefault(family, len(families) + 1) if family else None
                people[pk] = Person(
                    code, site, self.groups.get(group), gender or "", age, number, split, covariates[pk]
                )
        return people

    @cached_property
    def visits(self) -> dict[int, Occasion]:
        rows = list(
            self._visits.order_by("date", "pk").values_list("pk", "participant", "label", "date", "group__name")
        )
        rare = self._rare(((person, label) for _, person, label, _, _ in rows), self._fewest)
        covariates, seen, visits = self._covariates(self._visits, "participant"), Counter[int](), {}
        for pk, person, label, day, group in rows:
            seen[person] += 1
            shown = f"visit {seen[person]}" if label in rare else undated(label, seen[person])
            visits[pk] = Occasion(person, shown, self._day(person, day), self.groups.get(group), covariates[pk])
        return visits

    def samples(self, chosen: QuerySet[Sample]) -> Iterator[Telling]:
        """In the order of their numbers."""
        fields = ("pk", "participant", "visit", "story__name", "date", "order", "language")
        covariates = self._covariates(chosen, "participant")
        for pk, person, visit, story, time, order, language in (
            chosen.order_by("pk").values_list(*fields).iterator(5000)
        ):
            if person in self.people and visit in self.visits:
                day, place = self._day(person, time), self.order(person, order)
                yield Telling(pk, person, visit, self.stories.get(story), day, place, language, covariates[pk])

    def order(self, person: int, order: int | None) -> int | None:
        return self._ranks[person][order] if order is not None and person in self._ranks else order

    def covariate_columns(self) -> list[str]:
        """A covariate that is named like a standard column must not be taken for it."""
        return [f"{name} (covariate)" if name in SAMPLE_COLUMNS else name for name in self.allowed.covariates]

    def covariate_cells(self, *described: Person | Occasion | Telling) -> list[Any]:
        """Under `covariate_columns`. A later record's value replaces an earlier one's."""
        values = {name: value for each in described for name, value in each.covariates.items()}
        return [values.get(name) for name in self.allowed.covariates]

    @property
    def _fewest(self) -> int:
        return SMALLEST_SHOWN if self._outside else 2

    def _rare(self, held: Iterable[tuple[int, str | None]], fewest: int = 2) -> set[str]:
        """The labels that so few people have that they may be someone's name."""
        counts = Counter(label for _, label in set(held))
        if self._size < FEWEST_TO_TELL_RARE:
            return set()
        return {label for label, count in counts.items() if label and count < fewest}

    def _names(self, kind: str, held: Iterable[tuple[int, str | None]], fewest: int = 2) -> dict[str, str]:
        pairs = list(held)
        rare = self._rare(pairs, fewest)
        names = list(dict.fromkeys(name for _, name in pairs if name))
        free = (number for n in range(1, 2 * len(names) + 1) if (number := f"{kind} {n}") not in names)
        return {name: next(free) if name in rare else name for name in names}

    def _covariates(self, rows: QuerySet, owner: str) -> dict[int, dict[str, Any]]:
        """By row. Text leaves the installation only if five or more people have it, and it is no date."""
        shown: dict[int, dict[str, Any]] = defaultdict(dict)
        if not self.allowed.covariates:
            return shown
        held = [
            (pk, person, self.allowed.values(values))
            for pk, person, values in rows.annotate(owner=F(owner)).values_list("pk", "owner", "covariates")
        ]
        having = Counter(pair for pair, _ in {(pair, person) for _, person, values in held for pair in values.items()})
        for pk, person, values in held:
            for name, value in values.items():
                if self._outside and name == AGE_AT_VISIT:  # or it would undo the coarsening
                    if self.traits[person].age is not None:
                        shown[pk][name] = float(rounded_age(value, self.age_step) or 0)
                elif not isinstance(value, str):
                    shown[pk][name] = float(value)
                elif not self._outside or (having[name, value] >= SMALLEST_SHOWN and not DATE.search(value)):
                    shown[pk][name] = value
        return shown

    @cached_property
    def _first_days(self) -> dict[int, date]:
        first: dict[int, date] = {}
        for rows in (self._visits, self._samples):
            for person, when in rows.exclude(date=None).values_list("participant").annotate(first=Min("date")):
                first[person] = min(_local_day(when), first.get(person, date.max))
        return first

    def _day(self, person: int, when: date | None) -> int | None:
        if "day" in self.allowed.standard and when and person in self._first_days:
            return (_local_day(when) - self._first_days[person]).days
        return None

    @cached_property
    def _ranks(self) -> dict[int, dict[int, int]]:
        numbered = self._samples.filter(order__gt=LARGEST_ORDER).values("participant")
        rows = self._samples.filter(participant__in=numbered).exclude(order=None).order_by("order")
        ranks: dict[int, dict[int, int]] = defaultdict(dict)
        for person, order in rows.values_list("participant", "order"):
            ranks[person].setdefault(order or 0, len(ranks[person]) + 1)
        return dict(ranks)


def undated(label: str, number: int) -> str:
    """Some sites name a visit by its date. That leaves as "visit 2"."""
    return f"visit {number}" if DATE.search(label) else label


def _local_day(when: date) -> date:
    return timezone.localdate(when) if isinstance(when, datetime) else when
