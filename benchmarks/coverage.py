"""Do the 95% intervals cover what they claim to, and does the permutation test hold its level?

Cohorts are synthetic and Gaussian, with a signal spread over all features. The truth is the fitted procedure's expected
result on new people. `intervals` puts the engine's folds and statistics around a closed-form ridge classifier, which
allows thousands of cohorts. `confounds`, `tuned`, `scores` and `adjusted` fit the shipped classifiers in the engine,
unless `--classifier plain` asks for that ridge. `permutation` runs the whole check.
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import argparse
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import brentq
from scipy.stats import norm

from features.extractor import Extractor, Shape, Source
from modeling.arrays import objects
from modeling.classifiers.standard import LOGISTIC
from modeling.evaluation import checks
from modeling.evaluation.designs import make_folds
from modeling.evaluation.engine import fit_fold, fitting
from modeling.evaluation.likeness import adjusted_auc
from modeling.evaluation.method import Method, Plan
from modeling.evaluation.shortcuts import beyond_held
from modeling.evaluation.summary import evaluate
from modeling.fitting.cohort import Cohort
from modeling.fitting.held_out import HeldOut
from modeling.methods import registry
from modeling.methods.combined import JOINT
from modeling.records.estimate import Estimate
from modeling.records.outputs import HELD, HELD_WITH_METHOD, MEAN, Outputs
from modeling.representations.base import Representation, Row
from modeling.representations.columns import Counts, Measures
from modeling.representations.counts import RawCounts
from modeling.representations.measured import Measured
from modeling.representations.table import Table
from modeling.statistics import auc
from modeling.statistics.rates import held_out_rates

SIZES = ((20, 20), (50, 50), (200, 200), (13, 50))
TARGETS = (0.5, 0.75, 0.95)
FEATURES = 20
VALUES = Extractor("values", Source.TEXT, Shape.MEASURES, dict)
AS_GIVEN = Representation("values", "Values", Row.PARTICIPANT, (VALUES,), lambda _: Measured(VALUES))
METHOD = Method("simulated", "Simulated", "", "", (AS_GIVEN,), (LOGISTIC,), for_numbers=(AS_GIVEN,))
JOINED = replace(
    METHOD, classifiers=(JOINT,), blend={"values": 1.0}, defaults={"repeats": 3, "representations": ("values",)}
)
COUNTS = Extractor("counts", Source.TEXT, Shape.COUNTS, dict)
COUNTED = replace(AS_GIVEN, needs=(COUNTS,), build_counts=lambda _: RawCounts(COUNTS))
SHIPPED = [each for method in registry.METHODS.values() for each in method.classifiers]
METHODS = {
    each.key: replace(METHOD, classifiers=(each,), representations=(COUNTED if each.takes_counts else AS_GIVEN,))
    for each in SHIPPED
} | {"plain": METHOD, "joint": JOINED}
NEW_PEOPLE = 400


def draw(sizes: tuple[int, int], gap: float, rng: np.random.Generator, features: int) -> tuple[Cohort, np.ndarray]:
    y = np.repeat([1, 0], sizes)
    X = rng.normal(size=(len(y), features)) + y[:, None] * gap / np.sqrt(features)
    return Cohort(as_table(X), y, ["control", "case"]), X


def as_table(X: np.ndarray, **facts: Any) -> Table:
    """The values also stand there as counts, of which every second falls as its value rises."""
    names = objects(f"{place:03}" for place in range(X.shape[1]))
    counts = sparse.csr_array((8 + 2.5 * X * (-1) ** np.arange(X.shape[1])).round().clip(0))
    return Table.of(range(len(X)), columns={VALUES.key: Measures(X, names), COUNTS.key: Counts(counts, names)}, **facts)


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
    plan, results = Plan.of(METHOD, seed=seed), []
    folds = make_folds(plan, cohort)
    for width in (features, features // 2):
        blocks, truths = [], []
        for fold in folds:
            weights = ridge(X[fold.training, :width], cohort.y[fold.training])
            scores = X[fold.held_out, :width] @ weights
            blocks.append((fold.held_out, np.column_stack((-scores, scores))))
            truths.append(true_auc(weights, gap, features))
        results += [auc.auc(blocks, cohort.y, cohort.people.cv_group), np.mean(truths)]
    return tuple(results)


def trials(trial: Callable[[int], Any], seeds: range) -> list[Any]:
    with ProcessPoolExecutor(int(os.environ.get("PROCESSES", 0)) or None) as pool:
        return list(pool.map(trial, seeds, chunksize=5))


def share(intervals: Sequence[Estimate], value: float) -> float:
    return float(np.mean([interval["low"] <= value <= interval["high"] for interval in intervals]))


def simulate(sizes: tuple[int, int], target: float, features: int, seeds: range) -> list[tuple]:
    return trials(partial(one_cohort, sizes, gap_for(sizes, target, features), features), seeds)


def covered(results: list[tuple]) -> tuple[float, float, float, float]:
    """The expected AUC, and how often it is covered: by the interval, the paired one, and the plain bootstrap's."""
    truth, other_truth = np.mean([each[1] for each in results]), np.mean([each[3] for each in results])

    # The influence function's norm is the standard error that a bootstrap of the participants converges to.
    plain = np.mean([abs(each[0].value - truth) <= auc.Z * np.linalg.norm(each[0].influence) for each in results])
    paired = share([auc.difference(each[0], each[2]) for each in results], truth - other_truth)
    return truth, share([each[0].interval() for each in results], truth), paired, plain


def intervals(cohorts: int, features: int = FEATURES) -> None:
    print(
        "| Cases, controls | Expected AUC | Covered | Paired difference covered | Plain bootstrap |"
        "\n|---|---|---|---|---|"
    )
    for sizes, target in product(SIZES, TARGETS):
        truth, *shares = covered(simulate(sizes, target, features, range(10**6, 10**6 + cohorts)))
        print(f"| {sizes[0]}, {sizes[1]} | {truth:.2f} | " + " | ".join(f"{s:.1%}" for s in shares) + " |", flush=True)


def scored(plan: Plan, cohort: Cohort, classifier: str, new: Table | None = None) -> tuple[HeldOut, list[Any]]:
    """The held-out scores, and what the first repeat's models say of new people."""
    folds, outputs, of_new, X = make_folds(plan, cohort), [], [], cohort.samples[VALUES].matrix
    for number, fold in enumerate(folds):
        if classifier == "plain":
            scores = X[fold.held_out] @ ridge(X[fold.training], cohort.y[fold.training])
            outputs.append({person: Outputs([-s, s]) for person, s in zip(fold.held_out, scores, strict=True)})
            continue
        with fitting("A fold"):
            model, held_out = fit_fold(plan, cohort, fold, number)
            said, mean = model.predict(held_out), {MEAN: [cohort.outcomes[fold.training].mean()]}
        rows = zip(said.people.tolist(), said.margins, said.probabilities, said.decisions, strict=True)
        outputs.append({person: Outputs(*row, shortcuts=mean) for person, *row in rows})
        if new and not fold.repeat:
            of_new.append(model.predict(new))
    return HeldOut.of(cohort, folds, outputs), of_new


def one_confounded(fact: str, people: int, classifier: str, seed: int) -> tuple[Estimate, Estimate]:
    """The plain and the adjusted AUC. A fact goes with the label and moves the features; "none" has a real effect."""
    rng, y = np.random.default_rng([seed, people, 1]), np.arange(people) % 2
    facts = {
        "age": rng.normal(50, 10, people),
        "gender": rng.choice(["female", "male"], people),
        "site": rng.choice(["a", "b"], people),
        "transcriber": rng.choice(["a", "b", "c", "d"], people),
    }
    usual = np.where(rng.random(people) < 0.8, y, 1 - y)
    cause = 0.7 * y
    if fact == "age":
        facts["age"] += 12 * y
        cause = np.tanh((facts["age"] - 56) / 20) * 2
    elif fact == "site":
        facts["site"], cause = usual.astype(str), usual
    elif fact == "transcriber":
        level = 2 * usual + rng.integers(2, size=people)
        facts["transcriber"], cause = level.astype(str), level / 2
    X = rng.normal(size=(people, FEATURES)) + cause[:, None] * rng.uniform(1, 4) / np.sqrt(FEATURES)
    if fact == "site":  # as when one site's transcripts hold a phrase of their own
        X = np.column_stack((rng.normal(size=(people, FEATURES - 1)), 3 * cause))
    cohort = Cohort(as_table(X, **facts), y, ["control", "case"])
    held, _ = scored(Plan.of(METHODS[classifier], seed=seed), cohort, classifier)
    return auc.interval(held.auc()), adjusted_auc(cohort, held, []).metrics.get("auc")


def confounds(cohorts: int, classifier: str) -> None:
    print("| Confound | People | Plain interval covers 0.5 | Adjusted | No overlap |\n|---|---|---|---|---|")
    for fact, people in product(("site", "age", "transcriber"), (40, 120, 400)):
        plain, adjusted = zip(*trials(partial(one_confounded, fact, people, classifier), range(cohorts)), strict=True)
        known = [interval for interval in adjusted if interval]
        shares = (share(plain, 0.5), share(known, 0.5), 1 - len(known) / cohorts)
        print(f"| {fact} | {people} | " + " | ".join(f"{value:.1%}" for value in shares) + " |", flush=True)
    for people in (40, 120):
        pairs = trials(partial(one_confounded, "none", people, classifier), range(cohorts))
        plain, adjusted = np.mean([[end["high"] - end["low"] for end in pair] for pair in pairs if pair[1]], axis=0)
        print(f"An effect, no confound, {people} people: the adjusted interval is {adjusted / plain - 1:.1%} wider.")


def one_tuned(features: int, people: int, gap: float, classifier: str, seed: int) -> dict[str, tuple[Estimate, float]]:
    """Each metric's interval, beside what the same models reach on new people."""
    rng = np.random.default_rng([seed, people])
    cohort, new = (draw((size // 2, size // 2), gap, rng, features)[0] for size in (people, NEW_PEOPLE))
    held, said = scored(Plan.of(METHODS[classifier], seed=seed), cohort, classifier, new.samples)
    rates = held_out_rates(held.y, held.decisions(), held.cv_group, held.auc(), 2).overall()
    return {
        "AUC": (auc.interval(held.auc()), np.mean([auc.fold_auc(one.margins, new.y) for one in said])),
        "Sensitivity": (rates["sensitivity"], np.mean([one.decisions[new.y == 1] == 1 for one in said])),
        "Specificity": (rates["specificity"], np.mean([one.decisions[new.y == 0] == 0 for one in said])),
    }


def one_score(people: int, gap: float, classifier: str, seed: int) -> dict[str, tuple[Estimate, float]]:
    rng = np.random.default_rng([seed, people, 1])
    X = rng.normal(size=(people + NEW_PEOPLE, FEATURES))
    target = gap / 2 * X.mean(axis=1) * np.sqrt(FEATURES) + rng.normal(size=len(X))
    cohort = Cohort(as_table(X[:people]), np.zeros(people, dtype=np.intp), ["score"], target=target[:people])
    held, said = scored(
        Plan.of(registry.for_scores(METHODS[classifier]), seed=seed), cohort, classifier, as_table(X[people:])
    )
    error = np.mean([(one.margins[:, 0] - target[people:]) ** 2 for one in said])
    return {"R²": (held.regression().metrics()["r2"], 1 - error / target[people:].var(ddof=1))}


def one_adjusted_score(people: int, gap: float, classifier: str, seed: int) -> dict[str, tuple[Estimate, float]]:
    """The group moves both the score and the features. With a gap, the features also say more than the group does."""
    rng, everyone = np.random.default_rng([seed, people, 2]), np.arange(people + NEW_PEOPLE)
    own, is_patient = rng.normal(size=(len(everyone), FEATURES)), everyone % 2
    target = 2 * is_patient + gap / 2 * own.mean(axis=1) * np.sqrt(FEATURES) + rng.normal(size=len(everyone))
    X, group = own + is_patient[:, None] * np.linspace(-0.6, 1.2, FEATURES), objects(map(str, is_patient))
    table = as_table(X[:people], group=group[:people])
    cohort = Cohort(table, np.zeros(people, dtype=np.intp), ["score"], target=target[:people])
    plan, errors = Plan.of(registry.for_scores(METHODS[classifier]), seed=seed, repeats=2), []
    for number, fold in enumerate(make_folds(plan, cohort)[:5]):
        with fitting("A fold"):
            model = fit_fold(plan, cohort, fold, number)[0]
            said = beyond_held({"group": group}, model, everyone[people:], model.predict(as_table(X[people:])).margins)
        errors.append([np.mean((said[key][:, 0] - target[people:]) ** 2) for key in (HELD_WITH_METHOD, HELD)])
    together, alone = np.mean(errors, axis=0)
    return {"Adjusted R²": (evaluate(plan, cohort).adjusted.metrics["r2"], 1 - together / alone)}


def tuned(trial: Callable[..., Any], cohorts: int, classifier: str, sizes: Sequence[int]) -> None:
    for people, gap in product(sizes, (0, 1.5)):
        results, cells = trials(partial(trial, people, gap, classifier), range(cohorts)), []
        for name in results[0]:
            intervals, truths = zip(*(result[name] for result in results), strict=True)
            cells.append(f"{name} of {np.mean(truths):z.2f} covered in {share(intervals, np.mean(truths)):.1%}")
        print(f"{people} people, gap {gap}: {'; '.join(cells)}", flush=True)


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
    p = np.array(trials(one_test, range(cohorts)))
    print(
        f"Of {cohorts} null cohorts, 19 shuffles each: "
        f"p ≤ 0.05 in {np.mean(p <= 0.05):.1%}, ≤ 0.2 in {np.mean(p <= 0.2):.1%}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help="intervals, confounds, tuned, scores, adjusted or permutation"
    )
    parser.add_argument("--cohorts", type=int, default=400, help="for each row")
    parser.add_argument("--classifier", choices=METHODS, default="joint", help="joint is the combined method's")
    parser.add_argument("--people", type=int, nargs="+", default=(40, 160), help="for tuned and scores")
    parser.add_argument("--features", type=int, default=FEATURES, help="for tuned")
    asked = parser.parse_args()
    parts = {
        "intervals": lambda: intervals(asked.cohorts),
        "confounds": lambda: confounds(asked.cohorts, asked.classifier),
        "tuned": lambda: tuned(partial(one_tuned, asked.features), asked.cohorts, asked.classifier, asked.people),
        "scores": lambda: tuned(one_score, asked.cohorts, asked.classifier, asked.people),
        "adjusted": lambda: tuned(one_adjusted_score, asked.cohorts, asked.classifier, asked.people),
        "permutation": lambda: permutation(asked.cohorts),
    }
    for name in asked.parts or parts:
        parts[name]()
