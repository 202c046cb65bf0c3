from typing import Any

from ninja import Body, Router

from loquela.api.schemas import Format, Number, Progress, Slug, progress, tabled
from loquela.errors import UserError
from modeling.evaluation.checks import CHECKS
from modeling.methods.registry import METHODS
from modeling.models import Run
from modeling.results import printout
from modeling.results.paper import score_table
from modeling.runs import checks, encoders, lifecycle, predictions
from modeling.runs.requests import RunRequest, config_for
from modeling.views import report
from studies import access as rules
from studies.access import Access, Right
from studies.formats.values import fold

router = Router(tags=["runs"])
FOLD_COLUMNS = ("participant", "unit", "repetition", "fold", "held_out_story", "observed")


class RunOut(Progress):
    title: str
    shared: bool


class PredictionOut(Progress):
    result: dict[str, Any] | None


def _out(run: Run) -> dict[str, Any]:
    return progress(run.pk, run.job) | {"title": str(run), "shared": run.shared}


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


def _finished(request: Any, study: str, pk: int) -> tuple[Access, Run]:
    access = rules.to(request.auth, study, Right.ANALYSE)
    return access, access.get(Run.objects.visible_to(access, in_full=True).finished(), pk=pk)


@router.post("/studies/{study}/runs/{pk}/scores", response=list[dict[str, Any]])
def export_scores(request: Any, study: Slug, pk: Number, format: Format = "json") -> Any:
    """Every held-out score with its fold. It is recorded as an export."""
    access, run = _finished(request, study, pk)
    table = score_table.table(run, access.participants(Right.ROWS), access.user)
    return tabled(f"{study}-run-{pk}", table, score_table.meaning, format)


@router.get("/studies/{study}/runs/{pk}/folds", response=list[dict[str, Any]])
def export_folds(request: Any, study: Slug, pk: Number, format: Format = "json") -> Any:
    """Who was held out in which fold, to fit a model of your own on the same folds. It is recorded as an export."""
    access, run = _finished(request, study, pk)
    table = list(score_table.table(run, access.participants(Right.ROWS), access.user))
    kept = [table[0].index(column) for column in FOLD_COLUMNS]
    return tabled(f"{study}-folds-{pk}", ([row[n] for n in kept] for row in table), score_table.meaning, format)


@router.get("/studies/{study}/runs/{pk}/report")
def export_report(request: Any, study: Slug, pk: Number) -> Any:
    """One HTML file, as the result page offers it."""
    request.user = request.auth
    return report.download(request, study, pk)


@router.post("/studies/{study}/runs/{pk}/share", response=RunOut)
def share_run(request: Any, study: Slug, pk: Number, shared: bool = True) -> Any:
    """Show the run to all the study's members, or stop."""
    access, run = _finished(request, study, pk)
    lifecycle.share(run, shared, access.user)
    return _out(run) | {"shared": shared}


@router.post("/studies/{study}/runs/{pk}/checks/{key}", response={202: Progress})
def start_check(request: Any, study: Slug, pk: Number, key: Slug) -> Any:
    """Once the check is done, the run's result has it under `checks`."""
    access, run = _finished(request, study, pk)
    access.require(key in CHECKS)
    return progress(pk, checks.start(run, key, access.user).job)


@router.post("/studies/{study}/runs/{pk}/predictions", response={202: Progress})
def start_prediction(request: Any, study: Slug, pk: Number, site: str = "") -> Any:
    """Lock the run, and score those without an outcome; or with `site`, everyone at a site that it has not seen."""
    access, run = _finished(request, study, pk)
    sites = {fold(each.name): each for each in access.sites(Right.ANALYSE)}
    access.require(not site or fold(site) in sites)
    if not run.locked:
        predictions.lock(run, access.user)
        run.refresh_from_db()
    prediction = predictions.start(run, sites.get(fold(site)), access.user)
    return progress(prediction.pk, prediction.job)


@router.get("/studies/{study}/predictions/{pk}", response=PredictionOut)
def follow_prediction(request: Any, study: Slug, pk: Number) -> Any:
    access = rules.to(request.auth, study, Right.ANALYSE)
    prediction = access.get(predictions.visible_to(access), pk=pk)
    return progress(pk, prediction.job) | {"result": prediction.summary and prediction.summary.model_dump()}


@router.get("/studies/{study}/predictions/{pk}/scores", response=list[dict[str, Any]])
def export_predictions(request: Any, study: Slug, pk: Number, format: Format = "json") -> Any:
    """It is recorded as an export."""
    access = rules.to(request.auth, study, Right.ANALYSE)
    prediction = access.get(predictions.visible_to(access), pk=pk)
    table = predictions.export(prediction, access.participants(Right.ROWS), access.user)
    return tabled(f"{study}-predictions-{pk}", table, predictions.meaning, format)
