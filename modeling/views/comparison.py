from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from jobs.refusal import Refusal
from modeling import runs
from modeling.figures import numbers, performance
from modeling.recipe import Recipe
from modeling.views.runs import visible
from studies import access as rules


def compare(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study)
    finished = visible(access).filter(auc__isnull=False).defer("summary")
    chosen = [pk for pk in request.GET.getlist("run") if pk.isascii() and pk.isdigit() and len(pk) < 18]
    context: dict[str, Any] = {"access": access, "finished": finished[:200], "chosen": [int(pk) for pk in chosen]}
    if len(chosen) == 2:
        first, second = (access.get(finished, pk=pk) for pk in chosen)
        try:
            found = runs.compare(first, second)
        except Refusal as refusal:
            context["refusal"] = str(refusal)
        else:
            named = [(f"Run {first.pk}", found["first"]), (f"Run {second.pk}", found["second"])]
            metric, draw = (
                Recipe.load(first.recipe).metric,
                numbers.explained if first.recipe["target"] else performance.aucs,
            )
            figures = {"both": draw(named), "difference": performance.difference(found["difference"], metric)}
            context |= {"first": first, "second": second, "found": found, "figures": figures, "metric": metric}
    return render(request, "modeling/compare.html", context)
