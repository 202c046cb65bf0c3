"""A result in words."""

from collections.abc import Sequence
from typing import Any

from language.catalogue import NAMES
from modeling.evaluation.auc import Estimate
from modeling.evaluation.designs import Fold
from modeling.evaluation.plan import Cohort, Plan
from modeling.evaluation.shortcuts import COVARIATES, WITH_METHOD

FEW_PEOPLE = 20


def listing(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def spoken(value: Estimate) -> str:
    return f"{value['value']:z.2f}, 95% interval {value['low']:z.2f} to {value['high']:z.2f}"


def sentence(plan: Plan, summary: dict[str, Any]) -> str:
    names, matrix, auc = summary["confusion"]["labels"], summary["confusion"]["matrix"], summary["metrics"]["auc"]
    task = f"{names[1]} from {names[0]}" if len(names) == 2 else f"{listing(names)} apart"
    subject, differing = plan.method.subject, _differing(summary)
    differ = f"the groups differ in {listing(differing)}" if differing else ""
    if auc["low"] <= 0.5:
        opening = f"This analysis could not tell {task} reliably better than chance (AUC {spoken(auc)})"
        return f"{opening}, and {differ}." if differ else f"{opening}."
    right = sum(row[label] for label, row in enumerate(matrix))
    opening = f"This analysis told {task} better than chance (AUC {spoken(auc)})"
    opening += f", placing {right:,} of {sum(map(sum, matrix)):,} people correctly"
    if _gain_is_doubtful(summary):
        doubt = f"it is doubtful that {subject} adds anything to {listing(_covariates(summary))}"
        return f"{opening}, but {differ}, and {doubt}." if differ else f"{opening}, but {doubt}."
    return f"{opening}; {differ}, yet {subject} adds to what that explains." if differ else f"{opening}."


def warnings(plan: Plan, summary: dict[str, Any]) -> list[str]:
    found = [f"The groups differ in {name}, which may explain part of the result." for name in _differing(summary)]
    for key, shortcut in summary["shortcuts"].items():
        if key not in (COVARIATES, WITH_METHOD) and (shortcut["auc"]["low"] or 0) > 0.5:
            found.append(f"{shortcut['title']} tells the groups apart (AUC {spoken(shortcut['auc'])}).")
    if summary["metrics"]["auc"]["low"] > 0.5 and _gain_is_doubtful(summary):
        found.append(
            f"It is doubtful that {plan.method.subject} adds anything to {listing(_covariates(summary))} "
            f"(gain in AUC {spoken(summary['gain'])})."
        )
    smallest = min(summary["classes"], key=lambda each: each["people"])
    if smallest["people"] < FEW_PEOPLE:
        found.append(
            f"Only {smallest['people']} people were scored in {smallest['name']}, so every figure is uncertain."
        )
    return found


def on_languages(plan: Plan, cohort: Cohort, folds: Sequence[Fold]) -> list[str]:
    if not plan.multilingual:
        return []
    norm = "participants" if plan.method.numeric else f"people in {cohort.classes[0]}"
    how = "has its own model" if plan.separate == "language" else f"is standardised on its own training {norm}"
    found = [
        f"Each language {how}."
        if plan.method.numeric
        else f"Each language {how}, and people are compared only within it."
    ]
    language = cohort.people.language
    for fold in (fold for fold in folds if fold.site):
        for code in sorted(set(language[fold.held_out]) - set(language[fold.training])):
            found.append(
                f'Holding out "{fold.site}" also holds out {NAMES.get(code, code)}, '
                "so its score tests a new language as well as a new site."
            )
    return found


def _differing(summary: dict[str, Any]) -> list[str]:
    return [_called(entry) for entry in summary["balance"] if entry["differs"]]


def _covariates(summary: dict[str, Any]) -> list[str]:
    return [_called(entry) for entry in summary["balance"]]


def _called(entry: dict[str, Any]) -> str:
    return "the language spoken" if entry["name"] == "language" else entry["name"]


def _gain_is_doubtful(summary: dict[str, Any]) -> bool:
    return bool(summary["balance"]) and summary["gain"]["low"] is not None and summary["gain"]["low"] <= 0
