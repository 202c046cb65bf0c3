"""Regression-based norms for many measures at once: what is usual at an age, and how far a value lies from it.

The mean follows a polynomial in age, and so does the logarithm of the spread where there are enough people. A clearly
skewed measure is first raised to a power, as in Cole's LMS method. A z-score comes from Student's predictive
distribution (Crawford and Garthwaite 2006), so 5% of new controls fall below −1.64 however few the norms rest on.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from modeling.arrays import Floats, Integers

FEWEST = 10  # controls with a value
MOST_FOLDS = 40
POWERS = (1, 0.5, 0, 2)  # 0 stands for the logarithm
POWER_GAIN = 3  # in log-likelihood, which another power than 1 must bring
MEAN_DEGREES = (15, 100, 400)  # people needed for a second, third and fourth degree
SPREAD_DEGREES = (15, 200)  # and for a first and second degree in the spread
_STEPS = 4
_LARGEST_Z = 8


@dataclass(frozen=True)
class People:
    age: Floats  # all 0 for norms without age
    others: Floats  # people × further predictors

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.age[rows], self.others[rows])


@dataclass(frozen=True)
class _Fit:
    """The first axis of each array is the measure."""

    slopes: Floats
    covariance: Floats
    spread_slopes: Floats  # of the logarithm of the variance
    spread_covariance: Floats
    likelihood: Floats


class Norms:
    def __init__(self, controls: People, values: Floats) -> None:
        """`values` is controls × measures, with NaN where there is none."""
        known = np.isfinite(values)
        self.sizes = known.sum(axis=0)
        self._centre, self._reach = controls.age.mean(), float(np.ptp(controls.age)) / 2 or 1.0
        self._others_centre = controls.others.mean(axis=0)
        ages = len(np.unique(controls.age))
        self._degrees = np.minimum(1 + np.searchsorted(MEAN_DEGREES, self.sizes, "right"), ages - 1)
        self._spread_degrees = np.minimum(np.searchsorted(SPREAD_DEGREES, self.sizes, "right"), ages - 1)
        filled = np.where(known, values, np.nan_to_num(np.fmax.reduce(values, axis=0, initial=-np.inf), neginf=0))
        self._unit = np.abs(filled).mean(axis=0).clip(1e-300)
        self.is_usable = (self.sizes >= FEWEST) & (np.ptp(filled, axis=0) > 1e-9 * self._unit)
        filled = filled / self._unit
        self._powers = np.ones(values.shape[1])
        self._fit = self._fitted(controls, _raised(filled, self._powers), known)
        best = self._fit.likelihood + POWER_GAIN
        is_positive = filled.min(axis=0) > 0
        for power in POWERS[1:] if is_positive.any() else ():
            fit = self._fitted(controls, _raised(filled, np.where(is_positive, power, 1)), known)
            likelihood = fit.likelihood + (power - 1) * (known * np.log(filled.clip(1e-300))).sum(axis=0)
            better = is_positive & (likelihood > best)
            best[better], self._powers[better] = likelihood[better], power
            for name, entries in vars(fit).items():
                getattr(self._fit, name)[better] = entries[better]

    def z(self, people: People, values: Floats) -> Floats:
        mean, scale, freedom = self._predictive(people)
        t = (_raised(values / self._unit, self._powers) - mean) / scale
        z = -np.sign(t) * special.ndtri(special.stdtr(freedom, -np.abs(t)))
        return np.where(self.is_usable, z.clip(-_LARGEST_Z, _LARGEST_Z), np.nan)

    def quantile(self, people: People, share: float) -> Floats:
        mean, scale, freedom = self._predictive(people)
        raised = mean + scale * special.stdtrit(freedom, share)
        positive = np.nan_to_num(special.inv_boxcox(raised, self._powers))
        return np.where(self.is_usable, np.where(self._powers == 1, raised + 1, positive) * self._unit, np.nan)

    def _designs(self, people: People) -> tuple[Floats, Floats]:
        ages = np.vander((people.age - self._centre) / self._reach, len(MEAN_DEGREES) + 2, increasing=True)
        return np.column_stack((ages, people.others - self._others_centre)), ages[:, : len(SPREAD_DEGREES) + 1]

    def _predictive(self, people: People) -> tuple[Floats, Floats, Floats]:
        (design, spread_design), fit = self._designs(people), self._fit
        variance = np.exp(spread_design @ fit.spread_slopes.T) + _quadratic(design, fit.covariance)
        freedom = 1 / _quadratic(spread_design, fit.spread_covariance).clip(1e-9, 1)
        return design @ fit.slopes.T, np.sqrt(variance), freedom

    def _fitted(self, controls: People, values: Floats, known: np.ndarray) -> _Fit:
        """Weighted least squares for the mean, in turn with a scoring step of restricted likelihood for the spread."""
        design, spread_design = self._designs(controls)
        places = np.arange(design.shape[1])
        used = (places <= self._degrees[:, None]) | (places >= len(MEAN_DEGREES) + 2)
        spread_used = places[: spread_design.shape[1]] <= self._spread_degrees[:, None]
        variance = np.ones_like(values)
        for step in range(_STEPS if self._spread_degrees.any() else 1):
            covariance = _inverse(design, known / variance, used)
            slopes = np.einsum("mpq,qm->mp", covariance, design.T @ (known * values / variance))
            squares = known * (values - design @ slopes.T) ** 2
            spare = known * (1 - _quadratic(design, covariance) / variance).clip(0)
            spread_covariance = _inverse(spread_design, spare, spread_used)
            if step == 0:
                pooled = (squares.sum(axis=0) / spare.sum(axis=0).clip(1e-9)).clip(1e-24)
                spread_slopes = np.outer(np.log(pooled), places[: spread_design.shape[1]] == 0)
                covariance, variance = covariance * pooled[:, None, None], variance * pooled
            change = np.einsum("mpq,qm->mp", spread_covariance, spread_design.T @ (squares / variance - spare))
            spread_slopes = spread_slopes + change.clip(-1.5, 1.5)
            variance = np.exp(spread_design @ spread_slopes.T)
        likelihood = -0.5 * (known * np.log(variance) + squares / variance).sum(axis=0)
        return _Fit(slopes, covariance, spread_slopes, spread_covariance, likelihood)


def held_out_z(
    controls: People, values: Floats, family: Integers, people: People, own: Floats, kin: Integers
) -> Floats:
    """The z-scores of `people`, whose values are `own`. Nobody is compared with themselves or with their relatives.

    Up to MOST_FOLDS families are left out one at a time. More are left out in that many parts.
    """
    families = np.unique(family)
    fold = np.searchsorted(families, family) % MOST_FOLDS
    own_fold = np.where(np.isin(kin, families), np.searchsorted(families, kin) % MOST_FOLDS, -1)
    z = np.full(own.shape, np.nan)
    for number in np.unique(own_fold):
        kept, scored = fold != number, own_fold == number
        if kept.sum() >= FEWEST:
            z[scored] = Norms(controls.take(kept), values[kept]).z(people.take(scored), own[scored])
    return z


def _raised(values: Floats, powers: Floats) -> Floats:
    """Box and Cox's transformation. Below its range lies the lowest value that it has."""
    return np.where(powers == 1, values - 1, special.boxcox(np.maximum(values, 1e-12), powers))


def _inverse(design: Floats, weights: Floats, used: np.ndarray) -> Floats:
    """For each measure, the inverse of the weighted cross-products of the columns that it uses."""
    size = design.shape[1]
    products = (weights.T @ (design[:, :, None] * design[:, None, :]).reshape(-1, size**2)).reshape(-1, size, size)
    both = used[:, :, None] & used[:, None, :]
    ridge = (1e-10 * products[:, :1, :1] + 1e-100) * np.eye(size)  # for a predictor that does not vary
    return np.linalg.inv(products * both + ridge) * both


def _quadratic(design: Floats, matrices: Floats) -> Floats:
    """xᵀMx for each row x and each measure's M."""
    size = design.shape[1]
    return (design[:, :, None] * design[:, None, :]).reshape(-1, size**2) @ matrices.reshape(-1, size**2).T
