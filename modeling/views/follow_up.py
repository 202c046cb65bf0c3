"""The measures page's further tabs: correlations with a score, change across visits, and effects by site."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from features import tasks
from features.registry import MEASURE_SETS
from modeling.forms.follow_up import FollowUpForm
from modeling.measures import sample_values
from modeling.measures.follow_up_tabs import FollowUpQuery, answer, one_measure
from studies import access as rules
from studies.access import Right

TABS = ("scores", "change", "sites")


def index(request: HttpRequest, study: str, tab: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.ROWS)
    access.require(tab in TABS)
    form = FollowUpForm(request.GET, access.study, tab)
    chosen, groups = MEASURE_SETS[form.chosen["set"]], form.groups or [""]
    samples = tasks.usable(access.study.pk, chosen.extractors).filter(participant__site__in=access.sites(Right.ROWS))
    against, score = form.chosen.get("against", ""), form.chosen.get("score", "")
    asked = FollowUpQuery(access.study, samples, chosen, form.covariates, tab, groups, against, score)
    try:
        entries = answer(asked)[1]
    except sample_values.Unmeasured:  # the first tab measures them, and shows the progress
        return redirect(f"{reverse('measures', args=[study])}?set={chosen.key}")
    page = Paginator(entries, 50).get_page(request.GET.get("page"))
    context = {"access": access, "form": form, "tab": tab, "page": page}
    if entries:
        context |= {"groups": groups, "found": sum(entry["q"] < 0.05 for entry in entries)}
        context |= one_measure(asked, request.GET.get("measure", ""))
    return render(request, "modeling/measures/follow_up.html", context)
