"""The measures page: differences between groups, genders, sites or stories, without a classifier."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from features import cache, measures, tasks
from features.extractor import MeasureSet
from jobs import queue
from jobs.models import Job
from jobs.pages import poll
from modeling.figures import measures as figures
from modeling.forms.measures import MeasuresForm
from modeling.measures import group_differences
from modeling.measures.group_differences import DifferenceQuery
from modeling.measures.level_comparison import FACETS, Level
from modeling.measures.sample_values import Unmeasured
from modeling.representations.discourse.features import REFERENCE
from studies import access as rules
from studies.access import Access, Right
from studies.exports.spreadsheets import download, write_csv
from studies.models import Sample, Study
from studies.palette import colour
from studies.storage import page_cache


@dataclass(frozen=True)
class Choices:
    access: Access
    form: MeasuresForm
    masked: bool
    samples: QuerySet[Sample]

    @cached_property
    def question(self) -> DifferenceQuery:
        form = self.form
        samples = self.samples.filter(story__name=form.only_story) if form.only_story else self.samples
        return DifferenceQuery(samples, form.measures, form.covariates, form.facet, self.masked)

    @property
    def exportable(self) -> QuerySet[Sample]:
        sites = self.access.sites(Right.ANALYSE) | self.access.sites(Right.MANAGE)
        return self.samples.filter(participant__site__in=sites)


def index(request: HttpRequest, study: str) -> HttpResponse:
    asked = _choices(request, study)
    access, chosen = asked.access, asked.form.measures
    context = {"access": access, "form": asked.form, "masked": asked.masked, "facet": FACETS[asked.form.facet].lower()}
    context["purposes"] = " and ".join(cache.purposes(chosen.extractors))
    try:
        context |= _findings(request, asked)
    except Unmeasured:
        job = _jobs(access, chosen).last()
        if job is None or job.state == Job.State.DONE:
            job = _start(access, chosen)
        context |= {"job": job, "poll_url": reverse("measures_progress", args=[study, job.pk])}
    return render(request, "modeling/measures/index.html", context)


def progress(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study)
    return poll(request, access.get(Job.objects.filter(kind="measure", study_id=access.study.pk), pk=pk))


@require_POST
def retry(request: HttpRequest, study: str) -> HttpResponse:
    asked = _choices(request, study)
    if not _jobs(asked.access, asked.form.measures).filter(state__in=Job.ACTIVE).exists():
        _start(asked.access, asked.form.measures)
    return _back(request, study)


def download_differences(request: HttpRequest, study: str) -> HttpResponse:
    asked = _choices(request, study)
    try:
        reference, entries = _compare(asked, group_differences.cohort(asked.question).levels)
    except Unmeasured:
        return _back(request, study)
    sides = [(side, part) for side in ("own", "reference") for part in ("people", "mean", "sd")]
    header = ["measure", "title", asked.form.facet, "reference", "adjusted_for"]
    header += [f"{side}_{part}".removeprefix("own_") for side, part in sides]
    rows = (
        [entry["measure"], entry["label"], entry["level"], reference]
        + ["; ".join(asked.form.adjustments), *(entry[side][part] for side, part in sides), entry["difference"]]
        + [None if entry["g"]["value"] is None else entry["g"][part] for part in ("value", "low", "high")]
        + [entry["p"], entry["q"]]
        for entry in entries
        if min(entry[side]["people"] for side in ("own", "reference")) > 1  # else the row describes one person
    )
    header += ["difference", "g", "g_low", "g_high", "p", "q"]
    return _csv(f"{asked.form.measures.key}-by-{asked.form.facet}", iter([header, *rows]))


@require_POST
def download_samples(request: HttpRequest, study: str) -> HttpResponse:
    asked = _choices(request, study)
    access, chosen = asked.access, asked.form.measures
    access.require(access.may(Right.ANALYSE) or access.may(Right.MANAGE))
    if tasks.prepare(asked.samples, chosen.extractors):
        return _back(request, study)
    table = measures.export(access.study, asked.exportable, chosen, access.user)
    if package := request.POST.get("package"):
        return download(f"{study}-{chosen.key}", table, partial(_meaning, access.study, chosen), xlsx=package == "xlsx")
    return _csv(chosen.key, table)


def _meaning(study: Study, chosen: MeasureSet, column: str) -> str:
    is_covariate = column.removesuffix(" (covariate)") in page_cache.distinct(study.covariates.all(), "name")
    return "A covariate, as the study's administrator allows it." if is_covariate else chosen.label(column)


def reference(request: HttpRequest, study: str) -> HttpResponse:
    context = {"access": rules.to(request.user, study), "families": REFERENCE}
    return render(request, "modeling/measures/reference.html", context)


def _choices(request: HttpRequest, study: str) -> Choices:
    access = rules.to(request.user, study)
    masked = not all(access.may(Right.ROWS, site.pk) for site in access.sites(Right.VIEW))
    form = MeasuresForm(request.GET, access.study, masked=masked)
    usable = tasks.usable(access.study.pk, form.measures.extractors)
    return Choices(access, form, masked, usable.filter(participant__site__in=access.sites(Right.VIEW)))


def _jobs(access: Access, chosen: MeasureSet) -> QuerySet[Job]:
    return Job.objects.filter(kind="measure", study_id=access.study.pk, params__measures=chosen.key).order_by("pk")


def _start(access: Access, chosen: MeasureSet) -> Job:
    return queue.enqueue("measure", access.study.pk, measures=chosen.key)


def _back(request: HttpRequest, study: str) -> HttpResponse:
    return redirect(f"{reverse('measures', args=[study])}?{request.GET.urlencode()}")


def _csv(name: str, rows: Iterator[list[Any]]) -> HttpResponse:
    disposition = f'attachment; filename="{name}.csv"'
    response = HttpResponse(content_type="text/csv; charset=utf-8", headers={"Content-Disposition": disposition})
    write_csv(rows, response)
    return response


def _compare(asked: Choices, levels: list[Level]) -> tuple[str, list[dict[str, Any]]]:
    """The reference level's name, and the differences from it."""
    if not levels:
        return "", []
    base = asked.form.reference(levels).name
    return base, group_differences.differences(asked.question, base, asked.form.adjusted_for)


def _findings(request: HttpRequest, asked: Choices) -> dict[str, Any]:
    cohort, study = group_differences.cohort(asked.question), asked.access.study
    base, entries = _compare(asked, cohort.levels)
    missing: dict[str, list[str]] = {}
    for measure, reasons in cohort.values.reasons.items():
        for reason, count in reasons.items():
            cause = f"{reason} ({count:,} sample{('s' if count > 1 else '')})"
            missing.setdefault(cause, []).append(asked.form.measures.label(measure))
    context: dict[str, Any] = {"any": len(cohort.values.table) > 0, "missing": {} if asked.masked else missing}
    if not entries:
        return context
    # Groups keep their colours. Other facets start further along the palette, so that they are not taken for groups.
    groups = dict(study.groups.values_list("name", "position")) if asked.form.facet == "group" else {}
    positions = {level.name: groups.get(level.name, -1 - number) for number, level in enumerate(cohort.levels)}
    colours = {name: colour(position) for name, position in positions.items()}
    shown = next((entry for entry in entries if entry["measure"] == request.GET.get("measure")), entries[0])
    entries = [entry | {"position": positions[entry["level"]]} for entry in entries]
    return context | {
        "base": base,
        "base_position": positions[base],
        "page": Paginator(entries, 50).get_page(request.GET.get("page")),
        "tests": sum(entry["q"] is not None for entry in entries),
        "found": sum(entry["found"] for entry in entries),
        "people": None if asked.masked else cohort.people,
        "later_visits": cohort.has_later_visits,
        "dots": cohort.is_drawn_as_dots(asked.question),
        "shown": shown,
        "effects": figures.effects(entries, colours, base),
        "distribution": group_differences.distribution(
            asked.question, shown["column"], shown["label"], list(colours.items())
        ),
    }
