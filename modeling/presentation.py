"""Arrange a run's summary for a reader. Those who see only aggregates get small cells masked."""

from typing import Any

from language.catalogue import NAMES
from modeling import early_results, snapshot
from modeling.bundles import unpacking
from modeling.evaluation.checks import CHECKS
from modeling.evaluation.designs import DESIGNS
from modeling.evaluation.method import Method
from modeling.evaluation.options import NARROWING, Option
from modeling.evaluation.plan import Plan
from modeling.evaluation.regression import mean_predictions
from modeling.evaluation.shortcuts import WITH_METHOD
from modeling.figures import numbers, performance
from modeling.figures.base import thinned
from modeling.methods.encoder import EMBEDDING, MODEL
from modeling.models import Run
from modeling.recipe import Recipe
from modeling.results import METRICS
from studies import crosstab, memo
from studies.masking import SMALLEST_SHOWN
from studies.palette import colour

CHECK_FIGURES = {"permutation": performance.permutation, "learning": performance.learning}


def classes_of(run: Run) -> list[dict[str, Any]]:
    """Each class's summary, with the colour of its first group."""
    positions = dict(run.study.groups.values_list("pk", "position"))
    found = []
    for label, (chosen, summary) in enumerate(zip(run.recipe["classes"], run.summary["classes"], strict=True)):
        position = positions.get(chosen["groups"][0], label)
        found.append(summary | {"position": position, "colour": colour(position)})
    return found


def result(run: Run, *, masked: bool) -> dict[str, Any]:
    summary, method = run.summary, Recipe.load(run.recipe).plan().method
    classes = [] if method.numeric else classes_of(run)
    panels = [
        {
            "template": f"modeling/evidence/{panel.key}.html",
            "summary": found,
            "figures": panel.figures(found, classes) if panel.figures else {},
        }
        for panel in method.evidence
        if (found := summary["evidence"].get(panel.key))
    ]
    particular = _numbers(run, method, masked) if method.numeric else _classes(summary, method, classes, masked)
    return {
        "summary": summary,
        "metrics": metrics(summary),
        "bundled": unpacking.agreement(run),
        "flow": _flow(summary, masked),
        "panels": panels,
        "early": early_results.panel(summary, classes),
    } | particular


def metrics(summary: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {"title": title, "meaning": meaning, **summary["metrics"][key]}
        for key, (title, meaning) in METRICS.items()
        if key in summary["metrics"]
    ]


@memo.remembered(8)
def _predicted_and_observed(run: Run) -> list[tuple[float, float]]:
    held, target = snapshot.held_out(run, snapshot.remaining(run))
    return thinned([(predicted, float(target[person])) for person, predicted in mean_predictions(held).items()])


def _numbers(run: Run, method: Method, masked: bool) -> dict[str, Any]:
    summary, points = run.summary, [] if masked else _predicted_and_observed(run)
    shortcuts = list(summary["shortcuts"].values())
    named = [(method.title, summary["metrics"]["r2"]), *((each["title"], each["r2"]) for each in shortcuts)]
    scatter = numbers.predicted_against_observed(summary["target"]["name"], summary["bins"], points)
    scatter["layout"]["meta"] = {"personal": bool(points)}
    return {
        "shortcuts": shortcuts,
        "candidates": [c | {"title": f"{c['representation']}, {c['classifier']}"} for c in summary["candidates"]],
        "subgroups": [s | {"title": f"{s['facet']}: {s['name']}"} for s in _subgroups(summary["subgroups"], masked)],
        "figures": {
            "scatter": scatter,
            "shortcuts": numbers.explained(named, _withheld(summary)),
        },
    }


def _classes(summary: dict[str, Any], method: Method, classes: list[Any], masked: bool) -> dict[str, Any]:
    headline = summary["metrics"]["auc"]
    shortcuts = [
        each
        for key, each in summary["shortcuts"].items()
        if each["varies"] and (summary["balance"] or key != WITH_METHOD)
    ]
    subgroups = _subgroups(summary["subgroups"], masked)
    figures = {
        "confusion": performance.confusion(**summary["confusion"]),
        "roc": performance.roc(classes),
        "precision": performance.precision_recall(classes),
        "calibration": performance.calibration(classes),
        "shortcuts": performance.aucs(
            [(method.title, headline), *((s["title"], s["auc"]) for s in shortcuts)], _withheld(summary)
        ),
        "subgroups": performance.aucs([(f"{each['facet']}: {each['name']}", each["auc"]) for each in subgroups]),
        "candidates": summary["candidates"] and performance.candidates(summary["candidates"], headline),
    }
    return {
        "classes": classes,
        "confusion": list(zip(classes, summary["confusion"]["matrix"], strict=True)),
        "curves": [{"name": each["name"], "rows": _curve_rows(each)} for each in classes if "roc" in each],
        "shortcuts": shortcuts,
        "subgroups": subgroups,
        "balance": [_balance(entry, masked) for entry in summary["balance"]],
        "figures": figures,
    }


def _withheld(summary: dict[str, Any]) -> set[str]:
    """The titles of the comparisons that make no use of the method."""
    return {each["title"] for key, each in summary["shortcuts"].items() if key != WITH_METHOD}


def checks(run: Run) -> list[dict[str, Any]]:
    results = {result.key: result for result in run.checks.select_related("job")}
    entries = []
    metric = Recipe.load(run.recipe).metric
    for key, check in CHECKS.items():
        if check.needs_classes and run.recipe["target"]:
            continue
        found = results.get(key)
        draw = CHECK_FIGURES.get(key)
        entries.append(
            {
                "check": check,
                "result": found,
                "figure": draw(found.summary, metric) if draw and found and found.summary else None,
            }
        )
    return entries


def recipe(run: Run) -> dict[str, Any]:
    """What was chosen, in words."""
    chosen = Recipe.load(run.recipe)
    plan, settings = chosen.plan(), []
    for option in plan.method.offered_options():
        value = plan.options[option.name]
        if not _applies(option, plan):
            continue
        if option.parse_file:
            value = next((file.name for file in run.study.resources.filter(pk=value or 0)), "None")
        elif isinstance(value, bool):
            value = "Yes" if value else "No"
        elif option.choices:
            value = ", ".join(option.choices[each] for each in (value if isinstance(value, list) else [value]))
        settings.append((option.label, value))
    sites = [site.name for site in run.sites.all()]
    narrowed = [
        ("Sites", "All" if len(sites) == run.study.sites.count() > 1 else ", ".join(sites)),
        ("Samples from", chosen.visit),
        ("Outcome at", chosen.outcome_visit),
        ("Among", ", ".join(group.name for group in run.study.groups.filter(pk__in=chosen.among))),
        ("Languages", ", ".join(NAMES[code] for code in chosen.languages)),
        ("Genders", ", ".join(chosen.genders)),
        ("Stories", ", ".join(story.name for story in run.study.stories.filter(pk__in=chosen.stories))),
        ("Conditions", "; ".join(map(str, chosen.conditions))),
        ("Matching", "On age and gender within site" * chosen.match),
        ("Further covariates", ", ".join(chosen.covariates)),
    ]
    return {
        "method": plan.method,
        "headline": chosen.metric,
        "design": DESIGNS[chosen.design],
        "settings": [s for s in narrowed if s[1]] + settings,
    }


def _applies(option: Option, plan: Plan) -> bool:
    """False for a setting that is switched off, or that belongs to something which is."""
    value = plan.options[option.name]
    if option.name.startswith("early"):
        return plan.options["early"] != "none"
    if option.name == MODEL.name:
        return EMBEDDING.key in plan.options["representations"]
    return value != option.default if option.name in NARROWING else value != "" or bool(option.parse_file)


def _curve_rows(curves: dict[str, Any]) -> list[list[float]]:
    roc, precision = curves["roc"], curves["precision_recall"]
    return [[roc["x"][place], roc["y"][place], precision["y"][place - 1]] for place in range(5, len(roc["x"]), 5)]


def _subgroups(facets: dict[str, list[dict[str, Any]]], masked: bool) -> list[dict[str, Any]]:
    return [
        entry
        | {"facet": facet.capitalize(), "people": [] if masked else entry["people"]}
        | {"name": NAMES[entry["name"]] if facet == "language" else entry["name"] or "unknown"}
        for facet, entries in facets.items()
        for entry in entries
        if not masked or min(entry["people"]) >= SMALLEST_SHOWN
    ]


def _balance(entry: dict[str, Any], masked: bool) -> dict[str, Any]:
    shown = {"name": entry["name"], "differs": entry["differs"], "difference": entry["difference"]}
    if "classes" in entry:
        hide = masked and min(each["people"] for each in entry["classes"]) < SMALLEST_SHOWN
        return (
            shown
            | {"means": [None if hide else each for each in entry["classes"]]}
            | ({"difference": None} if hide else {})
        )
    cells: dict[crosstab.Key, int] = {
        (level["name"], label): n for level in entry["levels"] for label, n in enumerate(level["counts"])
    }
    counts = crosstab.with_totals(cells, masked=masked)
    levels = [
        {"name": level["name"] or "unknown", "counts": [counts[level["name"], n] for n in range(len(level["counts"]))]}
        for level in entry["levels"]
        if not masked or sum(level["counts"]) >= SMALLEST_SHOWN  # a rare answer may itself point to a person
    ]
    return shown | {"levels": levels} | ({"difference": None} if None in counts.values() else {})


def _flow(summary: dict[str, Any], masked: bool) -> dict[str, Any]:
    counts = crosstab.with_totals({(reason,): n for reason, n in summary["exclusions"].items()}, masked=masked)
    excluded = counts.get((crosstab.ALL,), 0)
    return {
        "considered": None if excluded is None else summary["participants"] + excluded,
        "exclusions": [(reason, counts[reason,]) for reason in summary["exclusions"]],
    }
