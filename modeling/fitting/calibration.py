"""Turn a classifier's scores into margins, probabilities and decisions, from its scores on the inner folds."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from modeling.arrays import Floats, Integers

# A slope of zero or less would flatten or reverse the ranking whenever the inner folds happened to go badly.
LEAST_SLOPE = 0.02


@dataclass(frozen=True)
class Calibration:
    """Platt's method for any number of classes: one slope, and an offset for each class."""

    centre: Floats
    spread: float
    slope: float
    offsets: Floats  # at equal priors
    priors: Floats

    @classmethod
    def fit(cls, scores: Floats, y: Integers) -> "Calibration":
        known = np.isfinite(scores).all(axis=1)
        scores, y, classes = scores[known], y[known], scores.shape[1]
        sizes = np.bincount(y, minlength=classes)
        weights = 1 / (classes * sizes[y])
        centre = weights @ scores
        spread = float(np.sqrt(weights @ ((scores - centre) ** 2).mean(axis=1)))
        spread = spread if spread > 1e-12 else 1.0
        margins = (scores - centre) / spread
        # Platt's softened targets keep the slope finite when the classes are separated.
        targets = (np.eye(classes)[y] * sizes[y, None] + 1) / (sizes[y, None] + classes)
        targets *= (1 / (weights @ targets)) * weights[:, None] / classes
        mass = targets.sum(axis=1, keepdims=True)

        def loss(parameters: Floats) -> tuple[float, Floats]:
            logs = log_softmax(parameters[0] * margins + parameters[1:], axis=1)
            error = np.exp(logs) * mass - targets
            return -(targets * logs).sum(), np.concatenate(([(error * margins).sum()], error.sum(axis=0)))

        bounds = [(LEAST_SLOPE, None)] + [(None, None)] * classes
        best = minimize(loss, [0.5] + [0.0] * classes, jac=True, method="L-BFGS-B", bounds=bounds).x
        return cls(centre, spread, best[0], best[1:], sizes / sizes.sum())

    def unscaled(self) -> "Calibration":
        """For one part of a sum whose whole this calibrates."""
        return replace(self, centre=np.zeros_like(self.centre), spread=1.0)

    def margins(self, scores: Floats) -> Floats:
        """The same ranking as the scores, on a scale that models share. Someone without a score lies in the middle."""
        return np.nan_to_num((scores - self.centre) / self.spread)

    def probabilities(self, margins: Floats) -> Floats:
        """For a population with the training fold's share of each class."""
        return softmax(self.slope * margins + self.offsets + np.log(self.priors), axis=1)

    def decisions(self, margins: Floats) -> Integers:
        """As if the classes were equally common, so that a small class is not ignored."""
        return np.argmax(self.slope * margins + self.offsets, axis=1)


class NoCalibration(Calibration):
    """A predicted number stands as it is. Someone without one gets the training mean."""

    @classmethod
    def fit(cls, scores: Floats, y: Any) -> "Calibration":
        return cls(np.array([y.mean()]), 1.0, 1.0, np.zeros(1), np.ones(1))

    def unscaled(self) -> Calibration:
        return self

    def margins(self, scores: Floats) -> Floats:
        return np.where(np.isnan(scores), self.centre, scores)
