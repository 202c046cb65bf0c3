from typing import Any

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from jobs import queue
from jobs.pages import flashing_errors, is_htmx, poll
from modeling.evaluation.checks import CHECKS
from modeling.models import Run
from modeling.results import result_page
from modeling.runs import checks
from studies import access as rules
from studies.access import Right
from studies.formats.values import number
from studies.participants import sealing


def detail(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study)
    run = access.get(Run.objects.visible_to(access), pk=pk)
    if is_htmx(request):
        return poll(request, run.job)
    if run.user == access.user and not run.seen and not run.job.active:
        Run.objects.filter(pk=pk).update(seen=True)
    in_full = Run.objects.visible_to(access, in_full=True).filter(pk=pk).exists()
    context: dict[str, Any] = {"access": access, "run": run, "in_full": in_full, **result_page.settings(run)}
    if run.summary is None:
        return render(request, "modeling/unfinished.html", context)
    context |= result_page.result(run, masked=not in_full) | _predictive(run, "10")
    context |= {
        "checks": result_page.checks(run),
        "can_open": access.everywhere(Right.ANALYSE) and sealing.closed(access.study),
        "comments": run.comments.select_related("user").order_by("pk"),
        "predictions": run.predictions.filter(Q(site=None) | Q(site__in=access.sites(Right.ANALYSE))).select_related(
            "site"
        ),
        "new_sites": access.sites(Right.ANALYSE).exclude(pk__in=run.config.sites),
        "comparable": Run.objects.visible_to(access)
        .finished()
        .filter(contrast=run.contrast, archived=False)
        .exclude(pk=pk)
        .defer("summary")[:20],
    }
    if in_full and "confusion" in context["figures"]:
        context["figures"]["confusion"]["layout"]["meta"] = {"cellAddress": reverse("run_people", args=[study, pk])}
    return render(request, "modeling/result.html", context)


def predictive_values(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study)
    run = access.get(Run.objects.visible_to(access).finished(), pk=pk)
    return render(request, "modeling/result/predictive.html", _predictive(run, request.GET.get("prevalence", "")))


def _predictive(run: Run, typed: str) -> dict[str, Any]:
    percent = number(typed.strip(" %")) or 0
    return {"predictive": result_page.predictive_values(run.summary, percent / 100) if 0 < percent < 100 else None}


def check(request: HttpRequest, study: str, pk: int, key: str) -> HttpResponse:
    """POST starts or cancels a check; GET reports its progress."""
    access = rules.to(request.user, study)
    run = access.get(Run.objects.visible_to(access, in_full=request.method == "POST"), pk=pk)
    access.require(key in CHECKS)
    if request.method != "POST":
        return poll(request, access.get(run.checks.all(), key=key).job)
    with flashing_errors(request):
        if "cancel" in request.POST:
            queue.cancel(access.get(run.checks.all(), key=key).job)
        else:
            checks.start(run, key, access.user)
    return redirect(f"{run.get_absolute_url()}#checks")
