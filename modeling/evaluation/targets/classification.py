from collections.abc import Sequence
from typing import Any

import numpy as np

from loquela.errors import UserError
from modeling.arrays import Names, objects
from modeling.early.summary import summarise_early
from modeling.evaluation.balance import balance
from modeling.evaluation.likeness import adjusted_auc
from modeling.evaluation.method import Plan
from modeling.evaluation.shortcuts import shortcut_titles
from modeling.evaluation.targets import sentences
from modeling.figures import performance
from modeling.figures.base import Figure
from modeling.fitting.cohort import Cohort
from modeling.fitting.held_out import HeldOut
from modeling.records.estimate import UNKNOWN, Estimate
from modeling.records.outputs import COVARIATES, WITH_METHOD
from modeling.records.summary import (
    CandidateResult,
    ClassificationSummary,
    Confusion,
    PredictionSummary,
    Shortcut,
    Subgroup,
)
from modeling.statistics import auc, curves
from modeling.statistics.rates import Rates, confusion, held_out_rates


class Classification:
    metric, metric_key = "AUC", "auc"
    output = "A probability for each class, and a decision."
    ranking = staticmethod(performance.aucs)

    def headline(self, held: HeldOut) -> Estimate:
        return auc.interval(held.auc())

    def compare(self, first: HeldOut, second: HeldOut) -> Estimate | None:
        """The first's headline less the second's, on the same people."""
        one, other = first.auc(), second.auc()
        return auc.difference(one, other) if one and other else None

    def validate(self, held: HeldOut, classes: Sequence[str]) -> PredictionSummary:
        y = held.y[held.scored]
        if len(set(y)) < len(classes):
            return PredictionSummary()
        matrix = confusion(y, held.decisions(), len(classes))
        metrics = {"auc": self.headline(held), **Rates(matrix, 1).overall()}
        return PredictionSummary(
            validated=len(y), metrics=metrics, confusion=Confusion(labels=list(classes), matrix=matrix.tolist())
        )

    def per_person(self, held: HeldOut) -> dict[int, dict[str, Any]]:
        """`fit` is higher the better the model did for that person."""
        rows = zip(held.scored.tolist(), held.decisions().tolist(), held.probabilities.tolist(), strict=True)
        return {n: {"true": int(held.y[n]), "placed": placed, "fit": chances[held.y[n]]} for n, placed, chances in rows}

    def group_names(self, cohort: Cohort) -> Names:
        return objects(cohort.classes)[cohort.y]

    def on_languages(self, plan: Plan, cohort: Cohort) -> str:
        if plan.separate == "language":
            return "Each language has its own model, and people are compared only within it."
        return (
            f"Each language is standardised on its own training people in {cohort.classes[0]}, "
            "and people are compared only within it."
        )

    def figures(self, summary: Any, classes: list[Any], per_person: object) -> dict[str, Figure]:
        figures = {
            "confusion": performance.confusion(**summary.confusion),
            "roc": performance.roc(classes),
            "precision": performance.precision_recall(classes),
            "calibration": performance.calibration(classes),
        }
        if summary.candidates:
            figures["candidates"] = performance.candidates(summary.candidates, summary.metrics["auc"])
        return figures

    def summarise(self, plan: Plan, cohort: Cohort, held: HeldOut, chosen: list[str]) -> ClassificationSummary:
        """`chosen` lists the candidate that each fold's model chose."""
        blocks, y = held.blocks(), cohort.y[held.scored]
        overall = held.auc(blocks)
        if overall is None:
            raise UserError("No fold holds people of two classes, so nobody can be compared. Use fewer folds.")
        decided = held.decisions()
        matrix = confusion(y, decided, len(cohort.classes))
        rates = held_out_rates(y, decided, held.cv_group[held.scored], overall, len(cohort.classes))
        design_effect = rates.design_effect
        classes: list[Any] = [
            {"name": name, "people": int(matrix[label].sum()), "auc": auc.interval(held.auc(blocks, [label]))}
            | rates.of_class(label)
            for label, name in enumerate(cohort.classes)
        ]
        for label in auc.classes_ranked(len(classes)):
            classes[label] |= curves.ranking_curves(blocks, cohort.y == label, label, design_effect)
            classes[label]["calibration"] = curves.calibration(held.probabilities[:, label], y == label, design_effect)
        shortcuts, gain = _shortcuts(plan, cohort, held)
        summary = ClassificationSummary(
            confusion=Confusion(labels=list(cohort.classes), matrix=matrix.tolist()),
            metrics={"auc": overall.interval(), **rates.overall()},
            adjusted=adjusted_auc(cohort, held, plan.covariates),
            design_effect=design_effect,
            classes=classes,
            shortcuts=shortcuts,
            gain=gain,
            candidates=_candidates(plan, cohort, held, chosen) if plan.spec.has_rivals else [],
            subgroups=_subgroups(cohort, held),
            balance=balance(cohort.people, cohort.y, plan.covariates),
            replay=summarise_early(plan.options, held, design_effect),
        )
        summary.sentence, summary.warnings = sentences.sentence(plan, summary), sentences.warnings(plan, summary)
        return summary


def _shortcuts(plan: Plan, cohort: Cohort, held: HeldOut) -> tuple[dict[str, Shortcut], Estimate]:
    def auc_of(key: str) -> auc.Auc | None:
        return held.auc(held.blocks(lambda outputs: outputs.shortcuts[key], checks=True))

    shortcuts = {}
    for key, title in shortcut_titles(plan, cohort.samples).items():
        ranked = auc_of(key)
        shortcuts[key] = Shortcut(
            title=title, metrics={"auc": auc.interval(ranked)}, varies=not (ranked and ranked.all_tied)
        )
    alone, together = auc_of(COVARIATES), auc_of(WITH_METHOD)
    if alone is None or together is None:
        return shortcuts, UNKNOWN
    # Covariates that score below chance are noise, and beating them is no gain.
    return shortcuts, auc.difference(together, alone if alone.value >= 0.5 else alone.at_chance())


def _candidates(plan: Plan, cohort: Cohort, held: HeldOut, chosen: list[str]) -> list[CandidateResult]:
    results = []
    for candidate in plan.candidates:
        blocks, decided = held.of_candidate(candidate.key)
        ranked, matrix = held.auc(blocks), confusion(cohort.y[held.scored], decided, len(cohort.classes))
        rates = Rates(matrix, ranked.inflation(ranked.value) if ranked else 1).overall()
        results.append(
            CandidateResult(
                key=candidate.key,
                representation=candidate.representation.title,
                classifier=candidate.classifier.title,
                chosen=chosen.count(candidate.key) / len(chosen),
                metrics={"auc": auc.interval(ranked), **rates},
            )
        )
    return results


def _subgroups(cohort: Cohort, held: HeldOut) -> dict[str, list[Subgroup]]:
    def subgroup(name: str, blocks: list[auc.Block]) -> Subgroup:
        people = np.unique(np.concatenate([who for who, _ in blocks]))
        sizes = np.bincount(cohort.y[people], minlength=len(cohort.classes))
        return Subgroup(name=name, people=sizes.tolist(), metrics={"auc": auc.interval(held.auc(blocks))})

    def told(story: str) -> list[auc.Block]:
        return held.blocks(lambda outputs: outputs.stories.get(story))

    blocks, facets = held.blocks(), {}
    for facet in ("gender", "site", "language"):
        values = getattr(cohort.people, facet)
        if len(names := np.unique(values[held.scored])) > 1:
            facets[facet] = [subgroup(name, auc.within(blocks, values == name)) for name in names]
    if stories := [subgroup(story, own) for story in np.unique(cohort.samples.story) if (own := told(story))]:
        facets["story"] = stories
    return facets
