"""The statistics of a numeric target: R², mean absolute error and correlation, with intervals over units."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from modeling.evaluation.auc import Estimate, estimate
from modeling.evaluation.held_out import HeldOut
from modeling.evaluation.shortcuts import MEAN
from modeling.representations.columns import Floats

RESAMPLES = 1000
INFLATION = 1.5  # of the variance, since in cross-validation each person also shapes the others' models
FEWEST_IN_BIN = 10


class Fit:
    """One predictor's metrics: first as observed, then under each random reweighting of the units.

    Each is computed for every repeat and averaged. Fits of one cohort share their reweightings, so they can be paired.
    """

    def __init__(self, held: HeldOut, target: Floats, *path: str, only: np.ndarray | None = None) -> None:
        size, checks = (RESAMPLES, held.unit.max() + 1), path[:1] == ("shortcuts",)
        spread = INFLATION if len(held.folds) > 1 else 1
        weights = np.vstack((np.ones(size[1]), np.random.default_rng(0).gamma(1 / spread, spread, size) + 1e-9))
        repeats = []
        for who, predicted, base in held.by_repeat(*(path or ("margins",)), checks=checks, beside=MEAN):
            kept = np.ones(len(who), dtype=bool) if only is None else only[who]
            if kept.sum() > 2 and np.ptp(target[who[kept]]):
                each = weights[:, held.unit[who[kept]]]
                repeats.append(_metrics(each, target[who[kept]], predicted[kept, 0], base[kept, 0]))
        self.known = bool(repeats)
        self.draws = dict(zip(("r2", "mae", "r"), np.mean(repeats, axis=0), strict=True)) if repeats else {}

    def metrics(self) -> dict[str, Estimate]:
        return {name: _estimate(draws) for name, draws in self.draws.items()}

    def gain_over(self, other: "Fit", floor: float = -np.inf) -> Estimate:
        """In R². If the other's is below `floor`, the gain is over that."""
        theirs = other.draws["r2"]
        return _estimate(self.draws["r2"] - (theirs if theirs[0] >= floor else floor))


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


def mean_predictions(held: HeldOut) -> dict[int, float]:
    found: dict[int, list[float]] = {}
    for who, predicted, _ in held.by_repeat("margins", beside=MEAN):
        for person, value in zip(who.tolist(), predicted[:, 0].tolist(), strict=True):
            found.setdefault(person, []).append(value)
    return {person: float(np.mean(values)) for person, values in found.items()}


def binned(predicted: Sequence[float], observed: Floats) -> list[dict[str, Any]]:
    """Predicted against observed for readers who may not see single people."""
    bins = []
    for members in np.array_split(np.argsort(predicted), np.clip(len(observed) // FEWEST_IN_BIN, 1, 10)):
        mean, error = observed[members].mean(), 2 * observed[members].std(ddof=1) / np.sqrt(len(members))
        place = float(np.mean(np.take(predicted, members)))
        bins.append(
            {"predicted": place, "observed": estimate(mean, mean - error, mean + error), "people": len(members)}
        )
    return bins
