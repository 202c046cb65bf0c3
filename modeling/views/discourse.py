"""The panel that shows a discourse run's participants and their neighbours."""

from collections import Counter
from typing import Any

import numpy as np
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from modeling import snapshot
from modeling.figures import discourse as figures
from modeling.figures.base import thinned
from modeling.models import Run, Score
from modeling.views.runs import visible
from studies import access as rules
from studies import memo
from studies.access import Right
from studies.models import Participant
from studies.palette import colour


def people(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.ANALYSE)
    run = access.get(visible(access, in_full=True).filter(headline__isnull=False), pk=pk)
    summary = run.summary["evidence"].get("discourse")
    access.require(summary is not None)
    features = summary["features"]
    by_key = {feature["key"]: feature for feature in features}
    across, up = (by_key.get(request.GET.get(axis, ""), features[n]) for n, axis in enumerate("xy"))
    rows, named, company = _held_out(run, access.participants(Right.ROWS))
    drawn, groups = thinned(rows), []
    for name, position in named:
        own = [row for row in drawn if row["group"] == name]
        x, y = ([row["values"][feature["column"]] for row in own] for feature in (across, up))
        groups.append({"name": name, "colour": colour(position), "codes": [row["code"] for row in own], "x": x, "y": y})
    page = Paginator(rows, 12).get_page(request.GET.get("page"))
    shown = [row | {"x": row["values"][across["column"]], "y": row["values"][up["column"]]} for row in page]
    context = {"access": access, "page": page, "rows": shown, "features": features, "across": across, "up": up}
    context |= {"scatter": figures.two_features(groups, across["name"], up["name"]), "groups": groups}
    return render(request, "modeling/discourse_people.html", context | {"company": company, "drawn": len(drawn)})


@memo.remembered(4)
def _held_out(run: Run, people: QuerySet[Participant]) -> tuple[list[Any], list[tuple[str, int]], list[list[float]]]:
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
    for number, notes in scores.order_by("-fold__number").values_list("member__number", "notes"):
        seen = notes["evidence"]["discourse"]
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
