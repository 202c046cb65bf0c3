from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from jobs import pages
from jobs.refusal import Refusal
from modeling import runs
from modeling.figures import numbers, performance
from modeling.methods.registry import METHODS
from modeling.models import Run
from modeling.recipe import Recipe
from modeling.views.runs import visible
from studies import access as rules


def _method(run: Run) -> str:
    return METHODS[run.recipe["method"]].title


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
            named = [(f"{run.pk}. {_method(run)}", found[key]) for run, key in ((first, "first"), (second, "second"))]
            metric, draw = (
                Recipe.load(first.recipe).metric,
                numbers.explained if first.recipe["target"] else performance.aucs,
            )
            figures = {"both": draw(named), "difference": performance.difference(found["difference"], metric)}
            context |= {"first": first, "second": second, "found": found, "figures": figures, "metric": metric}
    return render(request, "modeling/compare.html", context)


def series(request: HttpRequest, study: str, key: str) -> HttpResponse:
    """Every method on one question, in one figure."""
    access = rules.to(request.user, study)
    found = list(visible(access).filter(series=key).defer("summary").reverse())
    access.require(bool(found))
    if request.headers.get("HX-Request"):
        return pages.poll(request, next((run.job for run in found if run.job.active), found[0].job))
    finished = sorted((run for run in found if run.auc), key=lambda run: -run.auc["value"])
    recipe = Recipe.load(found[0].recipe)
    named = [(METHODS[run.recipe["method"]].title, run.auc) for run in finished]
    context = {
        "access": access,
        "runs": found,
        "question": recipe.title.partition(": ")[2],
        "active": next((run.job for run in found if run.job.active), None),
        "figure": named and (numbers.explained if recipe.target else performance.aucs)(named),
        "apart": len({run.checksum for run in finished}) > 1,
    }
    return render(request, "modeling/series.html", context)
