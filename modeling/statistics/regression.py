"""The statistics of a numeric target: R², mean absolute error and correlation, with intervals over CV groups."""

from typing import NamedTuple

import numpy as np

from modeling.arrays import Floats, Integers
from modeling.records.estimate import Estimate, Z, estimate
from modeling.records.summary import Bin

RESAMPLES = 1000
INFLATION = 1.5  # of the variance, since in cross-validation each person also shapes the others' models
FITTING_NOISE = 4.0  # divided by the people, the standard error of a cross-validated R² where there is no signal
FEWEST_IN_BIN = 10


class Repeat(NamedTuple):
    """One repeat of the design."""

    people: Integers
    predicted: Floats
    training_mean: Floats  # of each person's fold


class RegressionMetrics:
    """One predictor's metrics: first as observed, then under each random reweighting of the CV groups.

    Each is computed for every repeat and averaged. Fits of one cohort share their reweightings, so they can be paired.
    """

    def __init__(self, held_out: list[Repeat], target: Floats, cv_group: Integers, *, crossed: bool) -> None:
        size, spread = (RESAMPLES, cv_group.max() + 1), INFLATION if crossed else 1
        weights = np.vstack((np.ones(size[1]), np.random.default_rng(0).gamma(1 / spread, spread, size) + 1e-9))
        repeats = [
            _metrics(weights[:, cv_group[people]], target[people], predicted, base)
            for people, predicted, base in held_out
            if len(people) > 2 and np.ptp(target[people])
        ]
        self.known, self.crossed = bool(repeats), crossed
        self.units = len({unit for repeat in held_out for unit in cv_group[repeat.people].tolist()})
        self.draws = dict(zip(("r2", "mae", "r"), np.mean(repeats, axis=0), strict=True)) if repeats else {}

    def metrics(self) -> dict[str, Estimate]:
        return {
            name: self._explained(draws) if name == "r2" else _estimate(draws) for name, draws in self.draws.items()
        }

    def gain_over(self, other: "RegressionMetrics", floor: float = -np.inf) -> Estimate:
        """In R². If the other's is below `floor`, the gain is over that."""
        theirs = other.draws["r2"]
        return _estimate(self.draws["r2"] - (theirs if theirs[0] >= floor else floor))

    def share_of_rest(self, other: "RegressionMetrics") -> Estimate:
        """Partial R²: the share of the other's squared error that this one removes."""
        return self._explained(1 - (1 - self.draws["r2"]) / (1 - other.draws["r2"]))

    def _explained(self, draws: Floats) -> Estimate:
        """Models that happened to learn little predict alike for everyone, and reweighting then shows little doubt. So
        the interval also holds every true R² from which this one lies within 1.96 of its usual standard errors."""
        reweighted, truths = _estimate(draws), draws[0] + np.linspace(-1, 1, 4001)
        truths = truths[truths <= 1]
        variance = 4 * truths.clip(0) * (1 - truths) ** 2 / self.units
        if self.crossed:
            variance = INFLATION * variance + (FITTING_NOISE * (1 - truths.clip(0)) / self.units) ** 2
        near = truths[np.abs(truths - draws[0]) <= Z * np.sqrt(variance) + 1e-12]
        return estimate(draws[0], near.min(initial=reweighted["low"]), near.max(initial=reweighted["high"]))


def _metrics(weights: Floats, observed: Floats, predicted: Floats, base: Floats) -> list[Floats]:
    weights = weights / weights.sum(axis=1, keepdims=True)
    observed, predicted, lift = observed - observed.mean(), predicted - observed.mean(), predicted - base
    variance = weights @ observed**2 - (weights @ observed) ** 2
    # A fold's training mean falls as its held-out scores rise, which would bias r downwards; so r leaves it out.
    covariance = weights @ (observed * lift) - (weights @ observed) * (weights @ lift)
    spread = np.sqrt(variance * np.maximum(weights @ lift**2 - (weights @ lift) ** 2, 0))
    r = np.divide(covariance, spread, out=np.zeros_like(spread), where=spread > 1e-9 * variance)
    return [1 - weights @ (observed - predicted) ** 2 / variance, weights @ np.abs(observed - predicted), r]


def _estimate(draws: Floats) -> Estimate:
    return estimate(draws[0], *np.quantile(draws[1:], [0.025, 0.975]))


def binned(predicted: Floats, observed: Floats) -> list[Bin]:
    """Predicted against observed for readers who may not see single people."""
    bins = []
    for members in np.array_split(np.argsort(predicted), np.clip(len(observed) // FEWEST_IN_BIN, 1, 10)):
        mean, error = observed[members].mean(), 2 * observed[members].std(ddof=1) / np.sqrt(len(members))
        place = float(np.mean(np.take(predicted, members)))
        bins.append(Bin(predicted=place, observed=estimate(mean, mean - error, mean + error), people=len(members)))
    return bins
