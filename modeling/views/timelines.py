"""Each person's replayed timeline, for those who may see a run in full."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from scipy.special import expit

from modeling.early.summary import deciding
from modeling.figures import early as figures
from modeling.models import Run
from modeling.results import error_review, result_page
from modeling.results.error_review import directions
from modeling.results.timelines import OUTCOMES, by_outcome, replays_of
from studies import access as rules
from studies.access import Access, Right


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
    return render(request, "modeling/early/people.html", context)


def detail(request: HttpRequest, study: str, pk: int, code: str) -> HttpResponse:
    access, run, rule = _replayed_run(request, study, pk)
    people = access.participants(Right.ROWS).filter(code=code)
    participant, own_replays = access.get(people), replays_of(run, people)
    access.require(bool(own_replays))
    (((_, label), replays),) = own_replays.items()
    classes = result_page.coloured_classes(run)
    note = deciding(replays, rule)
    alert, drivers = note["alerts"][rule], error_review.sized(note["drivers"])
    sample = access.quotable_samples().filter(pk=note["sample"]).exclude(digest="").first() if alert else None
    context = {
        "access": access,
        "run": run,
        "participant": participant,
        "class": classes[label],
        "rule": rule,
        "alert": alert,
        "replays": len(replays),
        "writings": int(note["seen"][-1]),
        "steps": list(zip(note["seen"].tolist(), expit(note["log_odds"]).tolist(), strict=True)),
        "figure": figures.course(replays, note, rule, classes[1]["colour"]),
        "drivers": drivers,
        "directions": directions(classes, 1),
        "sample": sample,
        "pieces": error_review.marked(sample, drivers) if sample else [],
    }
    return render(request, "modeling/early/person.html", context)
