"""Load a set of measures for many samples, beside what is known about the samples and their speakers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from django.db.models import QuerySet

from features import measures, tasks
from features.extractor import MeasureSet
from modeling.arrays import Integers, objects
from modeling.representations.columns import Counts, Measures
from modeling.representations.table import Table
from studies.models import Covariate, Participant, Sample, Visit
from studies.participants import visits
from studies.storage.page_cache import cached_until_write


@dataclass(frozen=True)
class SampleValues:
    """One row a sample. The table's one column, "values", is `Measures`; counts stand there as percentages."""

    table: Table
    visit: Integers  # each row's visit, by its id
    is_first_visit: np.ndarray
    codes: list[str]  # by person
    reasons: dict[str, Counter[str]]  # for each measure, why samples have no value

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self, table=self.table.take(rows), visit=self.visit[rows], is_first_visit=self.is_first_visit[rows]
        )


class Unmeasured(Exception):
    """A job must first redact or measure some of the samples."""


@cached_until_write(3)
def load(samples: QuerySet[Sample], chosen: MeasureSet, covariates: Sequence[Covariate]) -> SampleValues:
    """The group and the covariates are those at each sample's visit."""
    if tasks.prepare(samples, chosen.extractors):
        raise Unmeasured
    rows = measures.rows(samples, chosen)
    speakers = Participant.objects.filter(pk__in=samples.values("participant")).order_by("pk")
    # Plain rows, and covariates only where wanted: models and decrypting would take most of the time.
    further = ["covariates"] if covariates else []
    facts = ("pk", "code", "site__name", "group__name", "gender", "age", "family_hash", *further)
    people: dict[int, Any] = {person.pk: person for person in speakers.values_list(*facts, named=True)}
    seen = Visit.objects.published().filter(participant__in=speakers)
    timelines: dict[int, list[Any]] = defaultdict(list)
    for visit in seen.values_list("pk", "participant", "label", "date", "group__name", *further, named=True):
        timelines[visit.participant].append(visit)
    visit_of = {visit.pk: visit for timeline in timelines.values() for visit in timeline}
    first = {visits.in_order(timeline)[0].pk for timeline in timelines.values()}
    fields = ("pk", "participant", "visit", "story__name", "language", "transcriber", "words")
    listed: Any = samples.order_by("participant", "pk").values_list(*fields, named=True)
    kept = [each for each in listed if each.pk in rows and each.participant in people and each.visit in visit_of]
    pairs = [(people[each.participant], visit_of[each.visit]) for each in kept]
    number, cv_groups = {pk: n for n, pk in enumerate(people)}, dict[str | int, int]()

    def covariate(wanted: Covariate) -> np.ndarray:
        found = [(person.covariates | visit.covariates).get(wanted.name) for person, visit in pairs]
        return np.array(found, dtype=float) if wanted.numeric else objects(str(value or "") for value in found)

    values = [rows[each.pk] for each in kept]
    table = Table.of(
        (number[person.pk] for person, _ in pairs),
        cv_group=[cv_groups.setdefault(person.family_hash or person.pk, len(cv_groups)) for person, _ in pairs],
        group=[visit.group__name or person.group__name or "" for person, visit in pairs],
        gender=[person.gender for person, _ in pairs],
        site=[person.site__name for person, _ in pairs],
        age=[person.age for person, _ in pairs],
        sample=[each.pk for each in kept],
        story=[each.story__name or "" for each in kept],
        **{name: [getattr(each, name) for each in kept] for name in ("language", "transcriber", "words")},
        covariates={each.name: covariate(each) for each in covariates},
    )
    column = _percentages(values, chosen.total, table.words) if chosen.counts else Measures.of(values)
    return SampleValues(
        replace(table, columns={"values": column}),
        np.array([each.visit for each in kept], dtype=np.intp),
        np.array([each.visit in first for each in kept], dtype=bool),
        [person.code for person in people.values()],
        _reasons(values),
    )


def _percentages(rows: list[dict[str, Any]], total: str, words: np.ndarray) -> Measures:
    counts = Counts.of(rows)
    totals = np.array([row[total] for row in rows], dtype=float) if total else words
    others = np.flatnonzero(counts.names != total)
    shares = counts.matrix[:, others].toarray() * (100 / np.where(totals > 0, totals, np.nan))[:, None]
    return Measures(shares, counts.names[others])


def _reasons(rows: list[dict[str, Any]]) -> dict[str, Counter[str]]:
    reasons: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        for name, value in row.items():
            if isinstance(value, str):
                reasons[name][value] += 1
    return dict(reasons)
