"""Everything that a result shows, as plain aggregates."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from jobs.refusal import Refusal
from modeling.evaluation import auc, curves, verdict
from modeling.evaluation.balance import balance, characteristics
from modeling.evaluation.designs import Fold
from modeling.evaluation.early_summary import summarise_early
from modeling.evaluation.engine import Outcome
from modeling.evaluation.held_out import HeldOut
from modeling.evaluation.method import Findings
from modeling.evaluation.numeric_summary import summarise_numbers
from modeling.evaluation.plan import Cohort, Plan
from modeling.evaluation.rates import Rates, clustering, confusion
from modeling.evaluation.shortcuts import COVARIATES, WITH_METHOD, shortcut_titles
from modeling.representations.columns import objects


def summarise(plan: Plan, cohort: Cohort, folds: Sequence[Fold], outcomes: Sequence[Outcome]) -> dict[str, Any]:
    plan, held = plan.on(cohort), HeldOut.of(cohort, folds, [outcome.people for outcome in outcomes])
    scored = [outcome for fold, outcome in zip(folds, outcomes, strict=True) if fold.scored]
    summary: dict[str, Any] = {
        "participants": len(cohort.y),
        "scored": len(held.scored),
        "samples": len(cohort.samples),
        "linked": int((np.bincount(cohort.people.unit)[cohort.people.unit] > 1).sum()),
        "folds": len(scored),
        "characteristics": characteristics(
            cohort.people, cohort.people.group if plan.method.numeric else objects(cohort.classes)[cohort.y]
        ),
        "evidence": _evidence(plan, cohort, scored, held),
    }
    summary |= summarise_numbers(plan, cohort, held) if plan.method.numeric else _classes(plan, cohort, held, scored)
    panels = summary["evidence"].values()
    summary["top"] = next((panel["top"] for panel in panels if panel.get("top")), [])
    summary["warnings"] += verdict.on_languages(plan, cohort, folds)
    summary["warnings"] += [warning for panel in panels for warning in panel.get("warnings", ())]
    return summary


def _classes(plan: Plan, cohort: Cohort, held: HeldOut, scored: list[Outcome]) -> dict[str, Any]:
    found = {
        **_performance(cohort, held),
        **_shortcuts(plan, cohort, held),
        "candidates": _candidates(plan, cohort, held, scored),
        "subgroups": _subgroups(cohort, held),
        "balance": balance(cohort.people, cohort.y, list(plan.covariates)),
    }
    found |= summarise_early(plan, held, found["design_effect"])
    return found | {"sentence": verdict.sentence(plan, found), "warnings": verdict.warnings(plan, found)}


def _performance(cohort: Cohort, held: HeldOut) -> dict[str, Any]:
    blocks, y, unit = held.blocks("margins"), cohort.y[held.scored], cohort.people.unit
    overall = held.auc(blocks)
    if overall is None:
        raise Refusal("No fold holds people of two classes, so nobody can be compared. Use fewer folds.")
    decided = held.decisions("decision")
    matrix = confusion(y, decided, len(cohort.classes))
    inflation = overall.inflation(overall.value)
    design_effect = inflation * clustering(decided == y, unit[held.scored])
    rates = Rates(matrix, design_effect)
    classes = [
        {"name": name, "people": int(matrix[label].sum()), "auc": auc.interval(held.auc(blocks, [label]))}
        | rates.of_class(label)
        for label, name in enumerate(cohort.classes)
    ]
    for label in auc.classes_ranked(len(classes)):
        classes[label] |= curves.ranking_curves(blocks, cohort.y == label, label, design_effect)
        classes[label]["calibration"] = curves.calibration(held.probabilities[:, label], y == label, design_effect)
    return {
        "confusion": {"labels": list(cohort.classes), "matrix": matrix.tolist()},
        "metrics": {"auc": overall.interval(), **rates.overall()},
        "design_effect": design_effect,
        "classes": classes,
    }


def _shortcuts(plan: Plan, cohort: Cohort, held: HeldOut) -> dict[str, Any]:
    titles = shortcut_titles(plan, cohort.samples)
    found = {key: held.auc(held.blocks("shortcuts", key, checks=True)) for key in titles}
    shortcuts = {
        key: {"title": title, "auc": auc.interval(each := found[key]), "varies": not (each and each.all_tied)}
        for key, title in titles.items()
    }
    alone, together = found[COVARIATES], found[WITH_METHOD]
    if alone is None or together is None:
        return {"shortcuts": shortcuts, "gain": auc.UNKNOWN}
    # Covariates that score below chance are noise, and beating them is no gain.
    return {
        "shortcuts": shortcuts,
        "gain": auc.difference(together, alone if alone.value >= 0.5 else alone.at_chance()),
    }


def _candidates(plan: Plan, cohort: Cohort, held: HeldOut, outcomes: list[Outcome]) -> list[dict[str, Any]]:
    choices = [choice for outcome in outcomes for choice in outcome.chosen]
    chosen = Counter(choice["candidate"] for choice in choices)
    entries = []
    for candidate in plan.candidates if len(plan.candidates) > 1 else ():
        decided = held.decisions("candidate_decisions", candidate.key)
        ranked = held.auc(held.blocks("candidate_margins", candidate.key))
        matrix = confusion(cohort.y[held.scored], decided, len(cohort.classes))
        entries.append(
            {
                "key": candidate.key,
                "representation": candidate.representation.title,
                "classifier": candidate.classifier.title,
                "chosen": chosen[candidate.key] / len(choices),
                "auc": auc.interval(ranked),
                **Rates(matrix, ranked.inflation(ranked.value) if ranked else 1).overall(),
            }
        )
    return entries


def _subgroups(cohort: Cohort, held: HeldOut) -> dict[str, list[dict[str, Any]]]:
    def entry(name: str, blocks: list[auc.Block]) -> dict[str, Any]:
        people = np.unique(np.concatenate([who for who, _ in blocks]))
        sizes = np.bincount(cohort.y[people], minlength=len(cohort.classes))
        return {"name": name, "people": sizes.tolist(), "auc": auc.interval(held.auc(blocks))}

    blocks, found = held.blocks("margins"), {}
    for facet in ("gender", "site", "language"):
        values = getattr(cohort.people, facet)
        if len(names := np.unique(values[held.scored])) > 1:
            found[facet] = [entry(name, auc.within(blocks, values == name)) for name in names]
    told = {story: held.blocks("stories", story) for story in np.unique(cohort.samples.story)}
    if stories := [entry(story, blocks) for story, blocks in told.items() if blocks]:
        found["story"] = stories
    return found


def _evidence(plan: Plan, cohort: Cohort, outcomes: list[Outcome], held: HeldOut) -> dict[str, Any]:
    panels = {}
    for panel in plan.method.evidence:
        people: dict[int, list[Any]] = {}
        for outcome in outcomes if panel.per_person else ():
            for person, notes in outcome.people.items():
                if panel.key in notes.get("evidence", ()):
                    people.setdefault(person, []).append(notes["evidence"][panel.key])
        folds = [outcome.evidence[panel.key] for outcome in outcomes if panel.per_fold]
        if summary := panel.summarise(Findings(plan, cohort, folds, people, held)):
            panels[panel.key] = summary
    return panels
