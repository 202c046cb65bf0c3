"""From a cell of the confusion matrix to its people, and on to their samples."""

import numpy as np
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts import audit
from modeling.models import Run
from modeling.records.summary import ClassificationSummary
from modeling.results import departures, error_review, result_page
from modeling.results.error_review import directions
from modeling.runs import cohorts
from studies import access as rules
from studies.access import Right
from studies.models import Sample

LONGEST_COMMENT = 5000
MOST_SAMPLES = 30


def people(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.ANALYSE)
    run = access.get(Run.objects.visible_to(access, in_full=True).finished(), pk=pk)
    classes = result_page.coloured_classes(run)
    cell = {side: n for side in ("true", "placed") for n in range(len(classes)) if request.GET.get(side) == str(n)}
    rows = error_review.worst_first(run, access.participants(Right.ROWS), **cell)
    page = Paginator(rows, 50).get_page(request.GET.get("page"))
    known = access.participants(Right.ROWS).select_related("site").in_bulk([pk for pk, _ in page])
    shown = [
        {"participant": known[pk], "age": access.age(known[pk]), **verdict, **_sides(verdict, classes)}
        for pk, verdict in page
    ]
    context = {"access": access, "run": run, "page": page, "rows": shown, "cell": _sides(cell, classes)}
    context |= {"classes": classes, "missing": _counted(run, cell) - len(rows), "departures": departures.sentence(run)}
    return render(request, "modeling/review/people.html", context)


def _counted(run: Run, cell: dict[str, int]) -> int:
    """How many people the run itself counted there."""
    if not isinstance(run.summary, ClassificationSummary):
        return run.summary.scored
    matrix = np.array(run.summary.confusion["matrix"])
    return int(matrix[cell.get("true", slice(None)), cell.get("placed", slice(None))].sum())


def person(request: HttpRequest, study: str, pk: int, code: str) -> HttpResponse:
    access = rules.to(request.user, study, Right.ANALYSE)
    run = access.get(Run.objects.visible_to(access, in_full=True).finished(), pk=pk)
    participant = access.get(access.participants(Right.ROWS), code=code)
    verdict = error_review.per_person(run, access.participants(Right.ROWS).filter(code=code)).get(participant.pk, {})
    access.require(bool(verdict))
    classes = result_page.coloured_classes(run)
    drivers = error_review.drivers_of(run, participant)
    rows = cohorts.sample_rows([run.members.get(participant=participant)])
    used = [row.id for row in rows if row.text][:MOST_SAMPLES]
    readable = access.readable_samples().filter(pk__in=used).exclude(digest="").select_related("story").order_by("pk")
    context = {
        "access": access,
        "run": run,
        "participant": participant,
        "verdict": verdict | _sides(verdict, classes),
        "chances": list(zip(classes, verdict.get("chances", []), strict=True)),
        "classes": classes,
        "drivers": drivers,
        "directions": directions(classes, verdict.get("placed", 0)),
        "samples": [(sample, error_review.marked(sample, drivers)) for sample in readable],
        "withheld": (present := Sample.objects.filter(pk__in=used).exclude(digest="").count()) - len(readable),
        "deleted": len(used) - present,
        "unlisted": sum(bool(row.text) for row in rows) - len(used),
    }
    return render(request, "modeling/review/person.html", context)


def _sides(verdict: dict, classes: list[dict]) -> dict[str, dict]:
    return {side: classes[verdict[side]] for side in ("true", "placed") if side in verdict}


@require_POST
def comment(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study)
    run = access.get(Run.objects.visible_to(access), pk=pk)
    if removed := request.POST.get("remove", ""):
        access.require(removed.isdecimal() and len(removed) < 18)
        access.get(run.comments.filter(user=access.user), pk=removed).delete()
    elif text := request.POST.get("text", "").strip():
        made = run.comments.create(user=access.user, text=text[:LONGEST_COMMENT])
        audit.record(access.user, "run.comment", run.study_id, made)
    return redirect(f"{run.get_absolute_url()}#comments")
