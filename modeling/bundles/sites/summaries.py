"""The summary that a site sends back: aggregates, with small cells masked."""

from itertools import combinations
from typing import Any

import numpy as np
from django.db.models import QuerySet

from accounts.cipher import keyed_hash
from features import tasks
from features.extractor import MeasureSet
from loquela.errors import UserError
from modeling.bundles.documents import Interval, intervals
from modeling.bundles.model_files.training import has_small_cell
from modeling.bundles.sites import assignment as assignments
from modeling.bundles.sites.assignment import Assignment
from modeling.bundles.sites.format import Comparison, Effect, Protocol, SiteSummary
from modeling.bundles.sites.result import Result
from modeling.measures import follow_up, sample_values, stories_told
from modeling.measures.sample_values import SampleValues
from modeling.representations.table import STAFF, Table
from studies.exports.masking import SMALLEST_SHOWN
from studies.models import Sample, Study

FACTS = ("age", "gender", *STAFF)  # those that "Site by site" holds equal where they differ


class Measured:
    """A protocol's measures in this study's people, each at their first visit, as "Site by site" compares them."""

    def __init__(self, study: Study, protocol: Protocol, assignment: Assignment) -> None:
        self.comparisons: list[Comparison] = []
        self.codes: dict[str, set[str]] = {}  # of the people whom each set read
        self.sizes = [0, 0]
        self.uneven_stories: set[str] = set()
        names = dict(study.groups.values_list("pk", "name"))
        self._classes = [[names[pk] for pk in groups if pk in names] for groups in assignment.groups]
        self._adjusted_for = assignments.covariate_names(study, protocol.covariates)
        covariates = list(study.covariates.filter(name__in=self._adjusted_for))
        for key, measures in assignments.measure_sets(study, protocol).items():
            samples = samples_for(study, assignment, measures)
            self._add(key, measures, sample_values.load(study, samples, measures, covariates, first_visits_only=True))

    def _add(self, key: str, measures: MeasureSet, values: SampleValues) -> None:
        controls, cases = self._classes
        values, left_out = stories_told.evened(values.at_first_visits([*controls, *cases]), "group")
        self.uneven_stories.update(left_out)
        people = follow_up.first_visits(values, [*controls, *cases]) if len(values.table) else values.table
        self.codes[key] = {values.codes[person] for person in people.person}
        is_case = np.isin(people.group, cases)
        sizes = [int((~is_case).sum()), int(is_case.sum())]
        if min(sizes) < SMALLEST_SHOWN:
            return
        self.sizes = max(self.sizes, sizes, key=sum)
        column: Any = people.columns["values"]
        known = np.isfinite(column.matrix)
        has_enough = np.minimum(known[is_case].sum(axis=0), known[~is_case].sum(axis=0)) >= SMALLEST_SHOWN
        for facts in self._adjustments(people, cases):
            compared, effects = follow_up.site_effects(people, cases, [*facts, "site"]), []
            for n in np.flatnonzero(np.isfinite(compared.g) & has_enough):
                g, name = Interval(value=compared.g[n], low=compared.low[n], high=compared.high[n]), column.names[n]
                effects.append(Effect(measure=name, label=measures.label(name), g=g))
            self.comparisons.append(Comparison(set=key, adjusted_for=facts, effects=effects))

    def _adjustments(self, people: Table, cases: list[str]) -> list[list[str]]:
        if self._adjusted_for:
            return [self._adjusted_for]
        needed = follow_up.differing(people, cases)
        further = [fact for fact in FACTS if fact not in needed and _can_be_optional(getattr(people, fact))]
        return [[*needed, *more] for count in range(len(further) + 1) for more in combinations(further, count)]


def _can_be_optional(values: Any) -> bool:
    """Effects with and without a fact in which only a few people stand out would differ by those people's values."""
    known = values if values.dtype == object else values[np.isfinite(values)]
    return len(known) - np.unique(known, return_counts=True)[1].max(initial=0) >= SMALLEST_SHOWN


def samples_for(study: Study, assignment: Assignment, measures: MeasureSet) -> QuerySet[Sample]:
    samples = tasks.usable(study.pk, measures.extractors).filter(participant__site__in=assignment.sites)
    return samples.filter(story__in=assignment.stories) if assignment.stories else samples


def of(study: Study, protocol: Protocol, assignment: Assignment, result: Result, measured: Measured) -> SiteSummary:
    """Raises `UserError` if there is nothing that may be sent."""
    if protocol.predicts_score:
        raise UserError("A summary compares classes, and this model predicts a score.")
    if not assignment.groups:
        raise UserError("A summary needs outcomes. Say which of the study's groups are the cases and the controls.")
    tested = [each["people"] for each in result.classes]
    may_tell_of_model = bool(tested) and min(tested) >= SMALLEST_SHOWN
    if not may_tell_of_model and not any(each.effects for each in measured.comparisons):
        raise UserError(
            f"Fewer than {SMALLEST_SHOWN} people in one of the classes can be analysed, "
            "and a summary of so few would describe them."
        )
    summary = SiteSummary(
        protocol=protocol.digest,
        title=protocol.title,
        site=assignment.name,
        source=keyed_hash("summary", study.pk, assignment.sites),
        synthetic=study.synthetic,
        classes=protocol.classes,
        people=tested if may_tell_of_model else measured.sizes,
        comparisons=measured.comparisons,
    )
    if may_tell_of_model:
        _add_model(summary, result)
    return summary


def _add_model(summary: SiteSummary, result: Result) -> None:
    assert result.confusion
    assert result.adjusted
    matrix = result.confusion["matrix"]
    summary.metrics = intervals({"auc": result.metrics["auc"]} if has_small_cell(matrix) else result.metrics)
    # Each class's size leaves too, so a small count takes its whole row with it.
    summary.confusion = [[None] * len(row) if has_small_cell([row]) else list(row) for row in matrix]
    summary.held_equal = result.adjusted.by
    if result.adjusted.by and result.adjusted.metrics:
        summary.adjusted = Interval.of(result.adjusted.metrics["auc"])
