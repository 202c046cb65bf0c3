from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from jobs.pages import flashing_errors, is_htmx, poll
from modeling.figures import performance
from modeling.models import Prediction, Run
from modeling.records.outputs import Outputs
from modeling.results import error_review, result_page
from modeling.results.error_review import directions
from modeling.runs import predictions, snapshot
from modeling.views.runs import own_run
from studies import access as rules
from studies.access import Right
from studies.models.people import owned_by
from studies.storage import page_cache


@require_POST
def lock(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access, run = own_run(request, study, pk)
    with flashing_errors(request):
        predictions.lock(run, access.user)
    return redirect(f"{run.get_absolute_url()}#predictions")


@require_POST
def start(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access, run = own_run(request, study, pk)
    sites = {str(site.pk): site for site in access.sites(Right.ANALYSE)}
    chosen = request.POST.get("site", "")
    access.require(not chosen or chosen in sites)
    with flashing_errors(request):
        return redirect("prediction", study, predictions.start(run, sites.get(chosen), access.user).pk)
    return redirect(run)


def detail(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.ANALYSE)
    prediction = access.get(Prediction.objects.filter(run__in=Run.objects.visible_to(access, in_full=True)), pk=pk)
    access.require(access.may(Right.ANALYSE, prediction.site_id))
    if is_htmx(request):
        return poll(request, prediction.job)
    run, summary = prediction.run, prediction.summary
    context = {"access": access, "prediction": prediction, "run": run, "summary": summary}
    if summary:
        classes = result_page.coloured_classes(run)
        people = snapshot.still_consenting(run, access.participants(Right.ROWS))
        scores = prediction.scores.filter(owned_by(people, run.study_id)).select_related("participant")
        page = page_cache.Pages(scores.order_by("participant__code"), 50).get_page(request.GET.get("page"))
        context |= {
            "page": page,
            "rows": [_row(score.participant.code, score.outputs, classes) for score in page],
            "metrics": result_page.metrics(summary.metrics),
            "confusion": summary.confusion and performance.confusion(**summary.confusion),
        }
    return render(request, "modeling/prediction.html", context)


def _row(code: str, outputs: Outputs, classes: list[dict]) -> dict:
    placed = outputs.decision
    return {
        "code": code,
        "placed": classes and classes[placed],
        "value": outputs.probabilities[placed] if classes else outputs.predicted_score,
        "unlike": outputs.unlike,
        "drivers": error_review.sized(outputs.drivers),
        "directions": directions(classes, placed),
    }
