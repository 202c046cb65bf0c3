"""A set's measures for each sample, or for each person at each visit."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import compress
from typing import Any

import numpy as np
from django.db.models import QuerySet

from features import cache, tasks
from features.cache import Basis
from features.extractor import UNMARKED, MeasureSet, Row, averaged
from features.text.language_sample import measures as language_sample
from studies.models import Sample

Values = tuple[Any, ...]  # one sample's, from each of a set's extractors


def by_sample(
    study_id: int, samples: QuerySet[Sample], measures: MeasureSet, without_postcodes: Collection[str] = ()
) -> dict[int, Row]:
    """For the samples that the set applies to, and that have been measured."""
    measures = leaving_out(measures, without_postcodes)
    rows = {sample: measures.row(*values) for sample, values in measured(study_id, samples, measures).items()}
    return with_zeros(rows, _transcribers(samples))


def by_visit(
    study_id: int, samples: QuerySet[Sample], measures: MeasureSet, without_postcodes: Collection[str] = ()
) -> dict[int, Row]:
    """Totals are totals, and a ratio such as MLU is taken over everything that the person said at the visit."""
    measures = leaving_out(measures, without_postcodes)
    values = measured(study_id, samples, measures)
    told: dict[int, list[int]] = defaultdict(list)
    for sample, visit in samples.order_by("date", "order", "pk").values_list("pk", "visit"):
        if sample in values:
            told[visit].append(sample)
    if measures.pool is None:
        rows = with_zeros({sample: measures.row(*each) for sample, each in values.items()}, _transcribers(samples))
        join = _summed if measures.counts else averaged
        return {visit: join([rows[sample] for sample in own]) for visit, own in told.items()}
    rows = {own[0]: pooled(measures, [values[each] for each in own]) for own in told.values()}
    with_zeros(rows, _transcribers(samples))
    return {visit: rows[own[0]] for visit, own in told.items()}


def leaving_out(measures: MeasureSet, postcodes: Collection[str]) -> MeasureSet:
    """Only the language sample knows which utterance has which postcode."""
    if postcodes and measures is language_sample.MEASURES:
        return language_sample.without(frozenset(postcodes))
    return measures


def measured(study_id: int, samples: QuerySet[Sample], measures: MeasureSet) -> dict[int, Values]:
    samples = tasks.applicable(study_id, samples, measures)
    return read(study_id, samples, sorted(cache.bases(samples)), measures)[0]


def read(
    study_id: int, samples: QuerySet[Sample], bases: list[Basis], measures: MeasureSet
) -> tuple[dict[int, Values], bool]:
    """The values of those of the samples whose `bases` are given, and whether none awaits computing."""
    wanted = [(extractor, bases) for extractor in measures.extractors]
    if measures.extras:
        permitted = set(tasks.for_extras(study_id, samples, measures).values_list("pk", flat=True))
        reduced = [basis if basis.sample in permitted else basis._replace(recording=None) for basis in bases]
        wanted += [(extractor, reduced) for extractor in measures.extras]
    columns = [list(cache.values(own, extractor)) for extractor, own in wanted]
    is_complete = not any(
        value is None and cache.stamp(extractor, basis)
        for (extractor, own), column in zip(wanted, columns, strict=True)
        for basis, value in zip(own, column, strict=True)
    )
    present = np.array([[value is not None for value in column] for column in columns])
    is_enough: Any = present.any(axis=0) if measures.extras else present.all(axis=0)
    rows = zip((basis.sample for basis in bases), zip(*columns, strict=True), strict=True)
    return dict(compress(rows, is_enough)), is_complete


def pooled(measures: MeasureSet, values: Sequence[Values]) -> Row:
    if len(values) == 1 or measures.pool is None:
        return averaged([measures.row(*each) for each in values])
    return measures.pool(*([value for value in column if value is not None] for column in zip(*values, strict=True)))


def with_zeros(rows: dict[int, Row], transcribers: Iterable[tuple[int, str]]) -> dict[int, Row]:
    """The rows, by sample, with 0 for what is not marked in one although its transcriber marks it in others."""
    language_sample.fill_in_error_codes(rows.values())
    if not any(UNMARKED in row.values() for row in rows.values()):
        return rows
    theirs: dict[str, list[Row]] = defaultdict(list)
    for sample, transcriber in transcribers:
        if transcriber and sample in rows:
            theirs[transcriber].append(rows[sample])
    for own in theirs.values():
        marked = {name for row in own for name, value in row.items() if not isinstance(value, str)}
        for row in own:
            row.update({name: 0.0 for name in marked if row.get(name) == UNMARKED})
    return rows


def _transcribers(samples: QuerySet[Sample]) -> Iterable[tuple[int, str]]:
    return samples.values_list("pk", "transcriber")


def _summed(rows: Sequence[Row]) -> Row:
    total: Counter[str] = Counter()
    for row in rows:
        total.update({name: count for name, count in row.items() if not isinstance(count, str)})
    return dict(total)
