from typing import Any

from ninja import Body, Router

from loquela.api.schemas import Number, Progress, Slug, progress
from loquela.errors import UserError
from modeling.methods.registry import METHODS
from modeling.models import Run
from modeling.results import printout, score_table
from modeling.runs import encoders, lifecycle
from modeling.runs.requests import RunRequest, config_for
from studies import access as rules
from studies.access import Right

router = Router(tags=["runs"])


class RunOut(Progress):
    title: str
    shared: bool


def _out(run: Run) -> dict[str, Any]:
    return progress(run.pk, run.job) | {"title": run.title, "shared": run.shared}


@router.get("/methods", response=list[dict[str, Any]])
def list_methods(request: Any) -> Any:
    """Each method, with its settings."""
    return [
        {name: getattr(method, name) for name in ("key", "title", "description", "citation")}
        | {"predicts_scores": bool(method.for_numbers)}
        | {"settings": {o.name: {"default": o.default, "choices": list(o.choices)} for o in method.all_options()}}
        for method in map(encoders.restricted, METHODS.values())
    ]


@router.get("/studies/{study}/runs", response=list[RunOut])
def list_runs(request: Any, study: Slug) -> Any:
    return [_out(run) for run in Run.objects.visible_to(rules.to(request.auth, study)).defer("summary")]


@router.post("/studies/{study}/runs", response={202: RunOut})
def start_run(request: Any, study: Slug, question: Body[RunRequest]) -> Any:
    access = rules.to(request.auth, study, Right.ANALYSE)
    return _out(
        lifecycle.start(access.study, config_for(access.study, question, access.sites(Right.ANALYSE)), access.user)
    )


@router.get("/studies/{study}/runs/{pk}", response=RunOut)
def follow_run(request: Any, study: Slug, pk: Number) -> Any:
    access = rules.to(request.auth, study)
    return _out(access.get(Run.objects.visible_to(access).defer("summary"), pk=pk))


@router.post("/studies/{study}/runs/{pk}/cancel", response=RunOut)
def cancel_run(request: Any, study: Slug, pk: Number) -> Any:
    access = rules.to(request.auth, study, Right.ANALYSE)
    run = access.get(Run.objects.visible_to(access, in_full=True), pk=pk)
    lifecycle.cancel(run, access.user)
    return _out(run)


@router.get("/studies/{study}/runs/{pk}/result", response=dict[str, Any])
def result(request: Any, study: Slug, pk: Number) -> Any:
    """As `analyze --json` prints it. Those who see only aggregates get it without its demographic counts."""
    access = rules.to(request.auth, study)
    run = access.get(Run.objects.visible_to(access), pk=pk)
    if run.summary is None:
        raise UserError(f"This run has no result: it is {run.job.state}.")
    return printout.as_json(run, masked=not Run.objects.visible_to(access, in_full=True).filter(pk=pk).exists())


@router.post("/studies/{study}/runs/{pk}/scores", response=list[dict[str, Any]])
def export_scores(request: Any, study: Slug, pk: Number) -> Any:
    """Every held-out score with its fold. It is recorded as an export."""
    access = rules.to(request.auth, study, Right.ANALYSE)
    run = access.get(Run.objects.visible_to(access, in_full=True).finished(), pk=pk)
    header, *rows = score_table.table(run, access.participants(Right.ROWS), access.user)
    return [dict(zip(header, row, strict=True)) for row in rows]
