"""Each person's replayed timeline, for those who may see a run in full."""

from collections import defaultdict
from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from scipy.special import expit

from modeling import presentation, reviewing, snapshot
from modeling.evaluation.early_summary import Replays, deciding, moment
from modeling.figures import early as figures
from modeling.models import Run, Score
from modeling.views.review import directions
from modeling.views.runs import visible
from studies import access as rules
from studies import memo
from studies.access import Access, Right
from studies.models import Participant

OUTCOMES = {(1, True): "Found", (1, False): "Missed", (0, True): "False alarm", (0, False): "Rightly left alone"}


def _replayed_run(request: HttpRequest, study: str, pk: int) -> tuple[Access, Run]:
    access = rules.to(request.user, study, Right.ANALYSE)
    run = access.get(visible(access, in_full=True).filter(headline__isnull=False), pk=pk)
    access.require("replay" in run.summary)
    return access, run


def _replays(run: Run, people: QuerySet[Participant]) -> dict[tuple[int, int], Replays]:
    """By participant id and class, for those who still consent."""
    scores = Score.objects.filter(member__in=snapshot.remaining(run, people))
    rows = scores.order_by("member__number", "fold__number").values_list(
        "member__participant", "member__label", "notes"
    )
    found: dict[tuple[int, int], Replays] = defaultdict(list)
    for participant, label, notes in rows.iterator(500):
        if "early" in notes:
            found[participant, label or 0].append(notes["early"])
    return found


@memo.remembered(4)
def _by_outcome(run: Run, people: QuerySet[Participant]) -> dict[str, list[dict[str, Any]]]:
    """The earliest alerts first. Everyone stands under ""."""
    rule, classes = run.summary["replay"]["rule"], presentation.classes_of(run)
    decided = [(*who, deciding(replays, rule)) for who, replays in _replays(run, people).items()]
    rows = [
        {"id": participant, "class": classes[label], "alert": note["alerts"][rule], "writings": int(note["seen"][-1])}
        | {"outcome": OUTCOMES[label, bool(note["alerts"][rule])], "drivers": _towards_cases(note)[:4]}
        for participant, label, note in sorted(decided, key=lambda entry: moment(entry[2], rule))
    ]
    return {"": rows} | {name: [row for row in rows if row["outcome"] == name] for name in OUTCOMES.values()}


def index(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access, run = _replayed_run(request, study, pk)
    rule, people = run.summary["replay"]["rule"], access.participants(Right.ROWS)
    rows, chosen = _by_outcome(run, people), request.GET.get("outcome", "")
    tabs = [(name, len(rows[name])) for name in OUTCOMES.values()]
    page = Paginator(rows.get(chosen, rows[""]), 50).get_page(request.GET.get("page"))
    known = people.select_related("site").in_bulk([row["id"] for row in page])
    shown = [row | {"participant": known[row["id"]]} for row in page]
    context = {"access": access, "run": run, "page": page, "rows": shown, "tabs": tabs, "chosen": chosen, "rule": rule}
    return render(request, "modeling/early/people.html", context)


def _towards_cases(note: dict) -> list[str]:
    return [driver["name"] for driver in note["drivers"] if driver["weight"] > 0]


def detail(request: HttpRequest, study: str, pk: int, code: str) -> HttpResponse:
    access, run = _replayed_run(request, study, pk)
    people = access.participants(Right.ROWS).filter(code=code)
    participant, found = access.get(people), _replays(run, people)
    access.require(bool(found))
    (((_, label), replays),) = found.items()
    rule, classes = run.summary["replay"]["rule"], presentation.classes_of(run)
    note = deciding(replays, rule)
    alert, drivers = note["alerts"][rule], reviewing.sized(note["drivers"])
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
        "pieces": reviewing.marked(sample, drivers) if sample else [],
    }
    return render(request, "modeling/early/person.html", context)
