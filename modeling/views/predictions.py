from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from jobs import pages
from jobs.refusal import Refusal
from modeling import predicting, presentation, reviewing, snapshot
from modeling.figures import performance
from modeling.models import Prediction
from modeling.views.review import directions
from modeling.views.runs import own_run, visible
from studies import access as rules
from studies import memo
from studies.access import Right
from studies.models.people import owned_by


@require_POST
def lock(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access, run = own_run(request, study, pk)
    try:
        predicting.lock(run, access.user)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect(f"{run.get_absolute_url()}#predictions")


@require_POST
def start(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access, run = own_run(request, study, pk)
    sites = {str(site.pk): site for site in access.sites(Right.ANALYSE)}
    chosen = request.POST.get("site", "")
    access.require(not chosen or chosen in sites)
    try:
        return redirect("prediction", study, predicting.start(run, sites.get(chosen), access.user).pk)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect(run)


def detail(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.ANALYSE)
    prediction = access.get(Prediction.objects.filter(run__in=visible(access, in_full=True)), pk=pk)
    access.require(access.may(Right.ANALYSE, prediction.site_id))
    if request.headers.get("HX-Request"):
        return pages.poll(request, prediction.job)
    run, summary = prediction.run, prediction.summary
    context = {"access": access, "prediction": prediction, "run": run, "summary": summary}
    if summary:
        classes = [] if run.recipe["target"] else presentation.classes_of(run)
        people = snapshot.still_consenting(run, access.participants(Right.ROWS))
        scores = prediction.scores.filter(owned_by(people, run.study_id)).select_related("participant")
        page = memo.Pages(scores.order_by("participant__code"), 50).get_page(request.GET.get("page"))
        context |= {
            "page": page,
            "rows": [_row(score.participant.code, score.notes, classes) for score in page],
            "metrics": presentation.metrics(summary),
            "confusion": "confusion" in summary and performance.confusion(**summary["confusion"]),
        }
    return render(request, "modeling/prediction.html", context)


def _row(code: str, notes: dict, classes: list[dict]) -> dict:
    placed = notes["decision"]
    return {
        "code": code,
        "placed": classes and classes[placed],
        "value": notes["probabilities"][placed] if classes else notes["margins"][0],
        "unlike": notes["unlike"],
        "drivers": reviewing.sized(notes["drivers"]),
        "directions": directions(classes, placed),
    }
