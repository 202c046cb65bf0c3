"""The questions that a careful reader asks of a result, each answered for one run."""

from dataclasses import dataclass
from enum import StrEnum

from modeling.evaluation.targets.sentences import FEW_PEOPLE, facts_in_words, is_unsettled, listing
from modeling.models import Run
from modeling.records.outputs import COVARIATES, MEAN, WITH_METHOD
from modeling.records.summary import Summary
from modeling.runs import holdouts, lifecycle
from modeling.runs.config import target_of

LEVEL = 0.05


class Verdict(StrEnum):
    GOOD = "good"
    CAUTION = "caution"
    OPEN = "open"  # not tested


@dataclass(frozen=True)
class Answer:
    question: str
    verdict: Verdict
    text: str


def answers(run: Run) -> list[Answer]:
    chance = 0 if run.config.target else 0.5
    asked = {
        "Is it better than chance?": _beats_chance(run, chance),
        "Are like people compared?": _alike(run.summary),
        "Does something simpler predict it?": _shortcuts(run, chance),
        "Are there enough people?": _enough(run.summary),
        "Was it picked from many tries?": _tries(run),
        "Does it hold at another site?": _elsewhere(run),
    }
    return [Answer(question, *answer) for question, answer in asked.items()]


def _beats_chance(run: Run, chance: float) -> tuple[Verdict, str]:
    leading = run.summary.leading
    if leading["value"] is None:
        return Verdict.CAUTION, "These data cannot tell."
    if leading["low"] <= chance:
        return Verdict.CAUTION, f"Not reliably. The 95% interval does not lie wholly above {chance}, which is chance."
    said = f"Yes. The whole 95% interval lies above {chance}, which is chance."
    check = run.checks.filter(key="permutation").first()
    if check is None or check.summary is None:
        return Verdict.GOOD, said
    if check.summary["p"] < LEVEL:
        return Verdict.GOOD, f"{said} The permutation test agrees (p = {check.summary['p']:.3f})."
    return Verdict.CAUTION, f"The interval says so, but the permutation test does not (p = {check.summary['p']:.3f})."


def _alike(summary: Summary) -> tuple[Verdict, str]:
    adjusted = summary.adjusted
    if adjusted and adjusted.inseparable:
        return Verdict.CAUTION, f"No. The outcome cannot be separated from {facts_in_words(adjusted.inseparable)}."
    if adjusted and adjusted.by:
        return Verdict.GOOD, f"Yes, in the adjusted figure, which holds {facts_in_words(adjusted.by)} equal."
    if differing := [entry["name"] for entry in summary.balance if entry["differs"] and entry["name"] != "language"]:
        return Verdict.CAUTION, f"The groups differ in {listing(differing)}, and the figure does not allow for that."
    if summary.balance:
        checked = facts_in_words([entry["name"] for entry in summary.balance if not entry["differs"]])
        return Verdict.GOOD, f"Yes. No clear difference was found in {checked or 'anything else that is recorded'}."
    if summary.classes:
        return Verdict.OPEN, "Age, gender and site are unknown or the same for everyone."
    if adjusted:
        return Verdict.GOOD, "Nothing that is recorded about them clearly goes with the score."
    return Verdict.OPEN, "This run held nothing equal. Repeat it to get the adjusted figure."


def _shortcuts(run: Run, chance: float) -> tuple[Verdict, str]:
    key, simple = target_of(run.config).metric_key, run.summary.shortcuts
    # Without further covariates, all of them together add nothing to the checks of each.
    passed_over = (WITH_METHOD, MEAN) if run.config.covariates else (WITH_METHOD, MEAN, COVARIATES)
    tested = [each for name, each in simple.items() if each.varies and name not in passed_over]
    if not tested:
        return Verdict.OPEN, "Nothing simpler varies in this cohort."
    if telling := [each for each in tested if (each.metrics[key]["low"] or 0) > chance]:
        named = [f"{each.title.lower()} ({each.metrics[key]['value']:.2f})" for each in telling]
        as_good = max(each.metrics[key]["value"] for each in telling) >= run.summary.metrics[key]["value"]
        return (
            Verdict.CAUTION,
            f"{'Yes, at least as well' if as_good else 'In part'}. Also better than chance: {listing(named)}.",
        )
    return (
        Verdict.GOOD,
        f"No. None of these is reliably better than chance: {'; '.join(e.title.lower() for e in tested)}.",
    )


def _enough(summary: Summary) -> tuple[Verdict, str]:
    if not summary.classes:
        if summary.scored < 2 * FEW_PEOPLE:
            return Verdict.CAUTION, f"Only {summary.scored} people were scored, so the intervals are wide."
        return Verdict.GOOD, f"{summary.scored:,} people were scored."
    smallest = min(summary.classes, key=lambda each: each["people"])
    if smallest["people"] < FEW_PEOPLE:
        return (
            Verdict.CAUTION,
            f"Only {smallest['people']} were scored in {smallest['name']}, so the intervals are wide.",
        )
    if is_unsettled(summary.leading):
        return Verdict.CAUTION, "No. The result is promising, but its interval is too wide to rule out chance."
    return Verdict.GOOD, f"Each group has at least {smallest['people']:,} people."


def _tries(run: Run) -> tuple[Verdict, str]:
    if history := holdouts.history(run):
        return Verdict.GOOD if history.clean else Verdict.CAUTION, " ".join(history.sentences())
    if (tried := lifecycle.tried(run)) > 1:
        return (
            Verdict.CAUTION,
            f"{tried} runs have been tried on this question, and the best of several looks better than it is. "
            "Say so when you report it.",
        )
    return Verdict.GOOD, "No. This is the only run on this question."


def _elsewhere(run: Run) -> tuple[Verdict, str]:
    sites = len({cell["site"] for cell in run.summary.characteristics})
    if run.config.design == "sites":
        verdict = _beats_chance(run, 0 if run.config.target else 0.5)[0]
        return verdict, "This run tests that: each site was scored by a model of the other sites."
    if sites == 1:
        return Verdict.OPEN, "This was not tested, since everyone is from one site."
    return Verdict.OPEN, 'This was not tested. To test it, run it again with the design "Unseen site".'
