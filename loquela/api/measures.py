from dataclasses import asdict
from functools import partial
from pathlib import PurePath
from typing import Any, Literal

from django.http import HttpResponse, JsonResponse
from ninja import File, Form, Query, Router, Schema, UploadedFile

from features import sets
from features.tables import storing
from loquela.api.schemas import Format, Progress, Slug, progress, tabled
from loquela.errors import UserError
from modeling.bundles import measure_tables
from studies import access as rules
from studies.access import Right
from studies.exports import link_table
from studies.formats.values import fold

router = Router(tags=["measures"])


class TableQuery(Schema):
    by: Literal["sample", "visit", "participant"] = "sample"
    ids: bool = False
    z: bool = False
    without_story: list[str] = []
    without_postcode: list[str] = []
    format: Format = "json"


@router.get("/studies/{study}/measures", response=list[dict[str, str]])
def list_measure_sets(request: Any, study: Slug) -> Any:
    """The sets that are built in, and the study's uploaded tables."""
    return [{"key": key, "title": each.title} for key, each in sets.of(rules.to(request.auth, study).study.pk).items()]


@router.get("/studies/{study}/measures/{names}", response={200: list[dict[str, Any]], 202: Progress})
def export_measures(request: Any, study: Slug, names: str, asked: Query[TableQuery]) -> Any:
    """One or more sets, separated by commas. While samples are being measured, this answers 202: ask again.

    It is recorded as an export.
    """
    access = rules.to(request.auth, study)
    access.require(access.may(Right.ANALYSE) or access.may(Right.MANAGE))
    sites = access.sites(Right.ANALYSE) | access.sites(Right.MANAGE)
    access.require(not asked.ids or all(access.may(Right.CONTRIBUTE, site.pk) for site in sites))
    chosen = [sets.named(access.study.pk, key) for key in names.split(",")]
    wanted = measure_tables.Wanted(
        access.study, sites, chosen, asked.by, asked.ids, asked.z, asked.without_story, asked.without_postcode
    )
    if jobs := measure_tables.pending(wanted):
        return JsonResponse(progress(jobs[0].pk, jobs[0]), status=202)
    sheet = measure_tables.export(wanted, access.user)
    return tabled(f"{study}-by-{asked.by}", sheet, partial(measure_tables.meaning, wanted, sheet), asked.format)


@router.get("/studies/{study}/ids", response=list[dict[str, Any]])
def export_ids(request: Any, study: Slug, format: Format = "json") -> Any:
    """Each code with its site's own id, where you may see identifiers. It is recorded as an export."""
    access = rules.to(request.auth, study, Right.CONTRIBUTE)
    table = link_table.export(access.study, access.participants(Right.CONTRIBUTE), access.user)
    return tabled(f"{study}-ids", table, str, format)


@router.post("/studies/{study}/features", response=dict[str, Any])
def upload_features(
    request: Any,
    study: Slug,
    table: File[UploadedFile],
    name: Form[str] = "",
    site: Form[str] = "",
    replace: Form[bool] = False,
) -> Any:
    """Add a table of features, or rows to one. It becomes the set `table:NAME`, and a choice of the method `table`."""
    access = rules.to(request.auth, study, Right.CONTRIBUTE)
    sites = [each for each in access.sites(Right.CONTRIBUTE) if fold(site) in ("", fold(each.name))]
    if site and not sites:
        raise UserError(f'The site "{site}" is not one that you can upload to.')
    file_name = table.name or "table.csv"
    upload = storing.Upload(name or PurePath(file_name).stem, file_name, table, replace)
    return asdict(storing.store(access.study, sites, upload, access.user))


@router.delete("/studies/{study}/features/{name}", response={204: None})
def remove_features(request: Any, study: Slug, name: str) -> Any:
    access = rules.to(request.auth, study, Right.MANAGE, everywhere=True)
    if not (table := storing.named(access.study, name)):
        raise UserError("The study has no table of that name.")
    storing.remove(table, access.user)
    return HttpResponse(status=204)
