"""Differences between levels (groups, genders, sites, stories) in many measures at once, without a classifier.

Each is the coefficient of a least-squares fit with the covariates. Its standard error is robust to unequal variances
and to the rows of one family or person being alike (CR2), with Bell and McCaffrey's degrees of freedom. For unrelated
people without covariates that is Welch's standard error, and for people seen at both levels the paired test's.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from modeling.arrays import Floats, Integers

FEWEST_UNITS = 3  # at each level
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Differences:
    """One entry a measure; NaN where it cannot be estimated."""

    difference: Floats  # in the measure's own units
    g: Floats  # Hedges' g: the difference in pooled standard deviations of the unadjusted values
    low: Floats
    high: Floats
    p: Floats

    @classmethod
    def unknown(cls, measures: int) -> Self:
        return cls(*np.full((len(fields(cls)), measures), np.nan))


def differences(values: Floats, exposed: Mask, covariates: Floats, cv_group: Integers) -> Differences:
    """Of the `exposed` rows from the others, for each column of `values`, among the rows that have a value."""
    result, known = Differences.unknown(values.shape[1]), np.isfinite(values)
    alike: dict[bytes, list[int]] = {}
    for column, rows in enumerate(known.T):
        alike.setdefault(rows.tobytes(), []).append(column)
    for columns in alike.values():
        rows = known[:, columns[0]]
        if part := _complete(values[:, columns][rows], exposed[rows], covariates[rows], cv_group[rows]):
            for name, entries in vars(part).items():
                getattr(result, name)[columns] = entries
    return result


def false_discovery_rates(p: Floats) -> Floats:
    """Benjamini and Hochberg's q, over all the tests that could be made."""
    q, made = np.full(p.shape, np.nan), np.isfinite(p)
    q[made] = stats.false_discovery_control(p[made])
    return q


def _complete(values: Floats, exposed: Mask, covariates: Floats, cv_group: Integers) -> Differences | None:
    if min(len(np.unique(cv_group[side])) for side in (exposed, ~exposed)) < FEWEST_UNITS:
        return None
    basis, sizes, _ = np.linalg.svd(np.column_stack((np.ones(len(cv_group)), covariates)), full_matrices=False)
    basis = basis[:, sizes > 1e-9 * sizes[0]]
    own = exposed - basis @ (basis.T @ exposed)  # what the covariates do not say about the level
    if own @ own < 1e-9 or len(cv_group) <= basis.shape[1] + 1:
        return None
    basis, weights = np.column_stack((basis, own / np.linalg.norm(own))), own / (own @ own)
    difference = weights @ values
    error, freedom = _robust_error(values - basis @ (basis.T @ values), basis, weights, cv_group)
    spare = len(cv_group) - 2
    spread = np.sqrt(sum(side.sum() * values[side].var(axis=0) for side in (exposed, ~exposed)) / spare)
    least = 1e-9 * np.abs(values).max(axis=0)
    spread[(spread <= least) | (error <= least)] = np.nan
    correction = 1 - 3 / (4 * spare - 1)
    g = correction * difference / spread
    reach = stats.t.ppf(0.975, freedom) * np.sqrt((correction * error / spread) ** 2 + g**2 / (2 * spare))
    p = 2 * stats.t.sf(np.abs(difference) / np.where(np.isnan(spread), np.nan, error), freedom)
    return Differences(difference, g, g - reach, g + reach, p)


def _robust_error(residuals: Floats, basis: Floats, weights: Floats, cv_group: Integers) -> tuple[Floats, float]:
    """The standard error of `weights @ values`, and its degrees of freedom. Units of one size are taken together."""
    order = np.argsort(cv_group, kind="stable")
    _, starts, sizes = np.unique(cv_group[order], return_index=True, return_counts=True)
    variance, norms, shadows = np.zeros(residuals.shape[1]), [], []
    for size in np.unique(sizes):
        rows = order[starts[sizes == size, None] + np.arange(size)]
        own = basis[rows]
        left, axes = np.linalg.eigh(np.eye(size) - own @ own.transpose(0, 2, 1))
        stretch = np.where(left > 1e-9, 1 / np.sqrt(np.maximum(left, 1e-9)), 0)
        adjusted = np.einsum("uij,uj->ui", axes, stretch * np.einsum("uij,ui->uj", axes, weights[rows]))
        variance += (np.einsum("ui,uim->um", adjusted, residuals[rows]) ** 2).sum(axis=0)
        norms.append((adjusted**2).sum(axis=1))
        shadows.append(np.einsum("ui,uip->up", adjusted, own))
    norm, shadow = np.concatenate(norms), np.vstack(shadows)
    overlap = (shadow**2).sum(axis=1)
    squares = norm @ norm - 2 * norm @ overlap + ((shadow.T @ shadow) ** 2).sum()
    return np.sqrt(variance), float((norm.sum() - overlap.sum()) ** 2 / max(squares, 1e-300))
