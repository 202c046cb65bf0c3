"""A method's form for a numeric target, and its evidence: the features that the regressors lean on."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from jobs.refusal import Refusal
from modeling.classifiers.regressors import FOREST, RIDGE
from modeling.evaluation.fitting import Model
from modeling.evaluation.method import Evidence, Findings, Method
from modeling.representations.table import Table
from studies.masking import SMALLEST_SHOWN

KEPT_A_FOLD, SHOWN = 100, 20


def for_numbers(method: Method) -> Method:
    if not method.for_numbers:
        raise Refusal(f"{method.title} learns from the contrast between classes, so it cannot predict a score.")
    defaults = {name: value for name, value in method.defaults.items() if name != "representations"}
    return replace(
        method,
        representations=method.for_numbers,
        classifiers=(RIDGE, FOREST),
        evidence=(
            Evidence("weights", _mean_weights, per_fold=_weights),
            *(e for e in method.evidence if e.for_numbers),
        ),
        defaults=defaults | {"classifiers": ("ridge",)},
        design="participants",
        numeric=True,
    )


def _weights(model: Model, _: Table) -> list[dict[str, float]]:
    found = []
    for tuned in model.parts.values():
        weights: dict[str, float] = {}
        for share, fitted in tuned.best.members:
            representation, own = fitted.candidate.representation, getattr(fitted.estimator, "coef_", None)
            if own is not None and representation.readable:
                X = fitted.features.transformer.transform(representation.rows(tuned.samples, model.plan.options))
                if sparse.issparse(X):  # words, which are shown only if enough people use them
                    own = own * (np.bincount(X.indices, minlength=len(own)) >= SMALLEST_SHOWN)
                for n in np.argsort(-np.abs(own))[:KEPT_A_FOLD]:
                    name = representation.describe(fitted.feature_names[n])
                    weights[name] = weights.get(name, 0) + float(share * own[n])
        if heaviest := max(map(abs, weights.values()), default=0):
            found.append({name: weight / heaviest for name, weight in weights.items() if weight})
    return found


def _mean_weights(findings: Findings) -> dict[str, Any] | None:
    models = [model for fold in findings.folds for model in fold]
    names = sorted({name for model in models for name in model})
    means = {name: sum(model.get(name, 0) for model in models) / len(models) for name in names}
    top = sorted(means.items(), key=lambda item: -abs(item[1]))[:SHOWN]
    return {"top": [{"name": name, "score": score, "size": abs(score)} for name, score in top]} if top else None
