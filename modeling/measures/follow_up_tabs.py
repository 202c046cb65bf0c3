"""What each further tab of the measures page shows, worked out once for each choice."""

from typing import Any, NamedTuple

import numpy as np
from django.db.models import QuerySet

from features.extractor import MeasureSet
from modeling.figures import follow_up as figures
from modeling.figures.base import thinned
from modeling.measures import follow_up, sample_values
from studies.exports.fields import rounded_age
from studies.formats.values import fold
from studies.models import Covariate, Sample, Study, Visit
from studies.models.people import AGE_AT_VISIT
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


@cached_until_write(4)
def answer(asked: FollowUpQuery) -> tuple[Any, list[dict[str, Any]]]:
    """The people, or their course over the visits; and an entry for each measure."""
    values = sample_values.load(asked.samples, asked.measures, asked.covariates)
    rows: Any = follow_up.first_visits(values, [*asked.groups, *([asked.against] if asked.tab == "sites" else ())])
    if not len(rows):
        return rows, []
    if asked.tab == "change":
        order = {fold(label): label for label in visits.labels(asked.study)}
        named = Visit.objects.filter(participant__study=asked.study).values_list("pk", "label")
        labels = {pk: order.get(fold(label), "") for pk, label in named}
        rows = follow_up.Course(values, labels, list(order.values()), asked.groups)
        entries = rows.changes()
    elif asked.tab == "sites":
        entries = follow_up.by_site(rows, asked.groups)
    else:
        entries = follow_up.with_score(rows, asked.score)
    return rows, [entry | {"label": asked.measures.label(entry["measure"])} for entry in entries]


@cached_until_write(64)
def one_measure(asked: FollowUpQuery, measure: str) -> dict[str, Any]:
    rows, entries = answer(asked)
    shown = next((entry for entry in entries if entry["measure"] == measure), entries[0])
    if asked.tab == "change":
        terms = rows.model(shown["column"], asked.groups)
        effects = [(name, term[0]) for name, term in terms.items()]
        figure = terms and figures.forest(effects, "Effect, in the measure's units")
        return {"shown": shown, "figure": figure, "terms": list(terms.items()), "visits": rows.visits}
    if asked.tab == "sites":
        return {"shown": shown, "figure": figures.forest(shown["sites"], "Hedges' g", shown["estimate"])}
    x = rows.age if asked.score == "age" else rows.covariates[asked.score]
    if asked.score in ("age", AGE_AT_VISIT):
        x = np.array([rounded_age(age) for age in x])
    y = rows.columns["values"].matrix[:, shown["column"]]
    drawn = thinned(known := np.flatnonzero(np.isfinite(x + y)))
    figure = figures.scatter(asked.score, shown["label"], x[drawn].tolist(), y[drawn].tolist())
    figure["layout"]["meta"] = {"personal": True}
    return {"shown": shown, "figure": figure, "drawn": len(drawn) if len(drawn) < len(known) else None}
