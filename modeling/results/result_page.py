"""Arrange a run's summary for a reader. Those who see only aggregates get small cells masked."""

from typing import Any

from language.catalogue import NAMES
from modeling.bundles import unpacking
from modeling.evaluation.checks import CHECKS
from modeling.evaluation.designs import DESIGNS
from modeling.evaluation.method import Plan
from modeling.evaluation.options import NARROWING, Option
from modeling.evaluation.targets.sentences import facts_in_words
from modeling.evidence.top_patterns import TOP_PATTERNS, consistent
from modeling.figures import performance
from modeling.methods.combined import PRETRAINED, STATES, SURPRISAL
from modeling.methods.encoder import EMBEDDING, MODEL
from modeling.models import Run
from modeling.records.outputs import WITH_METHOD
from modeling.records.summary import Balance, ClassificationSummary, Metrics, Panel, Summary
from modeling.results import data_changes, early_detection, error_review, glossary, sections, trust
from modeling.results.printout import METRICS
from modeling.runs import holdouts
from modeling.runs.config import plan_of, target_of
from modeling.statistics.auc import classes_ranked
from modeling.statistics.rates import Rates
from studies.exports import crosstab
from studies.exports.masking import SMALLEST_SHOWN
from studies.palette import colour

CHECK_FIGURES = {"permutation": performance.permutation, "learning": performance.learning}
SECONDARY = ("balanced_accuracy", "f1")
WITH_MORE_CLASSES = {
    "auc": "The chance that someone scores higher for their own group than a person from another group does, "
    "averaged over the groups. 0.5 is chance, and 1 is perfect.",
    "sensitivity": "The share of a group who are predicted to be in it, averaged over the groups.",
    "specificity": "The share of those outside a group who are not predicted to be in it, averaged over the groups.",
    "f1": "High only if most of a group are found and most of those predicted to be in it are, "
    "averaged over the groups.",
}


def coloured_classes(run: Run) -> list[dict[str, Any]]:
    """Each class's result, with the colour of its first group. A run that predicts a score has none."""
    known = dict(run.study.groups.values_list("pk", "position"))
    positions = [known.get(each["groups"][0], label) for label, each in enumerate(run.config.classes)]
    return [
        {**result, "position": n, "colour": colour(n)} for result, n in zip(run.summary.classes, positions, strict=True)
    ]


def result(run: Run, *, masked: bool) -> dict[str, Any]:
    summary, method, target = run.summary, plan_of(run.config).method, target_of(run.config)
    classes, subgroups, key = coloured_classes(run), _subgroups(run.summary, masked), target.metric_key
    panels = [
        {
            "key": panel.key,
            "template": f"modeling/evidence/{panel.key}.html",
            "summary": evidence,
            "figures": panel.figures(evidence, classes) if panel.figures else {},
        }
        for panel in method.evidence
        if (evidence := evidence_of(summary, panel.key))
    ]
    # Where no covariate varies, the method with the covariates is just the method again.
    hidden = WITH_METHOD if classes and not summary.balance else ""
    shortcuts = [each.flat() for name, each in summary.shortcuts.items() if each.varies and name != hidden]
    without_method = {each.title for name, each in summary.shortcuts.items() if name != WITH_METHOD}
    ranked = [(method.title, summary.metrics[key]), *((each["title"], each[key]) for each in shortcuts)]
    if summary.held_equal and summary.leading["value"] is not None:
        ranked.insert(0, (f"{method.title}, adjusted", summary.leading))
    figures = target.figures(summary, classes, lambda: [] if masked else list(error_review.per_person(run).values()))
    figures["shortcuts"] = target.ranking(ranked, without_method)
    if subgroups:
        figures["subgroups"] = target.ranking([(each["title"], each[key]) for each in subgroups])
    return {
        "summary": summary,
        "leading": _leading(summary, target.metric, key),
        "metrics": metrics(summary.metrics, len(classes)),
        "trust": trust.answers(run),
        "holdout": holdouts.history(run),
        "departures": data_changes.since(run).sentence(masked=masked),
        "threshold": classes[1]["people"] / summary.scored if len(classes) == 2 else None,
        "sections": sections.of(summary, panels),
        "candidate_terms": glossary.terms_in(f"{c.representation} | {c.classifier}" for c in summary.candidates),
        "bundled": unpacking.agreement(run),
        "flow": _flow(summary, masked),
        "panels": panels,
        "early": summary.replay and early_detection.panel(summary.replay, classes),
        "classes": classes,
        "curves": [{"name": each["name"], "rows": _curve_rows(each)} for each in classes if "roc" in each],
        "shortcuts": shortcuts,
        "candidates": [
            each.flat() | {"title": f"{each.representation}, {each.classifier}"} for each in summary.candidates
        ],
        "subgroups": subgroups,
        "balance": [_balance(entry, masked) for entry in summary.balance],
        "figures": figures,
    }


def evidence_of(summary: Summary, key: str) -> Panel | None:
    evidence = summary.evidence.get(key)
    if evidence and key == TOP_PATTERNS.key:
        return evidence | {"lists": consistent(evidence["lists"])}
    return evidence


def metrics(estimates: Metrics, classes: int = 2) -> list[dict[str, Any]]:
    meanings = WITH_MORE_CLASSES if classes > 2 else {}
    return [
        {"key": key, "title": title, "meaning": meanings.get(key, meaning), **estimates[key]}
        for key, (title, meaning) in METRICS.items()
        if key in estimates
    ]


def _leading(summary: Summary, metric: str, key: str) -> list[dict[str, Any]]:
    """The few figures at the top. The adjusted one comes first wherever something was held equal."""
    figures = [each for each in metrics(summary.metrics, len(summary.classes)) if each["key"] not in SECONDARY]
    if not summary.held_equal:
        return figures
    facts = facts_in_words(summary.held_equal)
    if summary.leading["value"] is None:
        meaning = f"It cannot be estimated, because the outcome goes almost wholly with {facts}."
    elif summary.classes:
        meaning = f"The AUC among people who are alike in {facts}. Quote this one."
    else:
        meaning = f"The share that is predicted of the variance left once {facts} are known. Quote this one."
    adjusted = {"title": f"Adjusted {metric}", "meaning": meaning, **summary.leading}
    return [adjusted, *(each | {"title": f"Plain {metric}"} if each["key"] == key else each for each in figures)]


def predictive_values(summary: Summary, prevalence: float) -> list[dict[str, Any]]:
    if not isinstance(summary, ClassificationSummary):
        return []
    rates, labels = Rates(summary.confusion["matrix"], summary.design_effect), summary.confusion["labels"]
    return [{"name": labels[n], **rates.predictive_values(n, prevalence)} for n in classes_ranked(len(labels))]


def checks(run: Run) -> list[dict[str, Any]]:
    results = {result.key: result for result in run.checks.select_related("job")}
    entries = []
    metric = target_of(run.config).metric
    for key, check in CHECKS.items():
        if check.needs_classes and run.config.target:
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


def settings(run: Run) -> dict[str, Any]:
    """What was chosen, in words."""
    chosen = run.config
    plan, options = plan_of(chosen), []
    for option in plan.method.offered_options():
        value = plan.options[option.name]
        if option.name not in chosen.options or not _applies(option, plan):  # it may be newer than the run
            continue
        if option.name == "representations":
            value = [each.key for each in plan.representations]
        if option.parse_file:
            value = next((file.name for file in run.study.resources.filter(pk=value or 0)), "None")
        elif isinstance(value, bool):
            value = "Yes" if value else "No"
        elif option.choices:
            value = ", ".join(
                option.choices.get(each, each) for each in (value if isinstance(value, list) else [value])
            )
        options.append((option.label, value))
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
        ("Matching", ("On age and gender within site" if chosen.match else "")),
        ("Further covariates", ", ".join(chosen.covariates)),
    ]
    shown = [each for each in narrowed if each[1]] + options
    return {
        "method": plan.method,
        "headline": target_of(chosen).metric,
        "design": DESIGNS[chosen.design],
        "settings": shown,
        "setting_terms": glossary.terms_in(value for _, value in shown),
    }


def _applies(option: Option, plan: Plan) -> bool:
    """False for a setting that is switched off, or that belongs to something which is."""
    value = plan.options[option.name]
    if option.name.startswith("early"):
        return plan.options["early"] != "none"
    if option.name in ("tuning", "balance") and plan.spec.joint:
        return False
    if option.name == PRETRAINED.name:
        return bool({STATES.key, SURPRISAL.key} & set(plan.options["representations"]))
    if option.name == MODEL.name:
        return EMBEDDING.key in plan.options["representations"]
    return value != option.default if option.name in NARROWING else value != "" or bool(option.parse_file)


def _curve_rows(curves: dict[str, Any]) -> list[list[float]]:
    roc, precision = curves["roc"], curves["precision_recall"]
    return [[roc["x"][place], roc["y"][place], precision["y"][place - 1]] for place in range(5, len(roc["x"]), 5)]


def _subgroups(summary: Summary, masked: bool) -> list[dict[str, Any]]:
    rows = []
    for facet, subgroups in summary.subgroups.items():
        for each in subgroups:
            if not masked or min(each.people) >= SMALLEST_SHOWN:
                name = _level_name(facet, each.name)
                rows.append(
                    {"title": f"{facet.capitalize()}: {name}", "people": [] if masked else each.people, **each.metrics}
                )
    return rows


def _level_name(fact: str, level: str) -> str:
    return NAMES.get(level, level) if fact == "language" else level or "unknown"


def _balance(entry: Balance, masked: bool) -> dict[str, Any]:
    shown: dict[str, Any] = {"name": entry["name"], "differs": entry["differs"], "difference": entry["difference"]}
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
        {
            "name": _level_name(entry["name"], level["name"]),
            "counts": [counts[level["name"], n] for n in range(len(level["counts"]))],
        }
        for level in entry["levels"]
        if not masked or sum(level["counts"]) >= SMALLEST_SHOWN  # a rare answer may itself point to a person
    ]
    return shown | {"levels": levels} | ({"difference": None} if None in counts.values() else {})


def _flow(summary: Summary, masked: bool) -> dict[str, Any]:
    counts = crosstab.with_totals({(reason,): n for reason, n in summary.exclusions.items()}, masked=masked)
    excluded = counts.get((crosstab.ALL,), 0)
    return {
        "considered": None if excluded is None else summary.participants + excluded,
        "exclusions": [(reason, counts[reason,]) for reason in summary.exclusions],
    }
