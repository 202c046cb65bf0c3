"""The participants of a discourse run, each with their nearest neighbours."""

from collections import Counter
from typing import Any

import numpy as np
from django.db.models import QuerySet

from modeling.models import Run, Score
from modeling.runs import snapshot
from studies.models import Participant
from studies.storage.page_cache import cached_until_write


@cached_until_write(4)
def with_neighbours(
    run: Run, people: QuerySet[Participant]
) -> tuple[list[Any], list[tuple[str, int]], list[list[float]]]:
    """Those who still consent, as the first fold that held them out saw them; their groups; and their company."""
    members = snapshot.remaining(run, people).select_related("participant")
    positions = dict(run.study.groups.values_list("name", "position"))
    known = {
        member.number: {"code": member.participant.code, "group": member.details["group"]}
        | {"position": positions.get(member.details["group"], -1)}
        for member in members.only("number", "details", "run", "participant__code")
    }
    scores: Any = Score.objects.filter(member__in=members, fold__role__repeat=0, fold__role__scored=True)
    rows: dict[int, dict[str, Any]] = {}
    for number, outputs in scores.order_by("-fold__number").values_list("member__number", "outputs"):
        seen = outputs.evidence["discourse"]
        rows[number] = known[number] | {
            "values": [round(value, 3) if np.isfinite(value) else None for value in seen["values"].tolist()],
            "neighbours": [known[other] | {"cosine": cosine} for other, cosine in seen["neighbours"] if other in known],
        }
    listed = sorted(rows.values(), key=lambda row: row["code"])
    groups = sorted({(row["group"], row["position"]) for row in listed}, key=lambda group: group[::-1])
    return listed, groups, _company(listed, [name for name, _ in groups])


def _company(rows: list[dict[str, Any]], groups: list[str]) -> list[list[float]]:
    """For each group, the share of its people's neighbours who are in each group."""
    pairs = Counter((row["group"], other["group"]) for row in rows for other in row["neighbours"])
    counts = np.array([[pairs[own, other] for other in groups] for own in groups])
    return (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)).tolist() if pairs else []
