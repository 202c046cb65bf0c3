"""A set of measures as a table, one row a sample."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from features import cache
from features.extractor import MeasureSet, Shape
from studies.models import Sample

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


def table(samples: QuerySet[Sample], measures: MeasureSet) -> Iterator[list[Any]]:
    """The header, then the rows. A measure that a sample cannot support is left empty."""
    bases = sorted(cache.bases(samples))
    columns = zip(*(cache.values(bases, extractor) for extractor in measures.extractors), strict=True)
    rows = {b.sample: measures.row(*values) for b, values in zip(bases, columns, strict=True) if None not in values}
    first = next(iter(rows.values()), {})
    shared = [name for name in first if all(name in row for row in rows.values())]
    names = shared + sorted({name for row in rows.values() for name in row}.difference(shared))
    absent = 0 if all(extractor.shape is Shape.COUNTS for extractor in measures.extractors) else None
    yield [*DESCRIBED_BY, *names]
    for described in samples.order_by("pk").values_list(*DESCRIBED_BY.values()):
        if (row := rows.get(described[0])) is not None:
            numbers = (row.get(name, absent) for name in names)
            yield [*described, *(None if isinstance(number, str) else number for number in numbers)]
