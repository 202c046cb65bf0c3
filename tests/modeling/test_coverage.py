"""Seeded guards of what benchmarks/coverage.py measures at length."""

import numpy as np
import pytest

from benchmarks import coverage
from modeling.evaluation.checks import permutation
from modeling.representations.table import Table


@pytest.mark.parametrize("gap", [0, 1.5])
def test_the_aucs_interval_covers_the_truth_where_the_usual_one_does_not(gap):
    _, covered, _, usual = coverage.covered([coverage.one_cohort((20, 20), gap, 20, seed) for seed in range(120)])
    assert usual < 0.9 < covered < 1


@pytest.mark.slow
@pytest.mark.parametrize("fact", ["site", "age", "transcriber"])
def test_the_adjusted_interval_covers_chance_where_the_plain_one_does_not(fact):
    plain, adjusted = zip(*(coverage.one_confounded(fact, 120, "plain", seed) for seed in range(200)), strict=True)
    assert coverage.share(plain, 0.5) < 0.5 < 0.92 < coverage.share(adjusted, 0.5) < 1


def test_shuffling_holds_the_tests_level_under_families_and_a_confounded_stratum():
    rng, family, stratum = np.random.default_rng(0), np.repeat(np.arange(20), 2), np.repeat([0, 1], 20)
    people, y = Table.of(range(40), cv_group=family), np.repeat([1] * 7 + [0] * 3 + [1] * 3 + [0] * 7, 2)
    shuffled = np.array([y[permutation(people, rng, stratum)] for _ in range(199)])
    scores = rng.normal(size=(40, 1000)) + 2 * rng.normal(size=(20, 1000))[family] - 3 * stratum[:, None]
    p = (1 + (shuffled @ scores >= y @ scores).sum(axis=0)) / 200
    assert np.mean(p <= 0.05) == pytest.approx(0.05, abs=0.025)


def test_the_discriminant_decides_better_than_chance_with_as_many_features_as_training_people():
    results = [coverage.one_tuned(20, 40, 2.5, "lda", seed) for seed in range(3)]
    on_new_people = [[result[name][1] for name in ("Sensitivity", "Specificity")] for result in results]
    assert np.mean(on_new_people) > 0.75
