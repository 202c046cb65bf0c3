"""Evidence: the terms that linear models lean on."""

from collections import defaultdict
from itertools import count
from typing import Any

import numpy as np

from features.extractor import Extractor
from modeling.evaluation.method import Evidence, Findings
from modeling.fitting.explaining import linear_weights
from modeling.fitting.model import Model
from modeling.representations.counts import users
from modeling.representations.table import Table
from modeling.statistics.auc import classes_ranked
from studies.exports.masking import SMALLEST_SHOWN

KEPT_A_FOLD, SHOWN = 100, 15


def weighted_terms(counts: Extractor) -> Evidence:
    """`counts` says who uses each term."""
    return Evidence(
        "terms", lambda findings: _summarise(findings, counts), _heaviest, figures=_numbered, needs=(counts,)
    )


def _numbered(summary: dict[str, Any], _: object) -> dict[str, Any]:
    """Each term with its place in the summary, by which its passages are asked for."""
    numbers = count()
    return {"terms": [[term | {"number": next(numbers)} for term in terms] for terms in summary["classes"]]}


def _heaviest(model: Model, _: Table) -> list[list[dict[str, float]]]:
    """For each chosen model that is linear, and each class, the terms with the largest weights for it."""
    heaviest = []
    for search in model.parts.values():
        weights, names = linear_weights(search.best.estimator), search.best.feature_names
        if weights is None:
            continue
        weights = np.vstack((-weights, weights)) if len(weights) == 1 else weights - weights.mean(axis=0)
        weights = weights / max(np.abs(weights).max(), 1e-12)
        heaviest.append(
            [{names[i]: float(row[i]) for i in np.argsort(-row)[:KEPT_A_FOLD] if row[i] > 0} for row in weights]
        )
    return heaviest


def _summarise(findings: Findings, extractor: Extractor) -> dict[str, Any] | None:
    models = [model for fold in findings.folds for model in fold]
    samples, y = findings.cohort.samples, findings.cohort.y
    counts = samples[extractor]
    parts = [np.flatnonzero(y[samples.person] == label) for label in range(len(findings.cohort.classes))]
    used = np.array([users(counts.take(rows), samples.person[rows]) for rows in parts])
    common = {
        name: used[:, column] for column, name in enumerate(counts.names) if used[:, column].sum() >= SMALLEST_SHOWN
    }
    classes = []
    for label in range(len(parts)):
        weights = defaultdict(list)
        for model in models:
            for name in model[label].keys() & common.keys():
                weights[name].append(model[label][name])
        terms = [
            {"name": name, "score": sum(each) / len(models), "folds": len(each) / len(models)}
            | {"users": (common[name] / np.bincount(y)).tolist()}
            for name, each in weights.items()
        ]
        classes.append(sorted(terms, key=lambda term: (-term["score"], term["name"]))[:SHOWN])
    ranked = classes_ranked(len(classes))
    top = [
        {"name": term["name"], "score": term["score"] * (1 if label in ranked else -1)}
        for label, terms in enumerate(classes)
        for term in terms
    ]
    return {"classes": classes, "top": sorted(top, key=lambda term: -abs(term["score"]))} if top else None
