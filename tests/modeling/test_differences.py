import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.multitest import multipletests

from modeling.statistics.differences import differences, false_discovery_rates

NONE = np.empty((40, 0))
EXPOSED = np.arange(40) < 20


def test_without_covariates_it_is_hedges_g_and_the_t_test():
    values = np.random.default_rng(0).normal(size=(40, 3)) + EXPOSED[:, None] * [0, 0.5, 2]
    found, test = differences(values, EXPOSED, NONE, np.arange(40)), stats.ttest_ind(values[:20], values[20:])
    assert found.p == pytest.approx(test.pvalue)
    assert found.g == pytest.approx(test.statistic * np.sqrt(2 / 20) * (1 - 3 / (4 * 40 - 9)))


def test_people_seen_at_both_levels_give_the_paired_test():
    rng = np.random.default_rng(1)
    values = np.tile(rng.normal(size=(20, 2)) * 3, (2, 1)) + rng.normal(size=(40, 2))
    found = differences(values, EXPOSED, NONE, np.arange(40) % 20)
    assert found.p == pytest.approx(stats.ttest_rel(values[:20], values[20:]).pvalue)


def test_adjusting_gives_the_regression_coefficient_among_those_with_a_value():
    rng = np.random.default_rng(2)
    age = rng.normal(size=(40, 1)) + 2 * EXPOSED[:, None]
    values = age + rng.normal(size=(40, 2)) / 2
    values[::7, 1] = np.nan
    found = differences(values, EXPOSED, np.hstack((age, 2 * age)), np.arange(40))
    for column in range(2):
        fit = sm.OLS(values[:, column], np.column_stack((EXPOSED, age, np.ones(40))), missing="drop").fit(
            cov_type="HC2"
        )
        assert found.difference[column] == pytest.approx(fit.params[0])
        assert found.p[column] == pytest.approx(2 * stats.t.sf(abs(fit.tvalues[0]), 20), abs=0.02)
    assert (differences(values, EXPOSED, NONE, np.arange(40)).low > 0).all()
    assert (found.low < 0).all()


def test_intervals_cover_the_truth_with_families_and_unequal_groups():
    rng, cv_group = np.random.default_rng(3), np.arange(60) // 3
    exposed = cv_group < 6
    values = (rng.normal(size=(20, 4000))[cv_group] + rng.normal(size=(60, 4000))) / np.sqrt(2) + 0.8 * exposed[:, None]
    found = differences(values, exposed, rng.normal(size=(60, 2)), cv_group)
    assert 0.935 < np.mean((found.low < 0.8) & (found.high > 0.8)) < 0.975


@pytest.mark.filterwarnings("error")
def test_what_cannot_be_estimated_is_missing():
    values = np.column_stack((np.full(40, 0.1), np.zeros(40), np.where(np.arange(40) > 17, np.arange(40), np.nan)))
    assert np.isnan(differences(values, EXPOSED, NONE, np.arange(40)).p).all()
    assert np.isnan(differences(np.arange(40.0)[:, None], EXPOSED, EXPOSED[:, None] * 1.0, np.arange(40)).g).all()


def test_false_discovery_rates_equal_statsmodels():
    p = np.array([[0.001, np.nan, 0.04], [0.5, 0.03, 0.2]])
    assert false_discovery_rates(p)[np.isfinite(p)] == pytest.approx(
        multipletests(p[np.isfinite(p)], method="fdr_bh")[1]
    )
