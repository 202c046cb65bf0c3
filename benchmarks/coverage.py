"""Do the 95% intervals cover the procedure's expected AUC on new people, and does the permutation test hold its level?

Cohorts are Gaussian, with a signal spread over all features and scaled so that the fitted procedure, not the ideal
one, reaches the stated AUC. `intervals` uses the engine's folds and statistics around a closed-form ridge classifier,
which allows thousands of cohorts. `permutation` runs the whole engine on fewer.
"""

import os

from modeling.records.estimate import Estimate

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
from scipy.optimize import brentq
from scipy.stats import norm

from features.extractor import Extractor, Shape, Source
from modeling.arrays import objects
from modeling.classifiers.standard import LOGISTIC
from modeling.evaluation import checks
from modeling.evaluation.designs import make_folds
from modeling.evaluation.method import Method, Plan
from modeling.fitting.cohort import Cohort
from modeling.representations.base import Representation, Row
from modeling.representations.columns import Measures
from modeling.representations.measured import Measured
from modeling.representations.table import Table
from modeling.statistics import auc

SIZES = ((20, 20), (50, 50), (200, 200), (13, 50))
TARGETS = (0.5, 0.75, 0.95)
FEATURES = 20
VALUES = Extractor("values", Source.TEXT, Shape.MEASURES, dict)
AS_GIVEN = Representation("values", "Values", Row.PARTICIPANT, (VALUES,), lambda _: Measured(VALUES))
METHOD = Method("simulated", "Simulated", "", "", (AS_GIVEN,), (LOGISTIC,))


def draw(sizes: tuple[int, int], gap: float, rng: np.random.Generator, features: int) -> tuple[Cohort, np.ndarray]:
    y = np.repeat([1, 0], sizes)
    X = rng.normal(size=(len(y), features)) + y[:, None] * gap / np.sqrt(features)
    table = Table.of(range(len(y)), columns={VALUES.key: Measures(X, objects(map(str, range(features))))})
    return Cohort(table, y, ["control", "case"]), X


def ridge(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    centred = X - X.mean(axis=0)
    return np.linalg.solve(centred.T @ centred / len(y) + np.eye(X.shape[1]), X[y == 1].mean(0) - X[y == 0].mean(0))


def true_auc(weights: np.ndarray, gap: float, features: int) -> float:
    return float(norm.cdf(weights.sum() * gap / np.sqrt(2 * features) / np.linalg.norm(weights)))


def gap_for(sizes: tuple[int, int], target: float, features: int) -> float:
    def expected(gap: float) -> float:
        rng, training = np.random.default_rng(0), (round(sizes[0] * 0.8), round(sizes[1] * 0.8))
        cohorts = (draw(training, gap, rng, features) for _ in range(200))
        return np.mean([true_auc(ridge(X, cohort.y), gap, features) for cohort, X in cohorts])

    return 0.0 if target == 0.5 else brentq(lambda gap: expected(gap) - target, 0.01, 10, xtol=0.01)


def one_cohort(sizes: tuple[int, int], gap: float, features: int, seed: int) -> tuple:
    """For the procedure on all features and on half of them: the estimate, and the folds' mean true AUC."""
    cohort, X = draw(sizes, gap, np.random.default_rng(seed), features)
    plan, found = Plan.of(METHOD, seed=seed), []
    folds = make_folds(plan, cohort)
    for width in (features, features // 2):
        blocks, truths = [], []
        for fold in folds:
            weights = ridge(X[fold.training, :width], cohort.y[fold.training])
            scores = X[fold.held_out, :width] @ weights
            blocks.append((fold.held_out, np.column_stack((-scores, scores))))
            truths.append(true_auc(weights, gap, features))
        found += [auc.auc(blocks, cohort.y, cohort.people.cv_group), np.mean(truths)]
    return tuple(found)


def simulate(sizes: tuple[int, int], target: float, features: int, seeds: range) -> list[tuple]:
    with ProcessPoolExecutor() as pool:
        return list(
            pool.map(partial(one_cohort, sizes, gap_for(sizes, target, features), features), seeds, chunksize=5)
        )


def covered(found: list[tuple]) -> tuple[float, float, float, float]:
    """The expected AUC, and how often it is covered: by the interval, the paired one, and the plain bootstrap's."""
    truth, other_truth = np.mean([each[1] for each in found]), np.mean([each[3] for each in found])

    def share(intervals: list[Estimate], value: float) -> float:
        return np.mean([each["low"] <= value <= each["high"] for each in intervals])

    # The influence function's norm is the standard error that a bootstrap of the participants converges to.
    plain = np.mean([abs(each[0].value - truth) <= auc.Z * np.linalg.norm(each[0].influence) for each in found])
    paired = share([auc.difference(each[0], each[2]) for each in found], truth - other_truth)
    return truth, share([each[0].interval() for each in found], truth), paired, plain


def intervals(cohorts: int, features: int = FEATURES) -> None:
    print(
        "| Cases, controls | Expected AUC | Covered | Paired difference covered | Plain bootstrap |"
        "\n|---|---|---|---|---|"
    )
    for sizes, target in product(SIZES, TARGETS):
        truth, *shares = covered(simulate(sizes, target, features, range(10**6, 10**6 + cohorts)))
        print(f"| {sizes[0]}, {sizes[1]} | {truth:.2f} | " + " | ".join(f"{s:.1%}" for s in shares) + " |", flush=True)


def one_test(seed: int) -> float:
    """No signal but the site's, in families of two, where the sites differ in their share of cases."""
    rng = np.random.default_rng(seed)
    family, site = np.repeat(np.arange(20), 2), np.repeat([0, 1], 20)
    y = np.repeat([1] * 7 + [0] * 3 + [1] * 3 + [0] * 7, 2)
    X = rng.normal(size=(40, 8)) + rng.normal(size=(20, 8))[family] + site[:, None]
    table = Table.of(
        range(40), cv_group=family, site=site.astype(str), columns={VALUES.key: Measures(X, objects(range(8)))}
    )
    plan = Plan.of(replace(METHOD, classifiers=(replace(LOGISTIC, grid={}),)), seed=seed, folds=3, inner_folds=2)
    check, cohort = checks.CHECKS["permutation"], Cohort(table, y, ["control", "case"])
    return check.summarise([check.trial(plan, cohort, number) for number in range(20)])["p"]


def permutation(cohorts: int) -> None:
    with ProcessPoolExecutor() as pool:
        p = np.array(list(pool.map(one_test, range(cohorts))))
    print(
        f"Of {cohorts} null cohorts, 19 shuffles each: "
        f"p ≤ 0.05 in {np.mean(p <= 0.05):.1%}, ≤ 0.2 in {np.mean(p <= 0.2):.1%}"
    )


if __name__ == "__main__":
    parts = {
        "intervals": lambda: intervals(1000),
        "permutation": lambda: permutation(400),
    }
    for name in sys.argv[1:] or parts:
        parts[name]()
