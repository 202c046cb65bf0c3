"""A run's result, in words."""

from collections.abc import Sequence

from modeling.evaluation.method import Plan
from modeling.records.estimate import Estimate, in_words
from modeling.records.outputs import COVARIATES, EARLIER, WITH_METHOD
from modeling.records.summary import ClassificationSummary, RegressionSummary

FEW_PEOPLE = 20
PROMISING = 0.65  # an AUC that would be worth settling with more people
CALLED = {"language": "the language spoken", EARLIER: "the earlier score"}


def listing(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def facts_in_words(names: Sequence[str]) -> str:
    return listing([CALLED.get(name, name) for name in names])


def sentence(plan: Plan, summary: ClassificationSummary) -> str:
    names, matrix, adjusted = summary.confusion["labels"], summary.confusion["matrix"], summary.adjusted
    assert adjusted
    task = f"{names[1]} from {names[0]}" if len(names) == 2 else f"{listing(names)} apart"
    plain, leading, scored = summary.metrics["auc"], summary.leading, sum(map(sum, matrix))
    if adjusted.inseparable:
        facts = facts_in_words(adjusted.inseparable)
        return (
            f"These data cannot separate {plan.method.subject} from {facts}, because too few people in different "
            f"groups are alike in that. The plain AUC of {plain['value']:.2f} may measure nothing else."
        )
    reliable = leading["low"] > 0.5
    verdict = f"told {task} better than chance" if reliable else f"could not tell {task} reliably better than chance"
    if adjusted.by:
        said = (
            f"With {facts_in_words(adjusted.by)} held equal, this analysis {verdict} "
            f"(adjusted AUC {in_words(leading)}; plain AUC {plain['value']:.2f}), "
            f"comparing {adjusted.people:,} of {scored:,} people."
        )
    elif reliable:
        right = sum(row[label] for label, row in enumerate(matrix))
        said = f"This analysis {verdict} (AUC {in_words(plain)}), predicting {right:,} of {scored:,} people correctly."
    else:
        said = f"This analysis {verdict} (AUC {in_words(plain)})."
    if is_unsettled(leading):
        said += f" There are too few people to settle it; about {_people_needed(leading, scored):,} would be needed."
    return said


def is_unsettled(auc: Estimate) -> bool:
    return auc["value"] is not None and auc["value"] >= PROMISING and auc["low"] <= 0.5


def on_a_score(plan: Plan, summary: RegressionSummary) -> str:
    name, plain, leading, adjusted = summary.target["name"], summary.metrics["r2"], summary.leading, summary.adjusted
    assert adjusted
    facts = facts_in_words(adjusted.by)
    if adjusted.inseparable:
        return (
            f"These data cannot separate {plan.method.subject} from {facts}, because {name} hardly varies among "
            f"people who are alike in that. The plain R² of {plain['value']:z.2f} may measure nothing else."
        )
    if adjusted.by:
        verdict = f"predicted {name}" if leading["low"] > 0 else f"did not predict {name} reliably"
        return (
            f"This analysis {verdict} beyond what follows from {facts} "
            f"(adjusted R² {in_words(leading)}; plain R² {plain['value']:z.2f})."
        )
    if plain["low"] <= 0:
        return f"This analysis did not predict {name} reliably better than its mean (R² {in_words(plain)})."
    return (
        f"This analysis predicted {name} better than its mean (R² {in_words(plain)}), "
        f"missing by {summary.metrics['mae']['value']:.3g} on average."
    )


def warnings(plan: Plan, summary: ClassificationSummary) -> list[str]:
    cautions = []
    if summary.held_equal:
        cautions.append(
            f"The groups differ in {facts_in_words(summary.held_equal)}. The plain AUC, the confusion matrix and "
            f"the curves count that difference along with {plan.method.subject}."
        )
    if any(entry["differs"] and entry["name"] == "language" for entry in summary.balance):
        cautions.append("The groups differ in the language spoken. The AUC compares people only within a language.")
    for key, shortcut in summary.shortcuts.items():
        if key not in (COVARIATES, WITH_METHOD) and (shortcut.metrics["auc"]["low"] or 0) > 0.5:
            cautions.append(f"{shortcut.title} tells the groups apart (AUC {in_words(shortcut.metrics['auc'])}).")
    smallest = min(summary.classes, key=lambda each: each["people"])
    if smallest["people"] < FEW_PEOPLE:
        cautions.append(
            f"Only {smallest['people']} people were scored in {smallest['name']}, so every figure is uncertain."
        )
    return cautions


def _people_needed(auc: Estimate, people: int) -> int:
    """For about 80% power, were the estimate true: twice as many as would just bring its interval above chance."""
    needed = 2 * people * ((auc["value"] - auc["low"]) / (auc["value"] - 0.5)) ** 2
    return int(round(needed, -1))
