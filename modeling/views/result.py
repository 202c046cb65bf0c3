from typing import Any

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from jobs import pages, queue
from jobs.refusal import Refusal
from modeling import checking, presentation, runs, snapshot
from modeling.evaluation.auc import classes_ranked
from modeling.evaluation.checks import CHECKS
from modeling.evaluation.rates import Rates
from modeling.models import Run
from modeling.views.runs import visible
from studies import access as rules
from studies import sealing
from studies.access import Right
from studies.formats.values import number


def detail(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study)
    run = access.get(visible(access), pk=pk)
    if request.headers.get("HX-Request"):
        return pages.poll(request, run.job)
    if run.user == access.user and not run.seen and not run.job.active:
        Run.objects.filter(pk=pk).update(seen=True)
    in_full = visible(access, in_full=True).filter(pk=pk).exists()
    context: dict[str, Any] = {"access": access, "run": run, "in_full": in_full, **presentation.recipe(run)}
    if run.summary is None:
        return render(request, "modeling/unfinished.html", context)
    context |= presentation.result(run, masked=not in_full) | _predictive(run, "10")
    context |= {
        "checks": presentation.checks(run),
        "departed": snapshot.departed(run),
        "can_open": access.everywhere(Right.ANALYSE) and sealing.closed(access.study),
        "comments": run.comments.select_related("user").order_by("pk"),
        "predictions": run.predictions.filter(Q(site=None) | Q(site__in=access.sites(Right.ANALYSE))).select_related(
            "site"
        ),
        "new_sites": access.sites(Right.ANALYSE).exclude(pk__in=run.recipe["sites"]),
        "tried": runs.tried(run),
        "comparable": visible(access)
        .filter(checksum=run.checksum, headline__isnull=False)
        .exclude(pk=pk)
        .defer("summary")[:20],
    }
    if in_full and "confusion" in context["figures"]:
        context["figures"]["confusion"]["layout"]["meta"] = {"cellAddress": reverse("run_people", args=[study, pk])}
    return render(request, "modeling/result.html", context)


def predictive_values(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study)
    run = access.get(visible(access).filter(headline__isnull=False), pk=pk)
    return render(request, "modeling/result/predictive.html", _predictive(run, request.GET.get("prevalence", "")))


def _predictive(run: Run, typed: str) -> dict[str, Any]:
    percent, confusion = number(typed.strip(" %")), run.summary.get("confusion")
    if confusion is None or percent is None or not 0 < percent < 100:
        return {"predictive": None}
    rates = Rates(confusion["matrix"], run.summary["design_effect"])
    labels = classes_ranked(len(confusion["labels"]))
    return {
        "predictive": [{"name": confusion["labels"][n], **rates.predictive_values(n, percent / 100)} for n in labels]
    }


def check(request: HttpRequest, study: str, pk: int, key: str) -> HttpResponse:
    """POST starts or cancels a check; GET reports its progress."""
    access = rules.to(request.user, study)
    run = access.get(visible(access, in_full=request.method == "POST"), pk=pk)
    access.require(key in CHECKS)
    if request.method != "POST":
        return pages.poll(request, access.get(run.checks.all(), key=key).job)
    try:
        if "cancel" in request.POST:
            queue.cancel(access.get(run.checks.all(), key=key).job)
        else:
            checking.start(run, key, access.user)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect(f"{run.get_absolute_url()}#checks")
