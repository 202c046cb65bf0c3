"""Sets of measures as a table, with a row for each sample, visit or participant."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from accounts.audit import Actor
from features import cache, pooling
from features.extractor import MeasureSet, Row
from studies.exports import log
from studies.exports.description import PERSON_COLUMNS, SAMPLE_COLUMNS, Description
from studies.models import Audience, Sample, Study, Visit
from studies.participants import visits

MOST_NAMED = 20  # for one reason; a silent recording lacks more names than a spreadsheet's cell holds
UNITS = {"participant": "A participant, at their first visit", "visit": "A visit", "sample": "A sample"}
VISIT_COLUMNS = (*PERSON_COLUMNS, "visit", "group_at_visit", "day", "samples")
SITE_ID = "site_id"


@dataclass(frozen=True)
class Measured:
    measures: MeasureSet
    rows: Mapping[int, Row]  # by sample or by visit
    absent: int | None = None  # the value of a measure that a row does not name


class Sheet:
    """Iterating gives the header, then the rows. A measure without a value is empty, and "missing" says why."""

    def __init__(
        self,
        samples: QuerySet[Sample],
        measured: Sequence[Measured],
        description: Description,
        unit: str = "sample",
        site_ids: Mapping[int, str] | None = None,
    ) -> None:
        self.samples, self.measured, self.description = samples, measured, description
        self.unit, self.site_ids = unit, site_ids
        self.described = [*(SAMPLE_COLUMNS if unit == "sample" else VISIT_COLUMNS), *description.covariate_columns()]
        if site_ids is not None:
            self.described.append(SITE_ID)
        self.names = [each.measures.names(each.rows) for each in measured]
        uses = Counter([*self.described, "missing", *(name for names in self.names for name in names)])
        self.columns = {
            name if uses[name] == 1 else f"{each.measures.key}:{name}": (each.measures, name)
            for each, names in zip(measured, self.names, strict=True)
            for name in names
        }

    def __iter__(self) -> Iterator[list[Any]]:
        yield [*self.described, "missing", *self.columns]
        for key, person, cells in self._by_sample() if self.unit == "sample" else self._by_visit():
            if self.site_ids is not None:
                cells.append(self.site_ids.get(person))
            yield [*cells, self._reasons(key), *self._values(key)]

    def meaning(self, column: str) -> str:
        """Of a column other than the standard ones."""
        if column not in self.columns:
            return f"{column}: a covariate, as the study's administrator allows it."
        measures, name = self.columns[column]
        return measures.meaning(name)

    def _has(self, key: int) -> bool:
        return any(key in each.rows for each in self.measured)

    def _by_sample(self) -> Iterator[tuple[int, int, list[Any]]]:
        description = self.description
        for sample in description.samples(self.samples):
            if self._has(sample.number):
                person, visit = description.people[sample.participant], description.visits[sample.visit]
                told = [visit.label, sample.story, sample.day, sample.order, sample.language]
                covariates = description.covariate_cells(person, visit, sample)
                yield sample.number, sample.participant, [sample.number, *person.cells, *told, *covariates]

    def _by_visit(self) -> Iterator[tuple[int, int, list[Any]]]:
        description, timelines = self.description, defaultdict(list)
        counts = Counter(self.samples.values_list("visit", flat=True))
        for stored in Visit.objects.filter(pk__in=self.samples.values("visit")).defer("covariates"):
            if self._has(stored.pk) and stored.pk in description.visits:
                timelines[stored.participant_id].append(stored)
        for number, person in description.people.items():
            timeline = visits.in_order(timelines[number])
            for stored in timeline if self.unit == "visit" else timeline[:1]:
                visit = description.visits[stored.pk]
                seen = [visit.label, visit.group or person.group, visit.day, counts[stored.pk]]
                yield stored.pk, number, [*person.cells, *seen, *description.covariate_cells(person, visit)]

    def _values(self, key: int) -> Iterator[Any]:
        for each, names in zip(self.measured, self.names, strict=True):
            row = each.rows.get(key)
            for name in names:
                value = None if row is None else row.get(name, each.absent)
                yield None if isinstance(value, str) and name not in each.measures.texts else value

    def _reasons(self, key: int) -> str:
        lacking: dict[str, list[str]] = {}
        for each in self.measured:
            if key not in each.rows:
                lacking.setdefault("Nothing to measure, or no consent for it", []).append(each.measures.key)
            for name, value in each.rows.get(key, {}).items():
                if isinstance(value, str) and name not in each.measures.texts:
                    lacking.setdefault(value, []).append(name)
        return "; ".join(
            f"{reason}: " + (", ".join(names) if len(names) <= MOST_NAMED else f"{len(names):,} measures")
            for reason, names in lacking.items()
        )


def rows(samples: QuerySet[Sample], measures: MeasureSet) -> dict[int, Row]:
    """By sample, for those that have been measured."""
    study_id = samples.values_list("participant__study", flat=True).first()
    return pooling.by_sample(study_id, samples, measures) if study_id else {}


def table(samples: QuerySet[Sample], measures: MeasureSet, description: Description) -> Sheet:
    """One set, with a row for each sample."""
    return Sheet(samples, [Measured(measures, rows(samples, measures), 0 if measures.counts else None)], description)


def export(study: Study, samples: QuerySet[Sample], measures: MeasureSet, by: Actor) -> Iterator[list[Any]]:
    """That table, with a record of who took it."""
    people = study.participants.filter(pk__in=samples.values("participant"))
    log.record(study, people, by, f"Measures ({measures.key})", cache.purposes(measures.every_extractor))
    return iter(table(samples, measures, Description(study, people, Audience.TABLES)))
