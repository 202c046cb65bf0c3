"""What the measures page finds, worked out once for each question."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from django.db.models import QuerySet

from features.extractor import MeasureSet
from modeling import level_comparison, sample_values
from modeling.figures import measures as figures
from modeling.figures.base import MOST_POINTS, Figure
from modeling.level_comparison import Level
from modeling.sample_values import SampleValues
from studies import memo
from studies.models import Covariate, Sample


class Question(NamedTuple):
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

    def is_drawn_as_dots(self, asked: Question) -> bool:
        return not asked.masked and self.people <= MOST_POINTS


@memo.remembered(4)
def cohort(asked: Question) -> Cohort:
    """Raises `Unmeasured`."""
    values = sample_values.load(asked.samples, asked.measures, asked.covariates)
    first = values.take(values.is_first_visit)
    levels = level_comparison.levels(first.table, asked.facet, masked=asked.masked)
    people = len({person for level in levels for person in level.people.tolist()})
    return Cohort(first, levels, people, not values.is_first_visit.all())


@memo.remembered(16)
def differences(asked: Question, reference: str, adjusted_for: Sequence[str]) -> list[dict[str, Any]]:
    values, levels, *_ = cohort(asked)
    base = next(level for level in levels if level.name == reference)
    others = [level for level in levels if level is not base]
    entries = level_comparison.compare(values.table, others, base, adjusted_for, masked=asked.masked)
    return [entry | {"label": asked.measures.label(entry["measure"])} for entry in entries]


@memo.remembered(64)
def distribution(asked: Question, column: int, title: str, colours: Sequence[tuple[str, str]]) -> Figure:
    found, spread = cohort(asked), []
    for level in found.levels:
        if (known := np.isfinite(level.values[:, column])).any():
            codes = [found.values.codes[n] for n in level.people[known]] if found.is_drawn_as_dots(asked) else None
            spread.append((level.name, dict(colours)[level.name], level.values[known, column], codes))
    return figures.distribution(title + " (%)" * asked.measures.counts, spread)
