"""A set of measures as a table, one row a sample."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from accounts.audit import Actor
from features import cache
from features.extractor import MeasureSet
from studies.exports import log
from studies.exports.description import SAMPLE_COLUMNS, Description
from studies.models import Audience, Sample, Study

MOST_NAMED = 20  # for one reason; a silent recording lacks more names than a spreadsheet's cell holds


def rows(samples: QuerySet[Sample], measures: MeasureSet) -> dict[int, dict[str, Any]]:
    """By sample, for those that have been measured. A string says why there is no number."""
    bases = sorted(cache.bases(samples))
    columns = zip(*(cache.values(bases, extractor) for extractor in measures.extractors), strict=True)
    return {b.sample: measures.row(*values) for b, values in zip(bases, columns, strict=True) if None not in values}


def table(samples: QuerySet[Sample], measures: MeasureSet, description: Description) -> Iterator[list[Any]]:
    """The header, then the rows. A measure that a sample cannot support is left empty, and "missing" says why."""
    by_sample = rows(samples, measures)
    first = next(iter(by_sample.values()), {})
    shared = [name for name in first if all(name in row for row in by_sample.values())]
    names = shared + sorted({name for row in by_sample.values() for name in row}.difference(shared))
    absent = 0 if measures.counts else None
    yield [*SAMPLE_COLUMNS, *description.covariate_columns(), "missing", *names]
    for sample in description.samples(samples):
        if (row := by_sample.get(sample.number)) is not None:
            person, visit = description.people[sample.participant], description.visits[sample.visit]
            described = [
                sample.number,
                *person.cells,
                visit.label,
                sample.story,
                sample.day,
                sample.order,
                sample.language,
            ]
            numbers = (row.get(name, absent) for name in names)
            measured = [_reasons(row), *(None if isinstance(number, str) else number for number in numbers)]
            yield [*described, *description.covariate_cells(person, visit, sample), *measured]


def export(study: Study, samples: QuerySet[Sample], measures: MeasureSet, by: Actor) -> Iterator[list[Any]]:
    """The table, with a record of who took it."""
    people = study.participants.filter(pk__in=samples.values("participant"))
    log.record(study, people, by, f"Measures ({measures.key})", cache.purposes(measures.extractors))
    return table(samples, measures, Description(study, people, Audience.TABLES))


def _reasons(row: dict[str, Any]) -> str:
    lacking: dict[str, list[str]] = {}
    for name, value in row.items():
        if isinstance(value, str):
            lacking.setdefault(value, []).append(name)
    return "; ".join(
        f"{reason}: " + (", ".join(names) if len(names) <= MOST_NAMED else f"{len(names):,} measures")
        for reason, names in lacking.items()
    )
