"""Measures against scores, across visits and across sites, without a classifier."""

import warnings
from typing import Any

import numpy as np
from scipy import stats

from modeling.evaluation.auc import UNKNOWN, Estimate, Z, estimate
from modeling.representations.columns import Floats, Integers

FEWEST = 6


def correlation(values: Floats, score: Floats, covariates: Floats, unit: Integers) -> tuple[Estimate, float]:
    """Spearman's, partial on the covariates, and its p. Fisher's interval (Bonett and Wright) counts a family once."""
    known = np.isfinite(values) & np.isfinite(score)
    design = np.column_stack((np.ones(known.sum()), covariates[known]))
    spare = len(np.unique(unit[known])) - 2 - (np.linalg.matrix_rank(design) if known.any() else 0)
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
    """Each term's estimate and p, with a random intercept for each person (REML). Empty if it cannot be fitted."""
    from statsmodels.regression.mixed_linear_model import MixedLM

    known, design, names = np.isfinite(values), np.ones((len(values), 1)), list[str]()
    for name, column in terms.items():  # a term that the earlier ones already explain is left out
        if known.any() and np.linalg.matrix_rank(wider := np.column_stack((design, column))[known]) == wider.shape[1]:
            design, names = np.column_stack((design, column)), [*names, name]
    if known.sum() - len(np.unique(person[known])) < FEWEST or not np.ptp(values[known]):
        return {}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # it warns whenever a variance is near zero
            fit = MixedLM(values[known], design[known], person[known]).fit()
            rows = zip(names, fit.fe_params[1:], fit.bse_fe[1:], fit.pvalues[1:], strict=False)
    except np.linalg.LinAlgError:
        return {}
    return {name: (estimate(b, b - Z * se, b + Z * se), float(p)) for name, b, se, p in rows if np.isfinite(se)}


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
