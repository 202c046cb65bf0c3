"""From the folds' outputs to a run's summary."""

from collections.abc import Sequence

import numpy as np

from language.catalogue import NAMES
from modeling.evaluation import targets
from modeling.evaluation.balance import characteristics
from modeling.evaluation.designs import make_folds
from modeling.evaluation.engine import FoldOutputs, score_fold
from modeling.evaluation.method import Findings, Plan
from modeling.fitting.cohort import Cohort, Fold
from modeling.fitting.held_out import HeldOut
from modeling.records.summary import Panel, Summary


def evaluate(plan: Plan, cohort: Cohort) -> Summary:
    """A whole run in this process. Workers take the same steps, with some of the folds each."""
    folds = make_folds(plan, cohort)
    return summarise(plan, cohort, folds, [score_fold(plan, cohort, fold, n) for n, fold in enumerate(folds)])


def summarise(plan: Plan, cohort: Cohort, folds: Sequence[Fold], outputs: Sequence[FoldOutputs]) -> Summary:
    plan, held = plan.on(cohort), HeldOut.of(cohort, folds, [each.people for each in outputs])
    scored = [each for fold, each in zip(folds, outputs, strict=True) if fold.scored]
    target, cv_group = targets.of(plan.method), cohort.people.cv_group
    summary = target.summarise(plan, cohort, held, [choice["candidate"] for each in scored for choice in each.chosen])
    summary.participants, summary.samples = len(cohort.y), len(cohort.samples)
    summary.scored, summary.folds = len(held.scored), len(scored)
    summary.linked = int((np.bincount(cv_group)[cv_group] > 1).sum())
    summary.characteristics = characteristics(cohort.people, target.group_names(cohort))
    summary.evidence = _evidence(plan, cohort, scored, held)
    summary.top = next((panel["top"] for panel in summary.evidence.values() if panel.get("top")), [])
    if plan.multilingual:
        summary.warnings += [target.on_languages(plan, cohort), *_languages_held_out(cohort, folds)]
    summary.warnings += [warning for panel in summary.evidence.values() for warning in panel.get("warnings", ())]
    return summary


def _languages_held_out(cohort: Cohort, folds: Sequence[Fold]) -> list[str]:
    language = cohort.people.language
    return [
        f'Holding out "{fold.site}" also holds out {NAMES.get(code, code)}, '
        "so its score tests a new language as well as a new site."
        for fold in folds
        if fold.site
        for code in sorted(set(language[fold.held_out]) - set(language[fold.training]))
    ]


def _evidence(plan: Plan, cohort: Cohort, folds: list[FoldOutputs], held: HeldOut) -> dict[str, Panel]:
    panels = {}
    for panel in plan.method.evidence:
        people: dict[int, list[object]] = {}
        for fold in folds:
            for person, outputs in fold.people.items():
                if panel.key in outputs.evidence:
                    people.setdefault(person, []).append(outputs.evidence[panel.key])
        per_fold = [fold.evidence[panel.key] for fold in folds if panel.per_fold]
        if summary := panel.summarise(Findings(plan, cohort, per_fold, people, held)):
            panels[panel.key] = summary
    return panels
