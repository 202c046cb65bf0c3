"""Evidence: F1 and precision for each gender and for everyone, as Huang et al. compare methods."""

from typing import Any

import numpy as np

from modeling.arrays import Integers, Names
from modeling.evaluation.method import Evidence, Findings
from modeling.statistics import auc
from modeling.statistics.rates import Rates, clustering, confusion
from studies.exports.masking import SMALLEST_SHOWN


def shown_genders(gender: Names, y: Integers) -> list[str]:
    """Those with enough people in every class for an aggregate."""
    return [
        name
        for name in sorted(set(gender) - {""})
        if np.bincount(y[gender == name], minlength=y.max() + 1).min() >= SMALLEST_SHOWN
    ]


def in_totals(gender: Names, y: Integers) -> np.ndarray:
    """Everyone, except a few of other genders, whose values would be the total less those of the genders shown."""
    others = ~np.isin(gender, shown_genders(gender, y))
    if others.all():
        return others
    return ~others | (np.bincount(y[others], minlength=y.max() + 1) >= SMALLEST_SHOWN)[y]


def _summarise(findings: Findings) -> dict[str, Any] | None:
    plan, cohort, held = findings.plan, findings.cohort, findings.held
    gender, y, cv_group = cohort.people.gender[held.scored], cohort.y[held.scored], cohort.people.cv_group[held.scored]
    if len(genders := shown_genders(gender, y)) < 2:
        return None
    parts = [*(cohort.people.gender == name for name in genders), np.ones(len(cohort.y), dtype=bool)]
    rows = []
    for candidate in plan.candidates:
        blocks, decided = held.of_candidate(candidate.key)
        cells = []
        for people in parts:
            here, ranked = people[held.scored], held.auc(auc.within(blocks, people))
            effect = (ranked.inflation(ranked.value) if ranked else 1) * clustering(
                (decided == y)[here], cv_group[here]
            )
            rates = Rates(confusion(y[here], decided[here], len(cohort.classes)), effect).overall()
            cells.append({"f1": rates["f1"], "precision": rates["precision"], "auc": auc.interval(ranked)})
        title = f"{candidate.representation.title}, {candidate.classifier.title.lower()}"
        rows.append({"key": candidate.key, "title": title, "cells": cells})
    # Less these rates, the overall confusion matrix would give away the few who are in no column of their own.
    revealing = not in_totals(gender, y).all()
    return {"genders": genders, "rows": rows, "separate": plan.separate == "gender", "revealing": revealing}


BY_GENDER = Evidence("by_gender", _summarise)
