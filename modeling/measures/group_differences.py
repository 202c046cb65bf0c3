"""What the measures page finds, worked out once for each question."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from django.db.models import QuerySet

from features.extractor import MeasureSet
from modeling.figures import measures as figures
from modeling.figures.base import MOST_POINTS, Figure
from modeling.measures import level_comparison, sample_values
from modeling.measures.level_comparison import Level
from modeling.measures.sample_values import SampleValues
from studies.models import Covariate, Sample
from studies.storage.page_cache import cached_until_write


class DifferenceQuery(NamedTuple):
    samples: QuerySet[Sample]
    measures: MeasureSet
    covariates: Sequence[Covariate]
    facet: str
    masked: bool


class Cohort(NamedTuple):
    values: SampleValues  # at first visits
    levels: list[Level]
    people: int
    has_later_visits: bool

    def is_drawn_as_dots(self, asked: DifferenceQuery) -> bool:
        return not asked.masked and self.people <= MOST_POINTS


@cached_until_write(4)
def cohort(asked: DifferenceQuery) -> Cohort:
    """Raises `Unmeasured`."""
    values = sample_values.load(asked.samples, asked.measures, asked.covariates)
    first = values.take(values.is_first_visit)
    levels = level_comparison.levels(first.table, asked.facet, masked=asked.masked)
    people = len({person for level in levels for person in level.people.tolist()})
    return Cohort(first, levels, people, not values.is_first_visit.all())


@cached_until_write(16)
def differences(asked: DifferenceQuery, reference: str, adjusted_for: Sequence[str]) -> list[dict[str, Any]]:
    values, levels, *_ = cohort(asked)
    base = next(level for level in levels if level.name == reference)
    others = [level for level in levels if level is not base]
    entries = level_comparison.compare(values.table, others, base, adjusted_for, masked=asked.masked)
    return [entry | {"label": asked.measures.label(entry["measure"])} for entry in entries]


@cached_until_write(64)
def distribution(asked: DifferenceQuery, column: int, title: str, colours: Sequence[tuple[str, str]]) -> Figure:
    measured, spread = cohort(asked), []
    for level in measured.levels:
        if (known := np.isfinite(level.values[:, column])).any():
            codes = (
                [measured.values.codes[n] for n in level.people[known]] if measured.is_drawn_as_dots(asked) else None
            )
            spread.append((level.name, dict(colours)[level.name], level.values[known, column], codes))
    return figures.distribution(title + (" (%)" if asked.measures.counts else ""), spread)
