from dataclasses import asdict
from typing import Any, Literal

from django.utils.datastructures import MultiValueDict
from ninja import Field, File, Form, Router, Schema, UploadedFile
from ninja.pagination import paginate
from pydantic import Json

from language.catalogue import code_of
from loquela.api.schemas import Number, Progress, Slug, progress
from loquela.errors import UserError
from studies import access as rules
from studies import consent
from studies.access import Right
from studies.formats.values.mapping import Mapping
from studies.forms.consent import TableForm
from studies.forms.upload import within
from studies.importing.options import Options, checked
from studies.importing.start import start
from studies.importing.surveying import outcome
from studies.models import ConsentEvent, Purpose

router = Router(tags=["studies"])


class StudyOut(Schema):
    slug: str
    name: str
    language: str
    synthetic: bool


class ParticipantOut(Schema):
    code: str
    site: str
    group: str | None
    gender: str

    @staticmethod
    def resolve_site(participant: Any) -> str:
        return participant.site.name

    @staticmethod
    def resolve_group(participant: Any) -> str | None:
        return participant.group and participant.group.name


class MappingIn(Schema):
    """As the flags of `ingest`."""

    columns: dict[str, str] = Field({}, description="Each header's field")
    values: dict[str, dict[str, str]] = Field({}, description="For a field, each coded value's meaning")
    date_order: Literal["", "dmy", "mdy"] = ""
    layout: str = Field("", max_length=200)
    speakers: list[str] = []
    interviewers: list[str] = []
    participants: list[str] = Field([], description="The names of the files that only describe participants")


class UploadIn(Schema):
    site: str = ""
    language: str = ""
    consent: list[Purpose] = []
    mapping: Json[MappingIn] | None = None
    add_names: bool = Field(False, description="Add groups and sites that the study lacks. For its administrators")
    replace: bool = Field(False, description="Apply the values and texts that differ from the study's")
    groups_from: Literal["", "files", "table"] = Field("", description="Whose groups count where they disagree")
    partial: bool = Field(False, description="Store the rest even if a whole group, or most rows, are rejected")
    transcribe: bool = Field(False, description="Transcribe recordings that have no transcript")


class ImportOut(Progress):
    report: dict[str, Any] | None = None


class ConsentIn(Schema):
    action: ConsentEvent.Action
    purposes: list[Purpose]


@router.get("/studies", response=list[StudyOut])
def list_studies(request: Any) -> Any:
    return rules.studies(request.auth).order_by("slug")


@router.get("/studies/{study}/participants", response=list[ParticipantOut])
@paginate
def list_participants(request: Any, study: Slug) -> Any:
    access = rules.to(request.auth, study, Right.ROWS)
    return access.participants(Right.ROWS).select_related("site", "group").order_by("pk")


@router.post("/studies/{study}/participants/{code}/consent", response={204: None})
def record_consent(request: Any, study: Slug, code: Slug, event: ConsentIn) -> None:
    access = rules.to(request.auth, study, Right.MANAGE)
    participant = access.get(access.participants(Right.MANAGE), code=code)
    if not event.purposes:
        raise UserError("Give at least one purpose.")
    consent.record(participant, event.action, event.purposes, access.user)


@router.post("/studies/{study}/consent", response=dict[str, Any])
def record_consent_table(request: Any, study: Slug, table: File[UploadedFile], date_order: Form[str] = "") -> Any:
    """The Consent page's table of decisions, which may name people by their site's own ids."""
    access = rules.to(request.auth, study, Right.MANAGE)
    form = TableForm({"date_order": date_order}, MultiValueDict({"table": [table]}))
    if not form.is_valid():
        raise UserError(" ".join(str(error) for errors in form.errors.values() for error in errors))
    return asdict(form.record(access))


@router.post("/studies/{study}/imports", response={202: ImportOut})
def upload(request: Any, study: Slug, files: File[list[UploadedFile]], details: Form[UploadIn]) -> Any:
    """Takes whatever the upload page takes, and imports it without a preview. Send folders as a zip."""
    access = rules.to(request.auth, study, Right.CONTRIBUTE)
    sites = {site.name: site for site in access.sites(Right.CONTRIBUTE)}
    if (details.site or not access.everywhere(Right.CONTRIBUTE)) and details.site not in sites:
        raise UserError(f"Give one of your sites: {', '.join(sites)}.")
    if details.add_names and not access.everywhere(Right.MANAGE):
        raise UserError("Only an administrator of all sites may add groups and sites.")
    mapping = checked(Mapping(**details.mapping.dict()) if details.mapping else Mapping())
    language = details.language and code_of(details.language)
    decided = {name: getattr(details, name) for name in ("replace", "groups_from", "partial", "transcribe")}
    purposes = list(map(str, details.consent))
    options = within(access, Options(mapping, purposes, language, may_add_names=details.add_names, **decided))
    named: Any = [(file.name, file) for file in files]
    batch = start(access.study, sites.get(details.site), named, options, access.user)
    return progress(batch.pk, batch.job)


@router.get("/studies/{study}/imports/{pk}", response=ImportOut)
def follow_import(request: Any, study: Slug, pk: Number) -> Any:
    access = rules.to(request.auth, study, Right.CONTRIBUTE)
    batch = access.get(access.imports().exclude(job=None).filter(user=access.user), pk=pk)
    report = outcome.summary(batch.report) if batch.published else None
    return progress(batch.pk, batch.job) | {"report": report}
