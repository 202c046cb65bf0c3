"""A finished run as JSON and as text."""

from typing import Any

from modeling import runs
from modeling.evaluation.verdict import spoken
from modeling.models import Run

METRICS = {
    "auc": ("AUC", "The chance that a random case scores above a random control. 0.5 is chance, and 1 is perfect."),
    "balanced_accuracy": ("Balanced accuracy", "The share placed correctly, with each class counting the same."),
    "sensitivity": ("Sensitivity", "The share of cases who are recognised."),
    "specificity": ("Specificity", "The share of controls who are not taken for cases."),
    "f1": ("F1", "High only if most cases are found and most of those flagged are cases."),
}


def as_json(run: Run) -> dict[str, Any]:
    checks = {check.key: check.summary for check in run.checks.exclude(summary=None)}
    about = {"run": run.pk, "recipe": run.recipe, "versions": run.versions, "checksum": run.checksum}
    return run.summary | about | {"checks": checks, "runs_tried": runs.tried(run)}


def as_text(run: Run) -> str:
    summary = run.summary
    labels, matrix = summary["confusion"]["labels"], summary["confusion"]["matrix"]
    width = max(8, *map(len, labels)) + 2
    figures = {title: summary["metrics"][key] for key, (title, _) in METRICS.items()}
    figures |= {f"{each['title']} (AUC)": each["auc"] for each in summary["shortcuts"].values() if each["varies"]}
    figures["Gain over covariates (AUC)"] = summary["gain"]
    lines = [
        f"{run.title} (run {run.pk}, {summary['participants']:,} participants)",
        summary["sentence"],
        "",
        f"{'Placed in:':<{width + 2}}" + "".join(f"{label:>{width}}" for label in labels),
        *(
            f"  {label:<{width}}" + "".join(f"{n:>{width}}" for n in row)
            for label, row in zip(labels, matrix, strict=True)
        ),
        "",
        *(f"{title:<40}{spoken(value)}" for title, value in figures.items() if value["value"] is not None),
    ]
    for check in run.checks.exclude(summary=None):
        lines += _CHECK_LINES[check.key](check.summary)
    return "\n".join([*lines, "", *summary["warnings"]]).rstrip()


_CHECK_LINES: dict[str, Any] = {
    "permutation": lambda found: [f"{'Permutation test':<40}p = {found['p']:.3f}"],
    "learning": lambda found: [
        f"{'Trained on ' + str(p['people']) + ' people (AUC)':<40}{spoken(p['auc'])}" for p in found["points"]
    ],
    "optimism": lambda found: [f"{'Published protocol (inflated AUC)':<40}{found['auc']:.2f}"],
}
