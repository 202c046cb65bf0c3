"""Weights for joining several candidates' margins, from their inner folds."""

import numpy as np
from scipy.optimize import nnls

from modeling.arrays import Floats
from modeling.statistics.auc import classes_ranked

# Weights learned from few people are mostly noise, so the method's prior weights count as this many people.
PRIOR_PEOPLE = 80
LEAST_SCALE = 0.15


def blend_weights(margins: list[Floats], y: np.ndarray, prior: Floats) -> Floats:
    """Non-negative least squares, shrunk towards the prior. `y` holds classes or a score."""
    if y.dtype.kind == "f":
        spread = y.std() or 1
        target, parts = (y - y.mean()) / spread, np.column_stack([(each[:, 0] - y.mean()) / spread for each in margins])
    else:
        labels = list(classes_ranked(margins[0].shape[1]))
        members = y[:, None] == labels
        target = ((members - members.mean(axis=0)) / members.std(axis=0)).ravel()
        parts = np.column_stack([(each - each.mean(axis=0))[:, labels].ravel() for each in margins])
    prior = prior / prior.sum()
    joined = parts @ prior
    scale = max(joined @ target / max(joined @ joined, 1e-12), LEAST_SCALE)
    pull = np.sqrt(PRIOR_PEOPLE * max(np.mean(parts**2), 1e-6))
    weights = nnls(np.vstack((parts, pull * np.eye(len(prior)))), np.append(target, pull * scale * prior))[0]
    return weights if weights.any() else scale * prior
