from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from modeling.methods.registry import METHODS
from modeling.models import Run
from modeling.results import side_by_side
from modeling.runs import titles
from modeling.runs.config import methods_for, target_of
from studies import access as rules

MOST_OFFERED = 200


def _method(run: Run) -> str:
    return METHODS[run.config.method].title


def compare(request: HttpRequest, study: str) -> HttpResponse:
    access = rules.to(request.user, study)
    finished = Run.objects.visible_to(access).finished()
    chosen = [int(pk) for pk in request.GET.getlist("run") if pk.isascii() and pk.isdigit() and len(pk) < 18]
    runs = [access.get(finished, pk=pk) for pk in chosen[:2]]
    newest = finished.filter(archived=False).defer("summary")[:MOST_OFFERED]
    offered = sorted({*runs, *newest}, key=lambda run: -run.pk)
    selected = [*runs, *(run for run in offered if run not in runs)][:2]
    context: dict[str, Any] = {"access": access, "finished": offered, "selected": selected, "ticked": len(chosen)}
    if len(runs) == 2:
        context |= {"runs": runs, "comparison": side_by_side.of(*runs)}
    return render(request, "modeling/compare.html", context)


def series(request: HttpRequest, study: str, key: str) -> HttpResponse:
    """Every method on one question, in one figure."""
    access = rules.to(request.user, study)
    series_runs = list(Run.objects.visible_to(access).filter(series=key).defer("summary").reverse())
    access.require(bool(series_runs))
    unseen = [run.pk for run in series_runs if run.user_id == access.user.pk and not run.seen and not run.job.active]
    if unseen:  # or each would be announced on every page until it was opened
        Run.objects.filter(pk__in=unseen).update(seen=True)
    finished = sorted(
        (run for run in series_runs if run.headline and run.headline["value"] is not None),
        key=lambda r: -r.headline["value"],
    )
    config, waiting = series_runs[0].config, sum(run.job.active for run in series_runs)
    usual = max(finished, key=lambda run: sum(other.checksum == run.checksum for other in finished), default=None)
    paired = [run for run in finished if usual and run.checksum == usual.checksum]
    apart = [_method(run) for run in finished if run not in paired]
    draw = target_of(config).ranking
    whole = (
        Run.objects.visible_to(access, in_full=True).filter(series=key).exists()
    )  # others see only those that were shared
    context = {
        "access": access,
        "question": titles.question(config),
        "metric": target_of(config).metric,
        "rows": [
            (run, _method(run), run in paired) for run in finished + [r for r in series_runs if r not in finished]
        ],
        "ended": len(series_runs) - waiting,
        "waiting": waiting,
        "best": paired[0] if paired else None,
        "best_method": _method(paired[0]) if paired else "",
        "paired": len(paired),
        "apart": apart,
        "left_out": [
            each.title for each in methods_for(access.study) if whole and each.title not in map(_method, series_runs)
        ],
        "figure": finished and not waiting and draw([(_method(run), run.headline) for run in finished], apart),
    }
    return render(request, "modeling/series.html", context)
