"""Each person's replayed timeline, and what came of it."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

import numpy as np
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.formats import date_format
from scipy.special import expit

from modeling.early.summary import Replays, deciding, moment
from modeling.early.timelines import in_order
from modeling.models import Run, Score
from modeling.records.outputs import TimelineReplay
from modeling.results import result_page
from modeling.runs import cohorts, snapshot
from studies.access import Access, Right
from studies.exports.fields import Allowed
from studies.models import Audience, Participant
from studies.storage.page_cache import cached_until_write

OUTCOMES = {
    (1, True): "True positive",
    (1, False): "False negative",
    (0, True): "False positive",
    (0, False): "True negative",
}


@dataclass(frozen=True)
class Writing:
    number: int  # from 1, in the order in which it was read
    sample: int
    when: str  # empty if it has no date
    score: float | None  # after it; a replay in chunks has none inside a chunk


def writings(run: Run, participant: Participant, note: TimelineReplay, access: Access) -> list[Writing]:
    """A calendar date identifies. Beyond the person's site, days are counted from their first writing, if at all."""
    calendar = access.may(Right.CONTRIBUTE, participant.site_id)
    dated = calendar or "day" in Allowed(run.study, Audience.TABLES).standard
    samples = in_order(cohorts.cohort_of([run.members.get(participant=participant)], run.config).samples)
    scores = dict(zip(note["seen"].tolist(), expit(note["log_odds"]).tolist(), strict=True))
    days = [None if np.isnan(moment) else _day(moment) for moment in samples.date.tolist()]
    first = min(filter(None, days), default=None)

    def when(day: date | None) -> str:
        if day is None or first is None or not dated:
            return ""
        return date_format(day) if calendar else f"Day {(day - first).days + 1:,}"

    rows = enumerate(zip(samples.sample.tolist(), days, strict=True), start=1)
    return [Writing(number, sample, when(day), scores.get(number)) for number, (sample, day) in rows]


def _day(moment: float) -> date:
    return timezone.localdate(datetime.fromtimestamp(moment, UTC))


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
    return [driver["name"] for driver in note["drivers"] if driver["weight"] > 0 and driver["each_use"] > 0]
