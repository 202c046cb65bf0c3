"""The measures page's further tabs: correlations with a score, change across visits, and effects by site."""

from typing import Any, NamedTuple

import numpy as np
from django import forms
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from features import tasks
from features.extractor import MeasureSet
from features.registry import MEASURE_SETS
from modeling import follow_up, sample_values
from modeling.figures import follow_up as figures
from modeling.figures.base import thinned
from modeling.recipe import person_level, sounds_like_controls
from studies import access as rules
from studies import memo, visits
from studies.access import Right
from studies.exports.fields import OLDEST, Allowed, suspects
from studies.formats.values import fold
from studies.models import Audience, Covariate, Sample, Study, Visit
from studies.models.people import AGE_AT_VISIT

TABS = ("scores", "change", "sites")


class FollowUpForm(forms.Form):
    """Whatever is missing or wrong in the address takes its default."""

    def __init__(self, given: Any, study: Study, tab: str) -> None:
        groups = sorted((group.name for group in study.groups.all()), key=lambda name: not sounds_like_controls(name))
        patients = [name for name in groups if not sounds_like_controls(name)] or groups
        # The scatter plot shows each person's value, so what may be an identifier is offered only once it is allowed.
        hidden = suspects(study).keys() - Allowed(study, Audience.TABLES).covariates.keys()
        self.covariates = [each for each in person_level(study.covariates) if each.numeric and each.name not in hidden]
        by_level = sorted(self.covariates, key=lambda each: each.level != "visit")
        choices = {"set": [(key, each.title) for key, each in MEASURE_SETS.items()]}
        choices |= (
            {"score": [(name, name) for name in (*(each.name for each in by_level), "age")]} if tab == "scores" else {}
        )
        choices |= {"against": [(name, name) for name in groups]} if tab == "sites" and groups else {}
        self.chosen = {k: given[k] if given.get(k) in dict(c) else c[0][0] for k, c in choices.items()}
        self.groups = [name for name in groups if name in given.getlist("groups")] or (
            groups if tab == "change" else patients[:1]
        )
        super().__init__(initial=self.chosen | {"groups": self.groups})
        self.fields = {
            key: forms.ChoiceField(choices=each, label="Measures" if key == "set" else None)
            for key, each in choices.items()
        }
        self.fields["groups"] = forms.MultipleChoiceField(
            choices=[(g, g) for g in groups], widget=forms.CheckboxSelectMultiple
        )


class Question(NamedTuple):
    study: Study
    samples: QuerySet[Sample]
    measures: MeasureSet
    covariates: list[Covariate]
    tab: str
    groups: list[str]
    against: str
    score: str


def index(request: HttpRequest, study: str, tab: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.ROWS)
    access.require(tab in TABS)
    form = FollowUpForm(request.GET, access.study, tab)
    chosen, groups = MEASURE_SETS[form.chosen["set"]], form.groups or [""]
    samples = tasks.usable(access.study.pk, chosen.extractors).filter(participant__site__in=access.sites(Right.ROWS))
    against, score = form.chosen.get("against", ""), form.chosen.get("score", "")
    asked = Question(access.study, samples, chosen, form.covariates, tab, groups, against, score)
    try:
        entries = _answer(asked)[1]
    except sample_values.Unmeasured:  # the first tab measures them, and shows the progress
        return redirect(f"{reverse('measures', args=[study])}?set={chosen.key}")
    page = Paginator(entries, 50).get_page(request.GET.get("page"))
    context = {"access": access, "form": form, "tab": tab, "page": page}
    if entries:
        context |= {"groups": groups, "found": sum(entry["q"] < 0.05 for entry in entries)}
        context |= _one_measure(asked, request.GET.get("measure", ""))
    return render(request, "modeling/measures/follow_up.html", context)


@memo.remembered(4)
def _answer(asked: Question) -> tuple[Any, list[dict[str, Any]]]:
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


@memo.remembered(64)
def _one_measure(asked: Question, measure: str) -> dict[str, Any]:
    rows, entries = _answer(asked)
    shown = next((entry for entry in entries if entry["measure"] == measure), entries[0])
    if asked.tab == "change":
        terms = rows.model(shown["column"], asked.groups)
        effects = [(name, term[0]) for name, term in terms.items()]
        figure = terms and figures.forest(effects, "Effect, in the measure's units")
        return {"shown": shown, "figure": figure, "terms": list(terms.items()), "visits": rows.visits}
    if asked.tab == "sites":
        return {"shown": shown, "figure": figures.forest(shown["sites"], "Hedges' g", shown["estimate"])}
    x = rows.age if asked.score == "age" else rows.covariates[asked.score]
    x = np.minimum(x, OLDEST) if asked.score in ("age", AGE_AT_VISIT) else x
    y = rows.columns["values"].matrix[:, shown["column"]]
    drawn = thinned(known := np.flatnonzero(np.isfinite(x + y)))
    figure = figures.scatter(asked.score, shown["label"], x[drawn].tolist(), y[drawn].tolist())
    figure["layout"]["meta"] = {"personal": True}
    return {"shown": shown, "figure": figure, "drawn": len(drawn) if len(drawn) < len(known) else None}
