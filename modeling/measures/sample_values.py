"""Load a set of measures for many samples, beside what is known about the samples and their speakers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Self

import numpy as np
from django.db.models import Case, Exists, ExpressionWrapper, OuterRef, Q, QuerySet, When
from django.db.models.fields import BooleanField
from django.db.models.functions import Length
from django.db.models.lookups import GreaterThan

from accounts import cipher
from features import cache, pooling, tasks
from features.extractor import MeasureSet, Row, averaged
from features.tables import lookup
from modeling.arrays import Integers, objects
from modeling.representations.columns import Counts, Measures
from modeling.representations.table import STAFF, Table
from studies.models import Covariate, Participant, Sample, Study, Visit
from studies.models.people import AGE_AT_VISIT
from studies.participants import visits
from studies.storage.page_cache import cached_until_write

METHOD = "\0method"  # the covariate that says how a row's numbers were obtained, such as the morpheme scheme
_OF_SAMPLES = ("participant", "visit", "story__name", "words", "is_unredacted")
_OF_PEOPLE = ("pk", "code", "site__name", "group__name", "gender", "age", "family_hash")


@dataclass(frozen=True)
class SampleValues:
    """One row a sample. The table's one column, "values", is `Measures`; counts stand there as percentages."""

    table: Table
    visit: Integers  # each row's visit, by its id
    is_first_visit: np.ndarray
    codes: list[str]  # by person
    reasons: dict[str, Counter[str]]  # for each measure, why samples have no value
    has_later_visits: bool = False
    measures: MeasureSet | None = None
    cached: dict[int, pooling.Values] = field(default_factory=dict)  # by sample, where the set pools in its own way

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self, table=self.table.take(rows), visit=self.visit[rows], is_first_visit=self.is_first_visit[rows]
        )

    def at_first_visits(self, groups: Sequence[str]) -> Self:
        return self.take(self.is_first_visit & np.isin(self.table.group, groups))

    def by_person(self) -> Table:
        return self._pooled(self.table)

    def by_visit(self) -> Table:
        """In the order of the visits' ids, which stand in place of the people's numbers."""
        return self._pooled(replace(self.table, person=self.visit))

    def _pooled(self, table: Table) -> Table:
        joined = table.by_person()
        if not self.cached or self.measures is None or len(joined) == len(table):
            return joined
        told = defaultdict(list)
        for owner, sample in zip(table.person.tolist(), table.sample.tolist(), strict=True):
            told[owner].append(self.cached[sample])
        rows = {owner: pooling.pooled(self.measures, told[owner]) for owner in joined.person.tolist()}
        pooling.with_zeros(rows, zip(rows, joined.transcriber, strict=True))
        column, _ = _numbers(list(rows.values()), table.columns["values"].names)  # type: ignore[union-attr]
        method = _methods(list(rows.values()), self.measures)
        return replace(joined, columns={"values": column}, covariates=joined.covariates | method)


class Unmeasured(Exception):
    """A job must first redact or measure some of the samples."""


@cached_until_write(3)
def load(
    study: Study,
    samples: QuerySet[Sample],
    chosen: MeasureSet,
    covariates: Sequence[Covariate],
    *,
    first_visits_only: bool = False,
) -> SampleValues:
    """The group, the age and the covariates are those at each sample's visit."""
    samples = tasks.applicable(study.pk, samples, chosen)
    is_unredacted = ExpressionWrapper(Q(redacted__isnull=True), BooleanField())
    first = _first_visits(study, chosen)
    in_order = samples.annotate(
        is_unredacted=is_unredacted, **{f"named_{name}": _unless_blank(name) for name in STAFF}
    ).order_by("participant", "date", "order", "pk")
    # Plain rows, and one pass over the samples: models, and asking for consent again, would take most of the time.
    every: list[Any] = list(
        in_order.values_list(*cache.BASIS_FIELDS, *_OF_SAMPLES, *(f"named_{name}" for name in STAFF), named=True)
    )
    listed = [each for each in every if each.visit in first] if first_visits_only else every
    bases = [cache.Basis._make(each[: len(cache.BASIS_FIELDS)]) for each in listed]
    cached, is_complete = pooling.read(study.pk, samples, bases, chosen)
    if not is_complete or any(each.is_unredacted for each in listed):
        raise Unmeasured
    kept = [each for each in listed if each.pk in cached]
    by_sample = {each.pk: chosen.row(*cached[each.pk]) for each in kept}
    rows = list(pooling.with_zeros(by_sample, ((each.pk, each.named_transcriber) for each in kept)).values())
    table, codes = _described(study, kept, covariates)
    column, reasons = _column(rows, chosen, table.words)
    return SampleValues(
        replace(table, columns={"values": column}, covariates=table.covariates | _methods(rows, chosen)),
        np.array([each.visit for each in kept], dtype=np.intp),
        np.array([each.visit in first for each in kept], dtype=bool),
        codes,
        reasons,
        any(each.visit not in first for each in every),
        chosen,
        cached if chosen.pool not in (None, averaged) else {},
    )


def _unless_blank(field: str) -> Case:
    """Most studies record no staff, and the length of an encrypted value shows that without decrypting it."""
    return Case(When(GreaterThan(Length(field), cipher.OVERHEAD + 1), then=field))


def _first_visits(study: Study, chosen: MeasureSet) -> set[int]:
    """Each person's first visit with a sample. An earlier one may have been a screening."""
    with_samples = Exists(
        Sample.objects.published().filter(lookup.marks_a_visit(chosen.extractors), visit=OuterRef("pk"))
    )
    seen = Visit.objects.published().filter(with_samples, participant__study=study)
    timelines: dict[int, list[Any]] = defaultdict(list)
    for visit in seen.values_list("pk", "participant", "label", "date", "position", named=True):
        timelines[visit.participant].append(visit)
    return {(own if len(own) == 1 else visits.in_order(own))[0].pk for own in timelines.values()}


def _described(study: Study, samples: list[Any], covariates: Sequence[Covariate]) -> tuple[Table, list[str]]:
    """A row for each sample, and each person's code."""
    further = ["covariates"] if covariates else []
    everyone = Participant.objects.filter(study=study).values_list(*_OF_PEOPLE, *further, named=True)
    people: dict[int, Any] = {person.pk: person for person in everyone}
    speakers = [people[each.participant] for each in samples]
    number = {pk: place for place, pk in enumerate(dict.fromkeys(person.pk for person in speakers))}
    of_visits = Visit.objects.filter(participant__study=study)
    regrouped = dict(of_visits.filter(group__isnull=False).values_list("pk", "group__name"))
    noted: dict[int, dict[str, Any]] = defaultdict(dict)
    if covariates or study.covariates.filter(name=AGE_AT_VISIT).exists():
        noted.update(of_visits.values_list("pk", "covariates"))
    pairs, cv_groups = list(zip(samples, speakers, strict=True)), dict[str | int, int]()

    def covariate(wanted: Covariate) -> np.ndarray:
        values = [noted[each.visit].get(wanted.name, person.covariates.get(wanted.name)) for each, person in pairs]
        return np.array(values, dtype=float) if wanted.numeric else objects(str(value or "") for value in values)

    table = Table.of(
        (number[person.pk] for person in speakers),
        cv_group=[cv_groups.setdefault(person.family_hash or person.pk, len(cv_groups)) for person in speakers],
        group=[regrouped.get(each.visit) or person.group__name or "" for each, person in pairs],
        gender=[person.gender for person in speakers],
        site=[person.site__name for person in speakers],
        age=[noted[each.visit].get(AGE_AT_VISIT, person.age) for each, person in pairs],
        sample=[each.pk for each in samples],
        story=[each.story__name or "" for each in samples],
        language=[each.language for each in samples],
        transcriber=[each.named_transcriber or "" for each in samples],
        interviewer=[each.named_interviewer or "" for each in samples],
        words=[each.words for each in samples],
        covariates={each.name: covariate(each) for each in covariates},
    )
    return table, [people[pk].code for pk in number]


def _column(rows: list[Row], chosen: MeasureSet, words: np.ndarray) -> tuple[Measures, dict[str, Counter[str]]]:
    """The numbers, and the reasons for those that are missing."""
    if chosen.counts:
        return _percentages(rows, chosen.total, words), {}
    names = objects(name for name in dict.fromkeys(chain.from_iterable(rows)) if name not in chosen.texts)
    return _numbers(rows, names)


def _numbers(rows: list[Row], names: np.ndarray) -> tuple[Measures, dict[str, Counter[str]]]:
    matrix, reasons = np.empty((len(names), len(rows))), {}
    for place, name in enumerate(names):
        cells = [row.get(name) for row in rows]
        if str in set(map(type, cells)):
            reasons[name] = Counter([cell for cell in cells if type(cell) is str])
            cells = [None if type(cell) is str else cell for cell in cells]
        matrix[place] = cells  # None becomes NaN
    return Measures(matrix.T, names), reasons


def _methods(rows: list[Row], chosen: MeasureSet) -> dict[str, np.ndarray]:
    return {METHOD: objects(" ".join([row[name] for name in chosen.texts]) for row in rows)}


def _percentages(rows: list[Row], total: str, words: np.ndarray) -> Measures:
    counts = Counts.of(rows)
    totals = np.array([row[total] for row in rows], dtype=float) if total else words
    others = np.flatnonzero(counts.names != total)
    shares = counts.matrix[:, others].toarray() * (100 / np.where(totals > 0, totals, np.nan))[:, None]
    return Measures(shares, counts.names[others])
