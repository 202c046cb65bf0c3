"""Each person's replayed timeline, for those who may see a run in full."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from scipy.special import expit

from modeling.early.summary import deciding
from modeling.figures import early as figures
from modeling.models import Run
from modeling.results import departures, error_review, result_page
from modeling.results.error_review import directions
from modeling.results.timelines import OUTCOMES, Writing, by_outcome, replays_of, writings
from studies import access as rules
from studies.access import Access, Right
from studies.models import Sample

WRITINGS_A_PAGE = 25


def _replayed_run(request: HttpRequest, study: str, pk: int) -> tuple[Access, Run, str]:
    """With the rule that leads."""
    access = rules.to(request.user, study, Right.ANALYSE)
    run = access.get(Run.objects.visible_to(access, in_full=True).finished(), pk=pk)
    access.require(run.summary.replay is not None)
    assert run.summary.replay
    return access, run, run.summary.replay.rule


def index(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access, run, rule = _replayed_run(request, study, pk)
    people = access.participants(Right.ROWS)
    rows, chosen = by_outcome(run, people), request.GET.get("outcome", "")
    tabs = [(name, len(rows[name])) for name in OUTCOMES.values()]
    page = Paginator(rows.get(chosen, rows[""]), 50).get_page(request.GET.get("page"))
    known = people.select_related("site").in_bulk([row["id"] for row in page])
    shown = [row | {"participant": known[row["id"]]} for row in page]
    context = {"access": access, "run": run, "page": page, "rows": shown, "tabs": tabs, "chosen": chosen, "rule": rule}
    return render(request, "modeling/early/people.html", context | {"departures": departures.sentence(run)})


def detail(request: HttpRequest, study: str, pk: int, code: str) -> HttpResponse:
    access, run, rule = _replayed_run(request, study, pk)
    people = access.participants(Right.ROWS).filter(code=code)
    participant, own_replays = access.get(people), replays_of(run, people)
    access.require(bool(own_replays))
    (((_, label), replays),) = own_replays.items()
    classes = result_page.coloured_classes(run)
    note = deciding(replays, rule)
    alert, drivers = note["alerts"][rule], error_review.sized(note["drivers"])
    read = writings(run, participant, note, access)
    page = Paginator(read, WRITINGS_A_PAGE).get_page(request.GET.get("page", ((alert or 1) - 1) // WRITINGS_A_PAGE + 1))
    context = {
        "access": access,
        "run": run,
        "participant": participant,
        "class": classes[label],
        "rule": rule,
        "alert": alert,
        "alerted_on": read[alert - 1].when if alert else "",
        "replays": len(replays),
        "writings": len(read),
        "page": page,
        "rows": _opened(list(page), access, drivers, alert or len(read)),
        "threshold": float(expit(note["thresholds"][rule])),
        "figure": figures.course(replays, note, rule, classes[1]["colour"], [writing.when for writing in read]),
        "drivers": drivers,
        "directions": directions(classes, 1),
    }
    return render(request, "modeling/early/person.html", context)


def _opened(listed: list[Writing], access: Access, drivers: list[dict[str, Any]], explained: int) -> list[dict]:
    """With their marked texts. The drivers explain the score after writing `explained`, so later ones get no marks."""
    ids = [writing.sample for writing in listed]
    present = set(Sample.objects.filter(pk__in=ids).values_list("pk", flat=True))
    readable = access.quotable_samples().exclude(digest="").in_bulk(ids)
    rows = []
    for writing in listed:
        sample = readable.get(writing.sample)
        pieces = error_review.marked(sample, drivers if writing.number <= explained else []) if sample else []
        rows.append({"writing": writing, "sample": sample, "pieces": pieces, "present": writing.sample in present})
    return rows
