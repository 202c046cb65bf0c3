"""What the measures page finds, worked out once for each question."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from django.db.models import QuerySet

from features.extractor import MeasureSet
from modeling.figures import measures as figures
from modeling.figures.base import MOST_POINTS, Figure
from modeling.measures import level_comparison, sample_values, stories_told
from modeling.measures.level_comparison import FACETS, FACTS, Comparison, Level
from modeling.measures.sample_values import SampleValues
from studies.models import Covariate, Sample, Study
from studies.storage.page_cache import cached_until_write


class DifferenceQuery(NamedTuple):
    study: Study
    samples: QuerySet[Sample]
    measures: MeasureSet
    covariates: Sequence[Covariate]
    facet: str
    masked: bool
    like_with_like: bool


class Cohort(NamedTuple):
    values: SampleValues  # at first visits
    levels: list[Level]
    people: int
    stories_left_out: list[str]

    def is_drawn_as_dots(self, asked: DifferenceQuery) -> bool:
        return not asked.masked and self.people <= MOST_POINTS


@cached_until_write(4)
def cohort(asked: DifferenceQuery) -> Cohort:
    """Raises `Unmeasured`."""
    values = sample_values.load(asked.study, asked.samples, asked.measures, asked.covariates, first_visits_only=True)
    left_out: list[str] = []
    # A masked reader gets one selection whatever they ask, since two could differ by one person.
    if asked.facet != "story" and (asked.like_with_like or asked.masked):
        values, left_out = stories_told.evened(values, asked.facet)
    levels = level_comparison.levels(values, asked.facet, masked=asked.masked)
    return Cohort(values, levels, len({person for level in levels for person in level.people.tolist()}), left_out)


@cached_until_write(16)
def differences(asked: DifferenceQuery, reference: str, chosen: Sequence[str]) -> Comparison:
    values, levels, *_ = cohort(asked)
    base = next(level for level in levels if level.name == reference)
    others = [level for level in levels if level is not base]
    candidates = [name for name in FACTS if name != asked.facet] if asked.like_with_like else []
    if asked.like_with_like and stories_told.STORIES in values.table.covariates:
        candidates.append(stories_told.STORIES)
    column: Any = values.table.columns["values"]
    compared = level_comparison.compare(column.names, others, base, chosen, candidates, masked=asked.masked)
    described = [
        entry | {"label": asked.measures.label(entry["measure"]), "unit": asked.measures.unit(entry["measure"])}
        for entry in compared.entries
    ]
    return replace(compared, entries=described)


@cached_until_write(64)
def distribution(asked: DifferenceQuery, column: int, title: str, colours: Sequence[tuple[str, str]]) -> Figure:
    measured, spread = cohort(asked), []
    for level in measured.levels:
        if (known := np.isfinite(level.values[:, column])).any():
            codes = None
            if measured.is_drawn_as_dots(asked):
                codes = [measured.values.codes[person] for person in level.people[known]]
            spread.append((level.name, dict(colours)[level.name], level.values[known, column], codes))
    return figures.distribution(title, FACETS[asked.facet], spread)
