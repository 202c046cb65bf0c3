"""Evidence, where a score is predicted: the features that the regressors lean on."""

from typing import Any

import numpy as np
from scipy import sparse

from modeling.evaluation.method import Evidence, Findings
from modeling.fitting.model import Model
from modeling.representations.table import Table
from studies.exports.masking import SMALLEST_SHOWN

KEPT_A_FOLD, SHOWN = 100, 20


def _weights(model: Model, _: Table) -> list[dict[str, float]]:
    by_class = []
    for search in model.parts.values():
        weights: dict[str, float] = {}
        for share, fitted in search.best.members:
            representation, own = fitted.candidate.representation, getattr(fitted.estimator, "coef_", None)
            if own is not None and representation.readable:
                own = np.ravel(own)
                X = fitted.features.transformer.transform(representation.rows(search.samples, model.spec.options))
                if sparse.issparse(X):  # words, which are shown only if enough people use them
                    own = own * (np.bincount(X.indices, minlength=len(own)) >= SMALLEST_SHOWN)
                for n in np.argsort(-np.abs(own))[:KEPT_A_FOLD]:
                    name = representation.describe(fitted.feature_names[n])
                    weights[name] = weights.get(name, 0) + float(share * own[n])
        if heaviest := max(map(abs, weights.values()), default=0):
            by_class.append({name: weight / heaviest for name, weight in weights.items() if weight})
    return by_class


def _mean_weights(findings: Findings) -> dict[str, Any] | None:
    models = [model for fold in findings.folds for model in fold]
    names = sorted({name for model in models for name in model})
    means = {name: sum(model.get(name, 0) for model in models) / len(models) for name in names}
    top = sorted(means.items(), key=lambda item: -abs(item[1]))[:SHOWN]
    return {"top": [{"name": name, "score": score, "size": abs(score)} for name, score in top]} if top else None


WEIGHTS = Evidence("weights", _mean_weights, per_fold=_weights)
