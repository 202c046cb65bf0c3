from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from loquela.errors import UserError
from modeling.arrays import Floats, Names
from modeling.evaluation.likeness import held_equal
from modeling.evaluation.method import Plan
from modeling.evaluation.shortcuts import shortcut_titles
from modeling.evaluation.targets import sentences
from modeling.figures import numbers
from modeling.figures.base import Figure, thinned
from modeling.fitting.cohort import Cohort
from modeling.fitting.held_out import HeldOut
from modeling.fitting.spec import Candidate
from modeling.records.estimate import UNKNOWN, Estimate, in_words
from modeling.records.outputs import COVARIATES, HELD, HELD_WITH_METHOD, MEAN, WITH_METHOD
from modeling.records.summary import (
    Adjusted,
    CandidateResult,
    PredictedScore,
    PredictionSummary,
    RegressionSummary,
    Shortcut,
    Subgroup,
)
from modeling.statistics.regression import RegressionMetrics, binned

NOTHING_LEFT = 0.99  # of a score's variance


class Regression:
    metric, metric_key = "R²", "r2"
    output = "A predicted score."
    ranking = staticmethod(numbers.explained)

    def headline(self, held: HeldOut) -> Estimate:
        return held.regression().metrics().get("r2", UNKNOWN)

    def compare(self, first: HeldOut, second: HeldOut) -> Estimate | None:
        one, other = first.regression(), second.regression()
        return one.gain_over(other) if one.known and other.known else None

    def validate(self, held: HeldOut, classes: Sequence[str]) -> PredictionSummary:
        return PredictionSummary(validated=len(held.scored), metrics=held.regression().metrics())

    def per_person(self, held: HeldOut) -> dict[int, dict[str, Any]]:
        rows = zip(held.scored.tolist(), held.target[held.scored].tolist(), _predicted(held).tolist(), strict=True)
        return {n: {"observed": true, "predicted": said, "fit": -abs(said - true)} for n, true, said in rows}

    def group_names(self, cohort: Cohort) -> Names:
        return cohort.people.group

    def on_languages(self, plan: Plan, cohort: Cohort) -> str:
        if plan.separate == "language":
            return "Each language has its own model."
        return "Each language is standardised on its own training participants."

    def figures(self, summary: Any, classes: list[Any], per_person: Callable[[], list[Any]]) -> dict[str, Figure]:
        points = [(person["predicted"], person["observed"]) for person in thinned(per_person())]
        scatter = numbers.predicted_against_observed(summary.target["name"], summary.bins, points)
        scatter["layout"]["meta"] = {"personal": bool(points)}
        return {"scatter": scatter}

    def summarise(self, plan: Plan, cohort: Cohort, held: HeldOut, chosen: list[str]) -> RegressionSummary:
        target, name, method = cohort.outcomes, cohort.classes[0], held.regression()
        if not method.known:
            raise UserError(f"Too few held-out people differ in {name} to measure anything.")

        def shortcut(key: str) -> RegressionMetrics:
            return held.regression(lambda outputs: outputs.shortcuts[key], checks=True)

        titles = {MEAN: "The training mean"} | shortcut_titles(plan, cohort.samples)
        fits = {key: shortcut(key) for key in titles}
        summary = RegressionSummary(
            metrics=method.metrics(),
            adjusted=_adjusted(plan, cohort, held),
            target=PredictedScore(name=name, mean=float(target.mean()), sd=float(target.std(ddof=1))),
            bins=binned(_predicted(held), target[held.scored]),
            shortcuts={key: Shortcut(title=titles[key], metrics=fit.metrics()) for key, fit in fits.items()},
            gain=fits[WITH_METHOD].gain_over(fits[COVARIATES], floor=0),
            candidates=[_candidate(each, held) for each in plan.candidates if plan.spec.has_rivals],
            subgroups=_subgroups(cohort, held),
        )
        summary.sentence = sentences.on_a_score(plan, summary)
        for key, each in summary.shortcuts.items():
            if key not in (COVARIATES, WITH_METHOD) and each.metrics["r2"]["low"] > 0:
                summary.warnings.append(f"{each.title} predicts {name} (R² {in_words(each.metrics['r2'])}).")
        if "group" in summary.held_equal:
            summary.warnings.append(f"The groups differ in {name}, so the plain R² also counts telling them apart.")
        return summary


def _predicted(held: HeldOut) -> Floats:
    return held.mean(lambda outputs: [outputs.predicted_score])[:, 0]


def _adjusted(plan: Plan, cohort: Cohort, held: HeldOut) -> Adjusted:
    by, people = list(held_equal(cohort, plan.covariates)), len(held.scored)
    if not by:
        return Adjusted(metrics={"r2": held.regression().metrics()["r2"]}, by=[], people=people, compared=1)
    alone = held.regression(lambda outputs: outputs.shortcuts[HELD], checks=True)
    if alone.metrics()["r2"]["value"] > NOTHING_LEFT:
        return Adjusted(metrics={}, by=by, people=0, compared=0, inseparable=by)
    together = held.regression(lambda outputs: outputs.shortcuts[HELD_WITH_METHOD], checks=True)
    return Adjusted(metrics={"r2": together.share_of_rest(alone)}, by=by, people=people, compared=1)


def _candidate(candidate: Candidate, held: HeldOut) -> CandidateResult:
    metrics = held.regression(lambda outputs: outputs.candidate_margins[candidate.key]).metrics()
    return CandidateResult(
        representation=candidate.representation.title, classifier=candidate.classifier.title, metrics=metrics
    )


def _subgroups(cohort: Cohort, held: HeldOut) -> dict[str, list[Subgroup]]:
    facets = {}
    for facet in ("group", "gender", "site", "language"):
        values = getattr(cohort.people, facet)
        if len(names := np.unique(values[held.scored])) > 1:
            facets[facet] = [
                Subgroup(name=name, people=[int((values[held.scored] == name).sum())], metrics=fit.metrics())
                for name in names
                if (fit := held.regression(only=values == name)).known
            ]
    return facets
