from typing import Any

from ninja import File, Form, Router, Schema, UploadedFile
from ninja.pagination import paginate

from jobs.refusal import Refusal
from loquela.api.schemas import Number, Progress, Slug, progress
from studies import access as rules
from studies import consent
from studies.access import Right
from studies.importing.options import Options
from studies.importing.start import start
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


class UploadIn(Schema):
    site: str = ""
    consent: list[Purpose] = []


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
        raise Refusal("Give at least one purpose.")
    consent.record(participant, event.action, event.purposes, access.user)


@router.post("/studies/{study}/imports", response={202: ImportOut})
def upload(request: Any, study: Slug, files: File[list[UploadedFile]], details: Form[UploadIn]) -> Any:
    """Takes whatever the upload page takes, and imports it without a preview."""
    access = rules.to(request.auth, study, Right.CONTRIBUTE)
    sites, everywhere = (
        {site.name: site for site in access.sites(Right.CONTRIBUTE)},
        access.everywhere(Right.CONTRIBUTE),
    )
    if (details.site or not everywhere) and details.site not in sites:
        raise Refusal(f"Give one of your sites: {', '.join(sites)}.")
    options = Options(
        consent=list(map(str, details.consent)), sites=None if everywhere else [s.pk for s in sites.values()]
    )
    named: Any = [(file.name, file) for file in files]
    batch = start(access.study, sites.get(details.site), named, options, access.user)
    return progress(batch.pk, batch.job)


@router.get("/studies/{study}/imports/{pk}", response=ImportOut)
def follow_import(request: Any, study: Slug, pk: Number) -> Any:
    access = rules.to(request.auth, study, Right.CONTRIBUTE)
    batch = access.get(access.imports().exclude(job=None).filter(user=access.user), pk=pk)
    report = (
        {key: batch.report[key] for key in ("participants", "samples", "groups", "problems")}
        if batch.published
        else None
    )
    return progress(batch.pk, batch.job) | {"report": report}
