"""The measures page's further tabs: correlations with a score, change across visits, and effects by site."""

from typing import Any

import numpy as np
from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from features import tasks
from features.registry import MEASURE_SETS
from modeling import follow_up, sample_values
from modeling.figures import follow_up as figures
from modeling.recipe import person_level, sounds_like_controls
from studies import access as rules
from studies import visits
from studies.access import Right
from studies.formats.values import fold
from studies.models import Study, Visit

TABS = ("scores", "change", "sites")


class FollowUpForm(forms.Form):
    """Whatever is missing or wrong in the address takes its default."""

    def __init__(self, given: Any, study: Study, tab: str) -> None:
        groups = sorted((group.name for group in study.groups.all()), key=lambda name: not sounds_like_controls(name))
        patients = [name for name in groups if not sounds_like_controls(name)] or groups
        self.covariates = [each for each in person_level(study.covariates) if each.numeric]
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


def index(request: HttpRequest, study: str, tab: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.ROWS)
    access.require(tab in TABS)
    form = FollowUpForm(request.GET, access.study, tab)
    chosen, groups = MEASURE_SETS[form.chosen["set"]], form.groups or [""]
    samples = tasks.usable(access.study.pk, chosen.extractors).filter(participant__site__in=access.sites(Right.ROWS))
    if tasks.prepare(samples, chosen.extractors):  # the first tab measures them, and shows the progress
        return redirect(f"{reverse('measures', args=[study])}?set={chosen.key}")
    values = sample_values.load(samples, chosen, form.covariates)
    people = follow_up.first_visits(values, [*groups, *([form.chosen.get("against", "")] if tab == "sites" else ())])
    entries: list[dict[str, Any]] = []
    if len(people) and tab == "change":
        order = {fold(label): label for label in visits.labels(access.study)}
        named = Visit.objects.filter(participant__study=access.study).values_list("pk", "label")
        course = follow_up.Course(
            values, {pk: order.get(fold(label), "") for pk, label in named}, list(order.values()), groups
        )
        entries = course.changes()
    elif len(people):
        entries = (
            follow_up.by_site(people, groups) if tab == "sites" else follow_up.with_score(people, form.chosen["score"])
        )
    for entry in entries:
        entry["label"] = chosen.label(entry["measure"])
    context = {
        "access": access,
        "form": form,
        "tab": tab,
        "page": Paginator(entries, 50).get_page(request.GET.get("page")),
    }
    if entries:
        shown = next((entry for entry in entries if entry["measure"] == request.GET.get("measure")), entries[0])
        context |= {"groups": groups, "shown": shown, "found": sum(entry["q"] < 0.05 for entry in entries)}
        if tab == "change":
            terms = course.model(shown["column"], groups)
            named_terms = [(name, term[0]) for name, term in terms.items()]
            context |= {"terms": list(terms.items()), "visits": course.visits}
            context["figure"] = terms and figures.forest(named_terms, "Effect, in the measure's units")
        elif tab == "sites":
            context["figure"] = figures.forest(shown["sites"], "Hedges' g", shown["estimate"])
        else:
            score, measures = form.chosen["score"], people.columns["values"]
            x, y = people.age if score == "age" else people.covariates[score], measures.matrix[:, shown["column"]]  # type: ignore[union-attr]
            known = np.isfinite(x + y)
            context["figure"] = figures.scatter(score, shown["label"], x[known].tolist(), y[known].tolist())
    return render(request, "modeling/measures/follow_up.html", context)
