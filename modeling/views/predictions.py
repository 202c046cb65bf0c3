from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from jobs.pages import flashing_errors, is_htmx, poll
from modeling.figures import performance
from modeling.records.outputs import Outputs
from modeling.results import error_review, result_page
from modeling.results.chances import even_chances
from modeling.results.error_review import directions
from modeling.runs import predictions
from modeling.views.exports import format_asked
from modeling.views.runs import own_run
from studies import access as rules
from studies.access import Right
from studies.exports import spreadsheets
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
    prediction = access.get(predictions.visible_to(access), pk=pk)
    if is_htmx(request):
        return poll(request, prediction.job)
    run, summary = prediction.run, prediction.summary
    context = {"access": access, "prediction": prediction, "run": run, "summary": summary}
    if summary:
        scores = predictions.visible_scores(prediction, access.participants(Right.ROWS))
        context |= people(request, scores, result_page.coloured_classes(run)) | {
            "metrics": result_page.metrics(summary.metrics, len(run.config.classes)),
            "confusion": summary.confusion and performance.confusion(**summary.confusion),
        }
    return render(request, "modeling/prediction.html", context)


@require_POST
def download(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.ANALYSE)
    prediction = access.get(predictions.visible_to(access), pk=pk)
    table = predictions.export(prediction, access.participants(Right.ROWS), access.user)
    return spreadsheets.attachment(f"{study}-predictions-{pk}", table, predictions.meaning, format_asked(request))


def people(request: HttpRequest, scores: QuerySet[Any], classes: list[dict]) -> dict[str, Any]:
    """For modeling/sharing/scored_people.html."""
    listed = scores.select_related("participant").order_by("participant__code")
    page = page_cache.Pages(listed, 50).get_page(request.GET.get("page"))
    rows = [_row(score.participant.code, score.outputs, classes) for score in page]
    return {"page": page, "rows": rows, "has_classes": bool(classes), "formats": spreadsheets.FORMATS}


def _row(code: str, outputs: Outputs, classes: list[dict]) -> dict:
    predicted, value = outputs.decision, outputs.predicted_score
    if classes:
        value = even_chances(outputs.probabilities, outputs.priors or [each["people"] for each in classes])[predicted]
    return {
        "code": code,
        "predicted": classes and classes[predicted],
        "observed": classes[outputs.label] if classes and outputs.label is not None else None,
        "value": value,
        "unlike": outputs.unlike,
        "drivers": error_review.sized(outputs.drivers),
        "directions": directions(classes, predicted),
    }
