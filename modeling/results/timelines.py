"""Each person's replayed timeline, and what came of it."""

from collections import defaultdict
from typing import Any

from django.db.models import QuerySet

from modeling.early.summary import Replays, deciding, moment
from modeling.models import Run, Score
from modeling.records.outputs import TimelineReplay
from modeling.results import result_page
from modeling.runs import snapshot
from studies.models import Participant
from studies.storage.page_cache import cached_until_write

OUTCOMES = {(1, True): "Found", (1, False): "Missed", (0, True): "False alarm", (0, False): "True negative"}


def replays_of(run: Run, people: QuerySet[Participant]) -> dict[tuple[int, int], Replays]:
    """By participant id and class, for those who still consent."""
    scores = Score.objects.filter(member__in=snapshot.remaining(run, people))
    rows = scores.order_by("member__number", "fold__number").values_list(
        "member__participant", "member__label", "outputs"
    )
    by_fold: dict[tuple[int, int], Replays] = defaultdict(list)
    for participant, label, outputs in rows.iterator(500):
        if outputs.early:
            by_fold[participant, label or 0].append(outputs.early)
    return by_fold


@cached_until_write(4)
def by_outcome(run: Run, people: QuerySet[Participant]) -> dict[str, list[dict[str, Any]]]:
    """The earliest alerts first. Everyone stands under ""."""
    assert run.summary.replay
    rule, classes = run.summary.replay.rule, result_page.coloured_classes(run)
    decided = [(*who, deciding(replays, rule)) for who, replays in replays_of(run, people).items()]
    rows = [
        {"id": participant, "class": classes[label], "alert": note["alerts"][rule], "writings": int(note["seen"][-1])}
        | {"outcome": OUTCOMES[label, bool(note["alerts"][rule])], "drivers": _towards_cases(note)[:4]}
        for participant, label, note in sorted(decided, key=lambda entry: moment(entry[2], rule))
    ]
    return {"": rows} | {name: [row for row in rows if row["outcome"] == name] for name in OUTCOMES.values()}


def _towards_cases(note: TimelineReplay) -> list[str]:
    return [driver["name"] for driver in note["drivers"] if driver["weight"] > 0]
