"""What a model from elsewhere finds in a cohort. It holds aggregates only. Free of Django."""

from collections import Counter
from typing import Any

import numpy as np
from pydantic import BaseModel

from modeling.bundles.model_files.format import Card
from modeling.bundles.sites.format import SiteSummary
from modeling.evaluation import targets
from modeling.evaluation.likeness import adjusted_auc
from modeling.evaluation.method import Plan
from modeling.fitting.cohort import Cohort, Fold
from modeling.fitting.held_out import HeldOut
from modeling.records.estimate import UNKNOWN, in_words
from modeling.records.outputs import Outputs
from modeling.records.summary import Adjusted, Bin, Confusion, Metrics, Subgroup
from modeling.statistics import auc, curves
from modeling.statistics.regression import binned

NOTABLE_SHIFT = 0.1  # between the mean probability and the share of cases


class Result(BaseModel):
    participants: int = 0
    exclusions: dict[str, int] = {}
    unlike: dict[str, int] = {}  # how many people, for each way of being unlike the training cohort
    sentence: str = ""
    warnings: list[str] = []
    # Among those with an outcome:
    validated: int = 0
    metrics: Metrics = {}
    adjusted: Adjusted | None = None
    confusion: Confusion | None = None
    classes: list[dict[str, Any]] = []  # each one's name and size, and for the cases their curves
    bins: list[Bin] = []  # of a predicted score
    subgroups: list[Subgroup] = []
    summary: SiteSummary | None = None  # what may be sent to the lead site
    no_summary: str = ""  # or why nothing may


def of(plan: Plan, card: Card, cohort: Cohort, scores: dict[int, Outputs]) -> Result:
    result = Result(
        participants=len(scores),
        unlike=dict(Counter(way for each in scores.values() for way in each.unlike)),
        sentence=f"The model scored {len(scores):,} people. It was not tested, since their outcomes were not given.",
    )
    labelled = {person: each for person, each in scores.items() if each.label is not None}
    if not labelled:
        return result
    people = np.array(list(labelled), dtype=np.intp)
    held, target = HeldOut.of(cohort, [Fold(people[:0], people)], [labelled]), targets.of(plan.method)
    tested = target.validate(held, cohort.classes)
    if tested.metrics.get(target.metric_key, UNKNOWN)["value"] is None:
        result.sentence = f"The model scored {len(scores):,} people. Too few of each outcome are among them to test it."
        return result
    result.validated, result.metrics, result.confusion = tested.validated, tested.metrics, tested.confusion
    if cohort.target is None:
        _add_classes(result, cohort, held)
    else:
        result.bins = binned(np.array([each.predicted_score for each in labelled.values()]), cohort.target[people])
    result.sentence = _sentence(result, card, target.metric, target.metric_key)
    return result


def _add_classes(result: Result, cohort: Cohort, held: HeldOut) -> None:
    blocks, y = held.blocks(), cohort.y[held.scored]
    result.adjusted = adjusted_auc(cohort, held, ())
    result.classes = [{"name": name, "people": int((y == label).sum())} for label, name in enumerate(cohort.classes)]
    for label in auc.classes_ranked(len(cohort.classes)):
        result.classes[label] |= curves.ranking_curves(blocks, cohort.y == label, label, 1)
        result.classes[label]["calibration"] = curves.calibration(held.probabilities[:, label], y == label, 1)
        expected, observed = held.probabilities[:, label].mean(), (y == label).mean()
        if abs(expected - observed) > NOTABLE_SHIFT + 2 * np.sqrt(observed * (1 - observed) / len(y)):
            result.warnings.append(
                f'The model expected {expected:.0%} of these people to be in "{cohort.classes[label]}", and '
                f"{observed:.0%} are. Its probabilities need recalibrating here; the AUC is not affected."
            )
    for facet in ("gender", "site"):
        values = getattr(cohort.people, facet)
        names = np.unique(values[held.scored])
        for name in names:
            if len(names) > 1 and (ranked := held.auc(auc.within(blocks, values == name))):
                sizes = np.bincount(y[values[held.scored] == name], minlength=len(cohort.classes)).tolist()
                title = f"{facet.capitalize()}: {name or 'unknown'}"
                result.subgroups.append(Subgroup(name=title, people=sizes, metrics={"auc": ranked.interval()}))


def _sentence(result: Result, card: Card, metric: str, key: str) -> str:
    sentence = f"In {result.validated:,} people whom it had never seen, the model's {metric} was "
    plain, adjusted = in_words(result.metrics[key]), result.adjusted
    if not adjusted or not adjusted.by:
        sentence += f"{plain}."
    elif adjusted.metrics:
        alike = " and ".join(adjusted.by)
        sentence += f"{in_words(adjusted.metrics[key])}, among people alike in {alike}. Unadjusted, it was {plain}."
    else:
        sentence += f"{plain}, but these data cannot separate language from {' and '.join(adjusted.inseparable)}."
    if at_home := card.held_out.metrics.get(key):
        sentence += f" Where it was trained, its unadjusted held-out {metric} was {at_home.value:z.2f}."
    return sentence
