"""The measures page's further tabs: correlations with a score, change across visits, and effects by site."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from modeling.figures.measures import with_filters
from modeling.forms.follow_up import FollowUpForm
from modeling.measures import choices, sample_values
from modeling.measures.follow_up_tabs import FollowUpQuery, answer, one_measure, why_nothing
from modeling.measures.level_comparison import FALSE_DISCOVERY_RATE
from modeling.views.measure_pages.measures import csv_file, measuring
from studies import access as rules
from studies.access import Right

TABS = ("scores", "change", "sites")


def index(request: HttpRequest, study: str, tab: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.ROWS)
    access.require(tab in TABS)
    form = FollowUpForm(request.GET, access.study, tab)
    chosen, groups = form.measures, form.group_names or [""]
    samples = form.selected(choices.samples_for(access, Right.ROWS, chosen))
    covariates = [each for each in form.covariates if each.name == form.score_name]
    asked = FollowUpQuery(
        access.study, samples, chosen, covariates, tab, groups, form.against_name, form.score_name, form.pair
    )
    context: dict[str, Any] = {"access": access, "form": form, "tab": tab, "groups": groups}
    try:
        rows, entries = answer(asked)
    except sample_values.Unmeasured:
        return render(request, "modeling/measures/follow_up.html", context | measuring(access, chosen))
    context["page"] = Paginator(entries, 50).get_page(request.GET.get("page"))
    if not entries:
        return render(request, "modeling/measures/follow_up.html", context | {"cause": why_nothing(asked)})
    filters = form.filters()
    if tab == "change":
        start, end = context["pair"] = rows.pair(*form.pair)
        form.show("start", start)
        form.show("end", end)
        filters |= {"from": start, "to": end}
        context["by_group"] = [
            (name, *_discoveries([each for each in entries if each["group"] == name])) for name in groups
        ]
    if "download" in request.GET:
        return csv_file(f"{chosen.key}-{tab}", _table(asked, entries, filters))
    context |= {"found": _discoveries(entries)[0]} | one_measure(asked, request.GET.get("measure", ""))
    context["figure"] = with_filters(context["figure"], filters)
    return render(request, "modeling/measures/follow_up.html", context)


def _discoveries(entries: list[dict[str, Any]]) -> tuple[int, int]:
    return sum(entry["q"] < FALSE_DISCOVERY_RATE for entry in entries), len(entries)


def _table(asked: FollowUpQuery, entries: list[dict[str, Any]], filters: dict[str, str]) -> list[list[Any]]:
    effect = "correlation" if asked.tab == "scores" else "g"
    further = {"change": ["group", "people", "difference"], "sites": ["i2", "heterogeneity_p"], "scores": []}[asked.tab]
    asked_for = {"groups": "; ".join(asked.groups), "against": asked.against, "score": asked.score}
    filters = filters | {name: value for name, value in asked_for.items() if value}
    header = ["measure", "title", "unit", *further, effect, f"{effect}_low", f"{effect}_high", "p", "q"]
    table: list[list[Any]] = [[*header, *(f"filter_{name}" for name in filters)]]
    for entry in entries:
        named = [entry["measure"], entry["label"], asked.measures.unit(entry["measure"])]
        numbers = [*(entry[name] for name in further), *entry["estimate"].values(), entry["p"], entry["q"]]
        table.append([*named, *numbers, *filters.values()])
    return table
