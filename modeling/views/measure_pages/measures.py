"""The measures page: differences between groups, genders, sites or stories, without a classifier."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST

from features import measures, tasks
from features.extractor import MeasureSet
from features.registry import MEASURE_SETS
from jobs import queue
from jobs.models import Job
from jobs.pages import poll
from modeling.figures import measures as figures
from modeling.forms.measures import MeasuresForm
from modeling.measures import choices, group_differences, norms, stories_told
from modeling.measures.group_differences import DifferenceQuery
from modeling.measures.level_comparison import FACETS, Comparison, Level
from modeling.measures.sample_values import METHOD, Unmeasured
from modeling.records.estimate import in_words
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
        form, samples = self.form, self.form.selected(self.samples)
        return DifferenceQuery(
            self.access.study, samples, form.measures, form.covariates, form.facet, self.masked, form.like_with_like
        )

    def filters(self) -> dict[str, str]:
        uneven = group_differences.cohort(self.question).stories_left_out
        return self.form.filters() | {"stories_left_out": "; ".join([*self.form.without_stories, *uneven])}

    @property
    def exportable(self) -> QuerySet[Sample]:
        sites = self.access.sites(Right.ANALYSE) | self.access.sites(Right.MANAGE)
        return self.samples.filter(participant__site__in=sites)


def index(request: HttpRequest, study: str) -> HttpResponse:
    asked = _choices(request, study)
    access, chosen = asked.access, asked.form.measures
    context = {"access": access, "form": asked.form, "masked": asked.masked, "facet": FACETS[asked.form.facet].lower()}
    try:
        context |= _findings(request, asked)
    except Unmeasured:
        context |= measuring(access, chosen)
    return render(request, "modeling/measures/index.html", context)


def measuring(access: Access, chosen: MeasureSet) -> dict[str, Any]:
    """For a tab whose samples are still to be measured: the job that it waits for."""
    job = _jobs(access, chosen).last()
    if job is None or job.state == Job.State.DONE:
        job = _start(access, chosen)
    return {"job": job, "poll_url": reverse("measures_progress", args=[access.study.slug, job.pk])}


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
        reference, compared = _compare(asked, group_differences.cohort(asked.question).levels)
    except Unmeasured:
        return _back(request, study)
    sides = [(side, part) for side in ("own", "reference") for part in ("people", "mean", "sd")]
    filters = asked.filters()
    header = ["measure", "title", asked.form.facet, "reference", "adjusted_for"]
    header += [f"{side}_{part}".removeprefix("own_") for side, part in sides]
    header += ["difference", "g", "g_low", "g_high", "p", "q", "unit", *(f"filter_{name}" for name in filters)]
    rows = (
        [entry["measure"], entry["label"], entry["level"], reference]
        + ["; ".join(compared.adjustments[entry["level"]].held_equal if entry["p"] is not None else ())]
        + [*(entry[side][part] for side, part in sides), entry["difference"]]
        + [None if entry["g"]["value"] is None else entry["g"][part] for part in ("value", "low", "high")]
        + [entry["p"], entry["q"], entry["unit"], *filters.values()]
        for entry in compared.entries
        if min(entry[side]["people"] for side in ("own", "reference")) > 1  # else the row describes one person
    )
    return csv_file(f"{asked.form.measures.key}-by-{asked.form.facet}", iter([header, *rows]))


@require_POST
def download_samples(request: HttpRequest, study: str) -> HttpResponse:
    asked = _choices(request, study)
    access, chosen = asked.access, asked.form.measures
    access.require(access.may(Right.ANALYSE) or access.may(Right.MANAGE))
    if tasks.prepare_set(access.study.pk, asked.samples, chosen):
        return _back(request, study)
    table = measures.export(access.study, asked.exportable, chosen, access.user)
    if package := request.POST.get("package"):
        return download(f"{study}-{chosen.key}", table, partial(_meaning, access.study, chosen), xlsx=package == "xlsx")
    return csv_file(chosen.key, table)


def _meaning(study: Study, chosen: MeasureSet, column: str) -> str:
    is_covariate = column.removesuffix(" (covariate)") in page_cache.distinct(study.covariates.all(), "name")
    return "A covariate, as the study's administrator allows it." if is_covariate else chosen.label(column)


def reference(request: HttpRequest, study: str) -> HttpResponse:
    context = {"access": rules.to(request.user, study), "families": REFERENCE}
    context["sets"] = [each for each in MEASURE_SETS.values() if each.definitions]
    return render(request, "modeling/measures/reference.html", context)


def _choices(request: HttpRequest, study: str) -> Choices:
    access = rules.to(request.user, study)
    masked = not all(access.may(Right.ROWS, site.pk) for site in access.sites(Right.VIEW))
    form = MeasuresForm(request.GET, access.study, masked=masked)
    return Choices(access, form, masked, choices.samples_for(access, Right.VIEW, form.measures))


def _jobs(access: Access, chosen: MeasureSet) -> QuerySet[Job]:
    return Job.objects.filter(kind="measure", study_id=access.study.pk, params__measures=chosen.key).order_by("pk")


def _start(access: Access, chosen: MeasureSet) -> Job:
    return queue.enqueue("measure", access.study.pk, measures=chosen.key)


def _back(request: HttpRequest, study: str) -> HttpResponse:
    return redirect(f"{reverse('measures', args=[study])}?{request.GET.urlencode()}")


def csv_file(name: str, rows: Iterable[list[Any]]) -> HttpResponse:
    disposition = f'attachment; filename="{name}.csv"'
    response = HttpResponse(content_type="text/csv; charset=utf-8", headers={"Content-Disposition": disposition})
    write_csv(rows, response)
    return response


def _compare(asked: Choices, levels: list[Level]) -> tuple[str, Comparison]:
    """The reference level's name, and the differences from it."""
    if not levels:
        return "", Comparison([], {})
    form, base = asked.form, asked.form.reference(levels).name
    return base, group_differences.differences(asked.question, base, form.adjusted_for)


def _findings(request: HttpRequest, asked: Choices) -> dict[str, Any]:
    cohort, form = group_differences.cohort(asked.question), asked.form
    base, compared = _compare(asked, cohort.levels)
    context: dict[str, Any] = {"any": len(cohort.values.table) > 0, "missing": {} if asked.masked else _missing(asked)}
    if not context["any"]:
        return context | {"cause": choices.why_no_sample(asked.access, form.measures)}
    if not compared.entries:
        return context | {"has_values": bool(np.isfinite(norms.matrix(cohort.values.table)).any())}
    # Groups keep their colours. Other facets start further along the palette, so that they are not taken for groups.
    groups = dict(asked.access.study.groups.values_list("name", "position")) if form.facet == "group" else {}
    positions = {level.name: groups.get(level.name, -1 - number) for number, level in enumerate(cohort.levels)}
    every: list[dict[str, Any]] = [entry | {"position": positions[entry["level"]]} for entry in compared.entries]
    entries = list(filter(form.matches, every))
    shown = next((entry for entry in every if entry["measure"] == request.GET.get("measure")), (entries or every)[0])
    tested = {entry["level"] for entry in every if entry["q"] is not None}
    held = {level: each.held_equal for level, each in compared.adjustments.items() if level in tested}
    considered = {name for each in compared.adjustments.values() for name in each.held_equal}
    colours = {name: colour(position) for name, position in positions.items()}
    return (
        context
        | {
            "base": base,
            "base_position": positions[base],
            "page": Paginator(entries, 50).get_page(request.GET.get("page")),
            "tests": sum(entry["q"] is not None for entry in every),
            "found": sum(entry["found"] for entry in every),
            "held_equal": list(dict.fromkeys(name for names in held.values() for name in names)),
            "held_by_level": held if len({tuple(names) for names in held.values()}) > 1 else {},
            "inseparable": {
                level: each.inseparable for level, each in compared.adjustments.items() if each.inseparable
            },
            "unrecorded": [name for name in form.ticked if name not in considered],
            "methods": sorted(set(cohort.values.table.covariates[METHOD]) - {""}),
            "people": None if asked.masked else cohort.people,
            "uneven_stories": stories_told.in_words(cohort.stories_left_out, form.facet),
            "later_visits": cohort.values.has_later_visits,
            "dots": cohort.is_drawn_as_dots(asked.question),
            "shown": shown,
            "meaning": form.measures.defined.get(shown["measure"]),
        }
        | _figures(asked, entries, [each for each in every if each["measure"] == shown["measure"]], base, held, colours)
    )


def _missing(asked: Choices) -> dict[str, list[str]]:
    """For each reason, the measures that it takes away."""
    missing: dict[str, list[str]] = {}
    for measure, reasons in group_differences.cohort(asked.question).values.reasons.items():
        for reason, count in reasons.items():
            cause = f"{reason} ({count:,} sample{pluralize(count)})"
            missing.setdefault(cause, []).append(asked.form.measures.label(measure))
    return missing


def _figures(
    asked: Choices,
    entries: list[dict[str, Any]],
    shown: list[dict[str, Any]],
    base: str,
    held: dict[str, list[str]],
    colours: dict[str, str],
) -> dict[str, Any]:
    """`shown` has one measure's entry for each level, and `held` what was held equal for each."""
    adjusted = {level: f", adjusted for {', '.join(names)}" if names else "" for level, names in held.items()}
    filters = asked.filters()
    title = choices.with_unit(asked.form.measures, shown[0]["measure"])
    spread = group_differences.distribution(asked.question, shown[0]["column"], title, list(colours.items()))
    caption = [
        f"{entry['level']} against {base}: g = {in_words(entry['g'])}{adjusted[entry['level']]}"
        for entry in shown[: figures.MOST_CAPTIONS]
        if entry["q"] is not None
    ]
    drawn = {"distribution": figures.with_filters(figures.captioned(spread, caption), filters)}
    if effects := figures.effects(entries, colours, base):
        sizes = {level.name: len(level.people) for level in group_differences.cohort(asked.question).levels}
        caption = [
            f"{name} (n = {sizes[name]:,}) against {base} (n = {sizes[base]:,}){adjusted[name]}" for name in held
        ]
        held_equal = "; ".join(dict.fromkeys(name for names in held.values() for name in names))
        effects = figures.captioned(effects, caption[: figures.MOST_CAPTIONS])
        drawn["effects"] = figures.with_filters(effects, filters | {"adjusted_for": held_equal})
    return drawn
