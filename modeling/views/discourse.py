"""The panel that shows a discourse run's participants and their neighbours."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from modeling.figures import discourse as figures
from modeling.figures.base import thinned
from modeling.models import Run
from modeling.results.explorer.neighbours import with_neighbours
from studies import access as rules
from studies.access import Right
from studies.palette import colour


def people(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study, Right.ANALYSE)
    run = access.get(Run.objects.visible_to(access, in_full=True).finished(), pk=pk)
    access.require("discourse" in run.summary.evidence)
    summary = run.summary.evidence["discourse"]
    features = summary["features"]
    by_key = {feature["key"]: feature for feature in features}
    across, up = (by_key.get(request.GET.get(axis, ""), features[n]) for n, axis in enumerate("xy"))
    rows, named, company = with_neighbours(run, access.participants(Right.ROWS))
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
