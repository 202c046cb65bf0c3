"""The result of a classification, in words."""

from collections.abc import Sequence

from modeling.evaluation.method import Plan
from modeling.records.estimate import in_words
from modeling.records.outputs import COVARIATES, WITH_METHOD
from modeling.records.summary import Balance, ClassificationSummary

FEW_PEOPLE = 20


def listing(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def sentence(plan: Plan, summary: ClassificationSummary) -> str:
    names, matrix, auc = summary.confusion["labels"], summary.confusion["matrix"], summary.metrics["auc"]
    task = f"{names[1]} from {names[0]}" if len(names) == 2 else f"{listing(names)} apart"
    subject, differing = plan.method.subject, _differing(summary)
    differ = f"the groups differ in {listing(differing)}" if differing else ""
    if auc["low"] <= 0.5:
        opening = f"This analysis could not tell {task} reliably better than chance (AUC {in_words(auc)})"
        return f"{opening}, and {differ}." if differ else f"{opening}."
    right = sum(row[label] for label, row in enumerate(matrix))
    opening = f"This analysis told {task} better than chance (AUC {in_words(auc)})"
    opening += f", placing {right:,} of {sum(map(sum, matrix)):,} people correctly"
    if _gain_is_doubtful(summary):
        doubt = f"it is doubtful that {subject} adds anything to {listing(_covariates(summary))}"
        return f"{opening}, but {differ}, and {doubt}." if differ else f"{opening}, but {doubt}."
    return f"{opening}; {differ}, yet {subject} adds to what that explains." if differ else f"{opening}."


def warnings(plan: Plan, summary: ClassificationSummary) -> list[str]:
    cautions = [f"The groups differ in {name}, which may explain part of the result." for name in _differing(summary)]
    for key, shortcut in summary.shortcuts.items():
        if key not in (COVARIATES, WITH_METHOD) and (shortcut.metrics["auc"]["low"] or 0) > 0.5:
            cautions.append(f"{shortcut.title} tells the groups apart (AUC {in_words(shortcut.metrics['auc'])}).")
    if summary.metrics["auc"]["low"] > 0.5 and _gain_is_doubtful(summary):
        cautions.append(
            f"It is doubtful that {plan.method.subject} adds anything to {listing(_covariates(summary))} "
            f"(gain in AUC {in_words(summary.gain)})."
        )
    smallest = min(summary.classes, key=lambda each: each["people"])
    if smallest["people"] < FEW_PEOPLE:
        cautions.append(
            f"Only {smallest['people']} people were scored in {smallest['name']}, so every figure is uncertain."
        )
    return cautions


def _differing(summary: ClassificationSummary) -> list[str]:
    return [_called(entry) for entry in summary.balance if entry["differs"]]


def _covariates(summary: ClassificationSummary) -> list[str]:
    return [_called(entry) for entry in summary.balance]


def _called(entry: Balance) -> str:
    return "the language spoken" if entry["name"] == "language" else entry["name"]


def _gain_is_doubtful(summary: ClassificationSummary) -> bool:
    return bool(summary.balance) and summary.gain["low"] is not None and summary.gain["low"] <= 0
