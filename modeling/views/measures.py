"""The measures page: differences between groups, genders, sites or stories, without a classifier."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from features import cache, measures, tasks
from features.extractor import MeasureSet
from jobs import pages, queue
from jobs.models import Job
from modeling import level_comparison, sample_values
from modeling.figures import measures as figures
from modeling.level_comparison import FACETS, Level
from modeling.measure_forms import MeasuresForm
from modeling.representations.discourse import REFERENCE
from modeling.sample_values import SampleValues
from studies import access as rules
from studies import exporting
from studies.access import Access, Right
from studies.models import Sample
from studies.palette import colour
from studies.spreadsheets import download, write_csv


@dataclass(frozen=True)
class Question:
    access: Access
    form: MeasuresForm
    masked: bool
    samples: QuerySet[Sample]

    @property
    def is_ready(self) -> bool:
        return tasks.prepare(self.samples, self.form.measures.extractors) is None

    @property
    def exportable(self) -> QuerySet[Sample]:
        sites = self.access.sites(Right.ANALYSE) | self.access.sites(Right.MANAGE)
        return self.samples.filter(participant__site__in=sites)


def index(request: HttpRequest, study: str) -> HttpResponse:
    asked = _question(request, study)
    access, chosen = asked.access, asked.form.measures
    context = {"access": access, "form": asked.form, "masked": asked.masked, "facet": FACETS[asked.form.facet].lower()}
    context["purposes"] = " and ".join(cache.purposes(chosen.extractors))
    if asked.is_ready:
        return render(request, "modeling/measures/index.html", context | _findings(request, asked))
    job = _jobs(access, chosen).last()
    if job is None or job.state == Job.State.DONE:
        job = _start(access, chosen)
    context |= {"job": job, "poll_url": reverse("measures_progress", args=[study, job.pk])}
    return render(request, "modeling/measures/index.html", context)


def progress(request: HttpRequest, study: str, pk: int) -> HttpResponse:
    access = rules.to(request.user, study)
    return pages.poll(request, access.get(Job.objects.filter(kind="measure", study_id=access.study.pk), pk=pk))


@require_POST
def retry(request: HttpRequest, study: str) -> HttpResponse:
    asked = _question(request, study)
    if not _jobs(asked.access, asked.form.measures).filter(state__in=Job.ACTIVE).exists():
        _start(asked.access, asked.form.measures)
    return _back(request, study)


def download_differences(request: HttpRequest, study: str) -> HttpResponse:
    asked = _question(request, study)
    if not asked.is_ready:
        return _back(request, study)
    _, _, reference, entries = _compare(asked)
    sides = [(side, part) for side in ("own", "reference") for part in ("people", "mean", "sd")]
    header = ["measure", "title", asked.form.facet, "reference", "adjusted_for"]
    header += [f"{side}_{part}".removeprefix("own_") for side, part in sides]
    rows = (
        [entry["measure"], entry["label"], entry["level"], reference and reference.name]
        + ["; ".join(asked.form.adjustments), *(entry[side][part] for side, part in sides), entry["difference"]]
        + [None if entry["g"]["value"] is None else entry["g"][part] for part in ("value", "low", "high")]
        + [entry["p"], entry["q"]]
        for entry in entries
    )
    header += ["difference", "g", "g_low", "g_high", "p", "q"]
    return _csv(f"{asked.form.measures.key}-by-{asked.form.facet}", iter([header, *rows]))


@require_POST
def download_samples(request: HttpRequest, study: str) -> HttpResponse:
    asked = _question(request, study)
    access, chosen = asked.access, asked.form.measures
    access.require(access.may(Right.ANALYSE) or access.may(Right.MANAGE))
    if not asked.is_ready:
        return _back(request, study)
    table = measures.export(access.study, asked.exportable, chosen, access.user)
    if package := request.POST.get("package"):
        return download(f"{study}-{chosen.key}", table, chosen.label, xlsx=package == "xlsx")
    return _csv(chosen.key, table)


def reference(request: HttpRequest, study: str) -> HttpResponse:
    context = {"access": rules.to(request.user, study), "families": REFERENCE}
    return render(request, "modeling/measures/reference.html", context)


def _question(request: HttpRequest, study: str) -> Question:
    access = rules.to(request.user, study)
    masked = not all(access.may(Right.ROWS, site.pk) for site in access.sites(Right.VIEW))
    form = MeasuresForm(request.GET, access.study, masked=masked)
    usable = tasks.usable(access.study.pk, form.measures.extractors)
    return Question(access, form, masked, usable.filter(participant__site__in=access.sites(Right.VIEW)))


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


def _compare(asked: Question) -> tuple[SampleValues, list[Level], Level | None, list[dict[str, Any]]]:
    form = asked.form
    samples = asked.samples.filter(story__name=form.only_story) if form.only_story else asked.samples
    values = sample_values.load(samples, form.measures, form.covariates)
    values = values.take(values.is_first_visit)
    levels = level_comparison.levels(values.table, form.facet, masked=asked.masked)
    if not levels:
        return values, levels, None, []
    base = form.reference(levels)
    others = [level for level in levels if level is not base]
    entries = level_comparison.compare(values.table, others, base, form.adjusted_for, masked=asked.masked)
    return values, levels, base, [entry | {"label": form.measures.label(entry["measure"])} for entry in entries]


def _findings(request: HttpRequest, asked: Question) -> dict[str, Any]:
    values, levels, base, entries = _compare(asked)
    chosen = asked.form.measures
    missing: dict[str, list[str]] = {}
    for measure, reasons in values.reasons.items():
        for reason, count in reasons.items():
            missing.setdefault(f"{reason} ({count:,} sample{'s' * (count > 1)})", []).append(chosen.label(measure))
    context: dict[str, Any] = {"any": len(values.table) > 0, "missing": {} if asked.masked else missing}
    leaving = asked.access.study.participants.filter(pk__in=asked.exportable.values("participant"))
    context["rarity"] = exporting.rarity_notice(leaving)
    if base is None or not entries:
        return context
    # Groups keep their colours. Other facets start further along the palette, so that they are not taken for groups.
    groups = dict(asked.access.study.groups.values_list("name", "position")) if asked.form.facet == "group" else {}
    positions = {level.name: groups.get(level.name, -1 - number) for number, level in enumerate(levels)}
    colours = {name: colour(position) for name, position in positions.items()}
    shown = next((entry for entry in entries if entry["measure"] == request.GET.get("measure")), entries[0])
    spread = []
    for level in levels:
        if (known := np.isfinite(level.values[:, shown["column"]])).any():
            codes = None if asked.masked else [values.codes[person] for person in level.people[known]]
            spread.append((level.name, colours[level.name], level.values[known, shown["column"]], codes))
    for entry in entries:
        entry["position"] = positions[entry["level"]]
    return context | {
        "base": base.name,
        "base_position": positions[base.name],
        "page": Paginator(entries, 50).get_page(request.GET.get("page")),
        "tests": sum(entry["q"] is not None for entry in entries),
        "found": sum(entry["found"] for entry in entries),
        "people": None if asked.masked else len(np.unique(np.concatenate([level.people for level in levels]))),
        "later_visits": bool(asked.samples.exclude(visit__label="").exists()),
        "shown": shown,
        "effects": figures.effects(entries, colours, base.name),
        "distribution": figures.distribution(shown["label"] + " (%)" * chosen.counts, spread),
    }
