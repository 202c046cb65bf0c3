"""Measures against scores, across visits and across sites, without a classifier."""

from typing import Any

import numpy as np
from scipy import stats
from scipy.optimize import minimize_scalar

from modeling.arrays import Floats, Integers, membership
from modeling.records.estimate import UNKNOWN, Estimate, Z, estimate

FEWEST = 6


def correlation(values: Floats, score: Floats, covariates: Floats, cv_group: Integers) -> tuple[Estimate, float]:
    """Spearman's, partial on the covariates, and its p. Fisher's interval (Bonett and Wright) counts a family once."""
    known = np.isfinite(values) & np.isfinite(score)
    design = np.column_stack((np.ones(known.sum()), covariates[known]))
    spare = len(np.unique(cv_group[known])) - 2 - (np.linalg.matrix_rank(design) if known.any() else 0)
    if spare < FEWEST - 3:
        return UNKNOWN, np.nan
    ranks = np.column_stack([stats.rankdata(each[known]) for each in (values, score)])
    residuals = ranks - design @ np.linalg.lstsq(design, ranks)[0]
    if np.abs(residuals).max(axis=0).min() < 1e-6:
        return UNKNOWN, np.nan
    r = float(np.clip(np.corrcoef(residuals.T)[0, 1], -0.999999, 0.999999))
    reach = Z * np.sqrt((1 + r**2 / 2) / spare)
    p = 2 * stats.t.sf(abs(r) * np.sqrt((spare + 1) / (1 - r**2)), spare + 1)
    return estimate(r, *np.tanh(np.arctanh(r) + np.array([-reach, reach]))), float(p)


def reliability(first: Floats, second: Floats) -> Estimate:
    """ICC(3,1): how well people keep their places between two visits (Shrout and Fleiss)."""
    known = np.isfinite(first) & np.isfinite(second)
    if known.sum() < FEWEST or not (within := np.var(first[known] - second[known])):
        return UNKNOWN
    ratio, bound = np.var(first[known] + second[known]) / within, stats.f.ppf(0.975, known.sum() - 1, known.sum() - 1)
    return estimate(*((f - 1) / (f + 1) for f in (ratio, ratio / bound, ratio * bound)))


def mixed_model(values: Floats, terms: dict[str, Floats], person: Integers) -> dict[str, tuple[Estimate, float]]:
    """Each term's estimate and p, with a random intercept for each person (REML). Empty if it cannot be fitted.

    Student's t has nlme's degrees of freedom: from the people for a term that is constant within each of them, and
    from their further visits for any other.
    """
    known, design, names = np.isfinite(values), np.ones((len(values), 1)), list[str]()
    for name, column in terms.items():  # a term that the earlier ones already explain is left out
        if known.any() and np.linalg.matrix_rank(wider := np.column_stack((design, column))[known]) == wider.shape[1]:
            design, names = np.column_stack((design, column)), [*names, name]
    if known.sum() - len(np.unique(person[known])) < FEWEST or not np.ptp(values[known]):
        return {}
    coefficients, errors = _random_intercept(values[known], design[known], person[known])
    _, first, owner = np.unique(person[known], return_index=True, return_inverse=True)
    varies = (design[known] != design[known][first][owner]).any(axis=0)
    freedoms = np.where(varies, len(owner) - len(first) - varies.sum(), len(first) - (~varies).sum())
    terms_fitted = {}
    for name, slope, error, freedom in zip(names, coefficients[1:], errors[1:], freedoms[1:], strict=True):
        if error and freedom > 0:
            reach, p = stats.t.ppf(0.975, freedom) * error, 2 * stats.t.sf(abs(slope / error), freedom)
            terms_fitted[name] = estimate(slope, slope - reach, slope + reach), float(p)
    return terms_fitted


def _random_intercept(y: Floats, design: Floats, person: Integers) -> tuple[Floats, Floats]:
    """Coefficients for the centred `y`, and their errors.

    Given the share of variance that lies between people, the fit needs only each person's totals. statsmodels loops
    over the people, which takes seconds for thousands.
    """
    _, owner, visits = np.unique(person, return_inverse=True, return_counts=True)
    both, freedom = np.column_stack((design, y - y.mean())), len(y) - design.shape[1]
    totals, products = membership(owner, len(visits)) @ both, both.T @ both

    def fit(share: float) -> tuple[float, Floats, Floats]:
        ratio = share / (1 - share)
        weighted = products - totals.T @ (totals * (ratio / (1 + ratio * visits))[:, None])
        inverse = np.linalg.inv(weighted[:-1, :-1])
        coefficients = inverse @ weighted[:-1, -1]
        variance = max(weighted[-1, -1] - coefficients @ weighted[:-1, -1], 1e-300) / freedom
        deviance = freedom * np.log(variance) + np.log1p(ratio * visits).sum() - np.linalg.slogdet(inverse)[1]
        return deviance, coefficients, np.sqrt(variance * inverse.diagonal())

    best = minimize_scalar(lambda share: fit(share)[0], bounds=(0, 1 - 1e-6), options={"xatol": 1e-8})
    return fit(best.x)[1:]


def across_sites(effects: Floats, errors: Floats) -> dict[str, Any] | None:
    """DerSimonian and Laird's random-effects mean, with I² and the p of Cochran's Q. It needs two sites."""
    known = np.isfinite(effects) & np.isfinite(errors)
    if known.sum() < 2:
        return None
    effects, weights, freedom = effects[known], errors[known] ** -2.0, known.sum() - 1
    q = weights @ (effects - np.average(effects, weights=weights)) ** 2
    between = max(0, (q - freedom) / (weights.sum() - weights @ weights / weights.sum()))
    weights = 1 / (1 / weights + between)
    mean, error = np.average(effects, weights=weights), weights.sum() ** -0.5
    return {
        "estimate": estimate(mean, mean - Z * error, mean + Z * error),
        "p": float(2 * stats.norm.sf(abs(mean) / error)),
        "i2": float(max(0, 1 - freedom / q)) if q else 0.0,
        "heterogeneity_p": float(stats.chi2.sf(q, freedom)),
    }
