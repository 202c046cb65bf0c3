"""What each further tab of the measures page shows, worked out once for each choice."""

from typing import Any, NamedTuple

import numpy as np
from django.db.models import QuerySet

from features.extractor import MeasureSet
from modeling.figures import follow_up as figures
from modeling.figures.base import thinned
from modeling.figures.measures import captioned
from modeling.measures import follow_up, sample_values, stories_told
from modeling.measures.choices import with_unit
from modeling.records.estimate import in_words
from studies.exports.fields import rounded_age
from studies.formats.values import fold
from studies.models import Covariate, Sample, Study, Visit
from studies.models.people import AGE_AT_VISIT
from studies.palette import colour
from studies.participants import visits
from studies.storage.page_cache import cached_until_write


class FollowUpQuery(NamedTuple):
    study: Study
    samples: QuerySet[Sample]
    measures: MeasureSet
    covariates: list[Covariate]
    tab: str
    groups: list[str]
    against: str
    score: str
    pair: tuple[str, str]  # of visits


@cached_until_write(4)
def answer(asked: FollowUpQuery) -> tuple[Any, list[dict[str, Any]]]:
    """The people, or their course over the visits; and an entry for each measure."""
    values = sample_values.load(asked.study, asked.samples, asked.measures, asked.covariates)
    groups, left_out = asked.groups, list[str]()
    if asked.tab == "sites":
        groups = [*asked.groups, asked.against]
        values, left_out = stories_told.evened(values.at_first_visits(groups), "group")
    rows: Any = follow_up.first_visits(values, groups)
    if not len(rows):
        return rows, []
    if asked.tab == "change":
        order = {fold(label): label for label in visits.labels(asked.study)}
        named = Visit.objects.filter(participant__study=asked.study).values_list("pk", "label")
        labels = {pk: order.get(fold(label), "") for pk, label in named}
        rows = follow_up.Course(values, labels, list(order.values()), asked.groups)
        entries = rows.changes(*asked.pair)
    elif asked.tab == "sites":
        entries = follow_up.by_site(rows, asked.groups, follow_up.differing(rows, asked.groups))
        entries = [entry | {"uneven_stories": stories_told.in_words(left_out)} for entry in entries]
    else:
        entries = follow_up.with_score(rows, asked.score)
    return rows, [entry | {"label": asked.measures.label(entry["measure"])} for entry in entries]


@cached_until_write(64)
def one_measure(asked: FollowUpQuery, measure: str) -> dict[str, Any]:
    rows, entries = answer(asked)
    shown = next((entry for entry in entries if entry["measure"] == measure), entries[0])
    title = with_unit(asked.measures, shown["measure"])
    if asked.tab == "change":
        positions = dict(asked.study.groups.values_list("name", "position"))
        groups = [
            figures.GroupCourse(name, colour(positions.get(name, -1)), means, rows.paths(shown["column"], name))
            for name in asked.groups
            if (means := rows.means(shown["column"], name))
        ]
        start, end = rows.pair(*asked.pair)
        effects = [(entry["group"], entry["estimate"]) for entry in entries if entry["measure"] == shown["measure"]]
        figure = figures.course(title, rows.visits, groups, f"Change from {start} to {end}", effects)
        return {"shown": shown, "figure": figure, "terms": list(rows.model(shown["column"], asked.groups).items())}
    if asked.tab == "sites":
        figure = figures.forest(shown["sites"], f"Hedges' g in {shown['label']}", shown["estimate"])
        return {"shown": shown, "figure": figure, "held_equal": follow_up.differing(rows, asked.groups)}
    x = rows.age if asked.score == "age" else rows.covariates[asked.score]
    if asked.score in ("age", AGE_AT_VISIT):
        x = np.array([rounded_age(age) for age in x])
    y = rows.columns["values"].matrix[:, shown["column"]]
    drawn = thinned(known := np.flatnonzero(np.isfinite(x + y)))
    figure = figures.scatter(asked.score, title, x[drawn].tolist(), y[drawn].tolist())
    figure = captioned(figure, [f"n = {len(known):,}; Spearman's correlation {in_words(shown['estimate'])}"])
    figure["layout"]["meta"] = {"personal": True}
    return {"shown": shown, "figure": figure, "drawn": len(drawn) if len(drawn) < len(known) else None}


def why_nothing(asked: FollowUpQuery) -> str:
    """The true cause of an empty tab."""
    values = sample_values.load(asked.study, asked.samples, asked.measures, asked.covariates)
    rows, _ = answer(asked)
    if not len(values.table) or not np.isfinite(values.table.columns["values"].matrix).any():  # type: ignore[union-attr]
        return "No sample has a value for these measures. The first tab says why."
    if isinstance(rows, follow_up.Course):
        if len(visits.labels(asked.study)) < 2:
            return "The study has no follow-up: its samples are not from two named visits."
        if len(rows.visits) < 2:
            return "Nobody in these groups told the same story at two visits. Another story could pass for a change."
        return "Fewer than three people of any one group have values that change between these two visits."
    if not len(rows):
        return "Nobody in these groups has a value. Choose other groups."
    if asked.tab == "scores":
        return (
            f"A correlation needs six or more people of these groups who differ in {asked.score} at their first visit."
        )
    if asked.groups == [asked.against]:
        return "A group cannot be compared with itself. Choose another."
    if len(set(rows.site)) < 2:
        return "These groups come from a single site."
    held = follow_up.differing(rows, asked.groups)
    return "Fewer than two sites have three or more people on both sides" + (
        f" who are alike in {', '.join(held)}." if held else "."
    )
