"""When a rule alerts, and what eRisk's measures make of the alerts."""

from typing import Any

import numpy as np
from scipy.special import expit, logit

from modeling.arrays import Floats, Integers
from modeling.records.estimate import UNKNOWN, Estimate, estimate

NEVER = np.inf
POSITIVES_NEEDED = {"c1": 1, "c2": 2}
DEADLINES = (5, 50)  # ERDE's o, in writings
PENALTY_RATE = 0.0078  # halves speed at about 140 writings
THRESHOLDS = logit(np.arange(1, 20) / 20)  # log odds
DRAWS = 2000


def alerts(log_odds: Floats, seen: Integers, rule: str, thresholds: Any) -> Floats:
    """For each threshold, how many writings had been seen at the alert, or NEVER."""
    enough = (log_odds > np.atleast_1d(thresholds)[:, None]).cumsum(axis=1) >= POSITIVES_NEEDED[rule]
    return np.where(enough[:, -1], seen[enough.argmax(axis=1)], NEVER)


def majority(replays: Any) -> Floats:
    """From a person's alerts in each of their replays, the moment by which more than half had alerted."""
    return np.sort(replays, axis=0)[len(replays) // 2]


def measure(case: Any, alert: Floats, weights: Floats) -> dict[str, Floats]:
    """Every measure, for each row of weights over people. Latency and speed are NaN where no case is found."""
    detected, false_alarm = case & (alert < NEVER), ~case & (alert < NEVER)
    people, cases, hits, alarms = weights.sum(axis=1), weights @ case, weights @ detected, weights @ false_alarm
    errors = cases - hits + alarms * cases / people
    delays, of_found = alert[detected], weights[:, detected]
    f1 = 2 * hits / (hits + cases + alarms)
    speed = 1 - _median(2 * expit(PENALTY_RATE * (delays - 1)) - 1, of_found)
    return {f"erde{o}": (errors + of_found @ expit(delays - o)) / people for o in DEADLINES} | {
        "f1": f1,
        "latency": _median(delays, of_found),
        "speed": speed,
        "f_latency": f1 * np.nan_to_num(speed),
        "sensitivity": hits / cases,
        "false_alarms": alarms / (people - cases),
    }


def exactly(case: Any, alert: Floats) -> dict[str, float]:
    return {name: float(each[0]) for name, each in measure(case, alert, np.ones((1, len(case)))).items()}


def without_error(case: Any, alert: Floats) -> dict[str, Estimate]:
    """Of a rule that reads nothing, whose result follows from the classes' sizes."""
    return {name: UNKNOWN if np.isnan(v) else estimate(v, v, v) for name, v in exactly(case, alert).items()}


def with_intervals(case: Any, alert: Floats, design_effect: float) -> dict[str, Estimate]:
    """A Bayesian bootstrap over participants within each class, with the prior and the design effect of `Rates`."""
    kinds, counts = np.unique(np.column_stack((case, alert)), axis=0, return_counts=True)
    # Half a person for each cell of the confusion matrix keeps a perfect result from looking certain.
    usual = np.median(alert[case & (alert < NEVER)]) if (case & (alert < NEVER)).any() else 1
    kinds = np.vstack((kinds, [[1, usual], [1, NEVER], [0, 1], [0, NEVER]]))
    shapes, is_case = np.append(counts / design_effect, [0.5] * 4), kinds[:, 0] == 1
    weights = np.random.default_rng(0).gamma(shapes, size=(DRAWS, len(shapes)))
    for side, size in ((is_case, case.sum()), (~is_case, (~case).sum())):
        weights[:, side] *= size / weights[:, side].sum(axis=1, keepdims=True)
    drawn = measure(is_case, kinds[:, 1], weights)
    return {
        name: UNKNOWN if np.isnan(value) else estimate(value, *np.quantile(drawn[name], [0.025, 0.975]))
        for name, value in exactly(case, alert).items()
    }


def _median(values: Floats, weights: Floats) -> Floats:
    if not len(values):
        return np.full(len(weights), np.nan)
    order = np.argsort(values)
    below = weights[:, order].cumsum(axis=1)
    half = below[:, -1:] / 2
    return (values[order][(below >= half).argmax(axis=1)] + values[order][(below > half).argmax(axis=1)]) / 2
