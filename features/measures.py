"""A set of measures as a table, one row a sample."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from accounts import audit
from accounts.audit import Actor
from features import cache
from features.extractor import MeasureSet
from studies.models import Sample, Study

DESCRIBED_BY = {
    "sample": "pk",
    "participant": "participant__code",
    "site": "participant__site__name",
    "group": "participant__group__name",
    "gender": "participant__gender",
    "age": "participant__age",
    "visit": "visit__label",
    "story": "story__name",
    "order": "order",
    "language": "language",
}


def rows(samples: QuerySet[Sample], measures: MeasureSet) -> dict[int, dict[str, Any]]:
    """By sample, for those that have been measured. A string says why there is no number."""
    bases = sorted(cache.bases(samples))
    columns = zip(*(cache.values(bases, extractor) for extractor in measures.extractors), strict=True)
    return {b.sample: measures.row(*values) for b, values in zip(bases, columns, strict=True) if None not in values}


def table(samples: QuerySet[Sample], measures: MeasureSet) -> Iterator[list[Any]]:
    """The header, then the rows. A measure that a sample cannot support is left empty, and "missing" says why."""
    found = rows(samples, measures)
    first = next(iter(found.values()), {})
    shared = [name for name in first if all(name in row for row in found.values())]
    names = shared + sorted({name for row in found.values() for name in row}.difference(shared))
    absent = 0 if measures.counts else None
    yield [*DESCRIBED_BY, "missing", *names]
    for described in samples.order_by("pk").values_list(*DESCRIBED_BY.values()):
        if (row := found.get(described[0])) is not None:
            numbers = (row.get(name, absent) for name in names)
            yield [*described, _reasons(row), *(None if isinstance(number, str) else number for number in numbers)]


def export(study: Study, samples: QuerySet[Sample], measures: MeasureSet, by: Actor) -> Iterator[list[Any]]:
    """The table, with a record of who took it."""
    audit.record(by, "measures.export", study.pk, measures=measures.key)
    return table(samples, measures)


def _reasons(row: dict[str, Any]) -> str:
    lacking: dict[str, list[str]] = {}
    for name, value in row.items():
        if isinstance(value, str):
            lacking.setdefault(value, []).append(name)
    return "; ".join(f"{reason}: {', '.join(names)}" for reason, names in lacking.items())
