from typing import Any

from django.http import HttpResponse
from ninja import File, Form, Router, Schema, UploadedFile
from pydantic import TypeAdapter, ValidationError

from loquela.api.schemas import Format, Number, Progress, Slug, progress, tabled
from loquela.errors import UserError
from modeling.bundles import packing
from modeling.bundles.model_files import writing
from modeling.bundles.model_files.format import ModelFile
from modeling.bundles.models import WrittenModel
from modeling.bundles.sites import assignment, pools, protocols, validations
from modeling.bundles.sites.assignment import AssignmentRequest
from modeling.bundles.sites.format import SiteSummary
from modeling.bundles.sites.pooling import Pooling
from modeling.results import validation_page
from modeling.runs import predictions
from studies import access as rules
from studies.access import Right

router = Router(tags=["other installations"])


class ProtocolIn(Schema):
    case: str = ""
    control: str = ""
    measures: list[str] = []
    covariates: list[str] = []
    title: str = ""
    notes: str = ""


class ValidationOut(Progress):
    result: dict[str, Any] | None


def _json_file(content: bytes) -> HttpResponse:
    return HttpResponse(content, "application/json")


@router.post("/studies/{study}/runs/{pk}/models", response={202: Progress})
def write_model(request: Any, study: Slug, pk: Number, intended_use: str = "", linear: bool = False) -> Any:
    """Lock the run, and write its model file. With `linear`, in place of a model that has to keep people's rows."""
    access = rules.to(request.auth, study, Right.MANAGE, everywhere=True)
    written = writing.start(access.get(writing.runs_for(access), pk=pk), access.user, intended_use, linear=linear)
    return progress(written.pk, written.job)


@router.get("/studies/{study}/models/{pk}", response=Progress)
def follow_model(request: Any, study: Slug, pk: Number) -> Any:
    access = rules.to(request.auth, study, Right.MANAGE, everywhere=True)
    return progress(pk, access.get(WrittenModel.objects.filter(run__study=access.study).defer("content"), pk=pk).job)


@router.get("/studies/{study}/models/{pk}/file")
def export_model(request: Any, study: Slug, pk: Number) -> Any:
    """It is recorded as an export."""
    access = rules.to(request.auth, study, Right.MANAGE, everywhere=True)
    written = access.get(WrittenModel.objects.filter(run__study=access.study), pk=pk)
    return _json_file(writing.export(written, access.user))


@router.post("/studies/{study}/protocols")
def write_protocol(request: Any, study: Slug, asked: Form[ProtocolIn], model: File[UploadedFile | None] = None) -> Any:
    """Answers with the protocol's file."""
    access = rules.to(request.auth, study, Right.ANALYSE)
    read = ModelFile.read(model, model.name or "") if model else None
    return _json_file(protocols.write(access.study, access.user, model=read, **asked.dict()).written())


@router.post("/studies/{study}/validations", response={202: Progress})
def start_validation(request: Any, study: Slug, files: File[UploadedFile], mapping: Form[str] = "{}") -> Any:
    """Apply a model file or a protocol to this study, as `predict` does.

    `mapping` is JSON with any of case, control, classes, target, sites, stories, visit, outcome_visit and name.
    """
    access = rules.to(request.auth, study, Right.ANALYSE)
    try:
        asked = TypeAdapter(AssignmentRequest).validate_json(mapping)
    except ValidationError:
        raise UserError('The mapping must be JSON such as {"case": ["Patient"], "control": ["Control"]}.') from None
    protocol = protocols.read_either(files, files.name or "")
    received = protocols.receive(access.study, protocol, access.user)
    chosen = assignment.of(access.study, protocol, asked, access.sites(Right.ANALYSE))
    validation = validations.start(received, chosen, access.user)
    return progress(validation.pk, validation.job)


@router.get("/studies/{study}/validations/{pk}", response=ValidationOut)
def follow_validation(request: Any, study: Slug, pk: Number) -> Any:
    """Once it is done, `result` is as `predict --json` prints it, without the scores."""
    access = rules.to(request.auth, study, Right.ANALYSE)
    validation = access.get(validations.visible_to(access), pk=pk)
    return progress(pk, validation.job) | {"result": validation.result and validation_page.as_json(validation)}


@router.get("/studies/{study}/validations/{pk}/scores", response=list[dict[str, Any]])
def export_validation_scores(request: Any, study: Slug, pk: Number, format: Format = "json") -> Any:
    """It is recorded as an export."""
    access = rules.to(request.auth, study, Right.ANALYSE)
    table = validations.export_scores(access.get(validations.visible_to(access), pk=pk), access.user)
    return tabled(f"{study}-scores-{pk}", table, predictions.meaning, format)


@router.get("/studies/{study}/validations/{pk}/summary")
def export_summary(request: Any, study: Slug, pk: Number) -> Any:
    """The file for the lead site. It is recorded as an export."""
    access = rules.to(request.auth, study, Right.ANALYSE)
    return _json_file(validations.export_summary(access.get(validations.visible_to(access), pk=pk), access.user))


@router.post("/pool", response=dict[str, Any])
def pool(request: Any, files: File[list[UploadedFile]], report: bool = False) -> Any:
    """Pool sites' summaries, as `pool --json` does; or with `report`, as one HTML file. Nothing is stored."""
    pooled = Pooling([(file.name or "", SiteSummary.read(file, file.name or "")) for file in files])
    if report:
        return HttpResponse(pools.report(pooled), headers={"Content-Disposition": 'attachment; filename="pooled.html"'})
    return pooled.as_json()


@router.get("/studies/{study}/bundle")
def export_bundle(request: Any, study: Slug) -> Any:
    """The study's bundle, coarsened. It is recorded as an export."""
    access = rules.to(request.auth, study, Right.MANAGE, everywhere=True)
    return HttpResponse(packing.pack(access.study, access.user), "application/gzip")
