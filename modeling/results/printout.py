"""A finished run as JSON and as text."""

from dataclasses import asdict
from typing import Any

from modeling.models import Run
from modeling.records.estimate import in_words
from modeling.records.summary import ClassificationSummary
from modeling.results import early_detection
from modeling.runs import lifecycle
from modeling.runs.config import target_of

METRICS = {
    "auc": ("AUC", "The chance that a random case scores above a random control. 0.5 is chance, and 1 is perfect."),
    "balanced_accuracy": ("Balanced accuracy", "The share predicted correctly, with each class counting the same."),
    "sensitivity": ("Sensitivity", "The share of cases who are recognised."),
    "specificity": ("Specificity", "The share of controls who are not taken for cases."),
    "f1": ("F1", "High only if most cases are found and most of those flagged are cases."),
    "r2": (
        "R²",
        "The share of the score's variance that is predicted. 0 is no better than the mean, and 1 is perfect.",
    ),
    "mae": ("Mean absolute error", "How far a prediction is off on average, in the score's own units."),
    "r": ("Correlation", "Between predicted and observed scores."),
}
FOR_REVIEWERS = (
    "participants",
    "confusion",
    "metrics",
    "shortcuts",
    "gain",
    "adjusted",
    "sentence",
    "warnings",
    "top",
    "early",
)


def as_json(run: Run, *, masked: bool = False) -> dict[str, Any]:
    summary = run.summary
    shown = summary.model_dump(exclude={"replay"}) | {
        "shortcuts": {key: each.flat() for key, each in summary.shortcuts.items()},
        "candidates": [each.flat() for each in summary.candidates],
        "subgroups": {facet: [each.flat() for each in rows] for facet, rows in summary.subgroups.items()},
    }
    if summary.adjusted:
        shown["adjusted"] = {"auc": None, target_of(run.config).metric_key: None} | summary.adjusted.flat()
    if replay := summary.replay:
        shown |= {"early": replay.rules[replay.rule]["metrics"], "replay": replay.model_dump()}
    about = {"run": run.pk, "recipe": asdict(run.config), "versions": run.versions, "checksum": run.checksum}
    checks = {check.key: check.summary for check in run.checks.exclude(summary=None)}
    about |= {"checks": checks, "runs_tried": lifecycle.tried(run)}
    return {key: value for key, value in shown.items() if not masked or key in FOR_REVIEWERS} | about


def as_text(run: Run) -> str:
    summary, target = run.summary, target_of(run.config)
    figures = {f"Adjusted {target.metric}": summary.leading} if summary.held_equal else {}
    figures |= {title: summary.metrics[name] for name, (title, _) in METRICS.items() if name in summary.metrics}
    figures |= {
        f"{s.title} ({target.metric})": s.metrics[target.metric_key] for s in summary.shortcuts.values() if s.varies
    }
    figures[f"Gain over covariates ({target.metric})"] = summary.gain
    lines = [
        f"{run.title} (run {run.pk}, {summary.participants:,} participants)",
        summary.sentence,
        "",
        *(_confusion(**summary.confusion) if isinstance(summary, ClassificationSummary) else ()),
        *(f"{title:<44}{in_words(value)}" for title, value in figures.items() if value["value"] is not None),
    ]
    for check in run.checks.exclude(summary=None):
        lines += [f"{title:<44}{value}" for title, value in _CHECK_LINES[check.key](check.summary)]
    return "\n".join([*lines, *early_detection.lines(summary), "", *summary.warnings]).rstrip()


def _confusion(labels: list[str], matrix: list[list[int]]) -> list[str]:
    width = max(10, *map(len, labels)) + 2
    rows: list[Any] = [("Predicted:", labels), *zip(labels, matrix, strict=True)]
    return [*(f"{label:<{width}}" + "".join(f"{cell:>{width}}" for cell in cells) for label, cells in rows), ""]


_CHECK_LINES: dict[str, Any] = {
    "permutation": lambda found: [("Permutation test", f"p = {found['p']:.3f}")],
    "learning": lambda found: [(f"Trained on {p['people']} people", in_words(p["score"])) for p in found["points"]],
    "optimism": lambda found: [("Published protocol (inflated AUC)", f"{found['auc']:.2f}")],
}
