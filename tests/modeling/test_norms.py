"""Norms: their calibration in simulation, and what the pages and tables make of them."""

import io

import numpy as np
import pytest
from scipy import stats

from loquela.errors import UserError
from modeling.measures import norm_table
from modeling.statistics.norms import Norms, People, held_out_z


def aged(ages):
    return People(np.asarray(ages, dtype=float), np.empty((len(ages), 0)))


def growing(ages, noise):
    """Like MLU: it rises ever more slowly, and its spread rises with it."""
    return 1 + 3 * np.log(ages)[:, None] + (0.3 + 0.08 * ages)[:, None] * noise


@pytest.mark.parametrize(
    ("controls", "truth"),
    [
        (15, lambda ages, noise: ages[:, None] + noise),
        (150, growing),
        (150, lambda ages, noise: np.exp(0.1 * ages[:, None] + 0.5 * noise)),
    ],
    ids=["few", "curved and widening", "skewed"],
)
def test_new_controls_have_standard_normal_scores_at_every_age(controls, truth):
    rng, cohorts = np.random.default_rng(0), 600  # each column is a cohort of its own
    ages = np.linspace(3, 10, controls)
    norms = Norms(aged(ages), truth(ages, rng.normal(size=(controls, cohorts))))
    for age in (3.2, 5, 8, 9.8):
        new = np.full(30, age)
        z = norms.z(aged(new), truth(new, rng.normal(size=(30, cohorts))))
        assert (z.mean(), z.std()) == pytest.approx((0, 1), abs=0.08)
        assert (z < -1.6449).mean() == pytest.approx(0.05, abs=0.015)


def test_without_age_a_score_is_crawford_and_howells_test():
    values = np.random.default_rng(0).normal(size=(12, 1))
    t = (2 - values.mean()) / (values.std(ddof=1) * np.sqrt(1 + 1 / 12))
    norms = Norms(aged(np.zeros(12)), values)
    assert norms.z(aged([0]), np.array([[2.0]]))[0, 0] == pytest.approx(stats.norm.ppf(stats.t.cdf(t, 11)))
    assert norms.z(aged([0]), norms.quantile(aged([0]), 0.05))[0, 0] == pytest.approx(-1.6449, abs=1e-3)


def test_a_control_is_scored_without_their_own_values_or_their_relatives():
    ages, values = np.linspace(3, 9, 20), np.random.default_rng(0).normal(size=(20, 1))
    values[:2] = 6
    family = np.array([0, *range(19)])
    z = held_out_z(aged(ages), values, family, aged(ages), values, family)
    assert z[:2] == pytest.approx(Norms(aged(ages[2:]), values[2:]).z(aged(ages[:2]), values[:2]))


def test_too_few_or_identical_controls_give_no_score():
    values = np.column_stack(
        (np.ones(12), np.r_[np.arange(9.0), [np.nan] * 3], np.full(12, np.nan), np.arange(12.0) % 5)
    )
    z = Norms(aged(np.arange(12)), values).z(aged([4]), np.ones((1, 4)))
    assert np.isnan(z).tolist() == [[True, True, True, False]]


@pytest.mark.parametrize(
    ("rows", "ages"),
    [
        ("mlu_words,3;0,3;5,1,1\nmlu_words,3;6,3;11,2,1", {2.99: None, 3.45: 1, 3.5: 2, 3.99: 2, 4: None}),
        ("mlu_words,60,69,1,1\nmlu_words,70,79,2,1", {69.9: 1, 70: 2, 79.9: 2, 80: None}),
        ("mlu_words,3,4,1,1\nmlu_words,4,5,2,1", {3.9: 1, 4: 2, 5.1: None}),
    ],
)
def test_a_tables_bands_cover_the_ages_that_they_name(rows, ages):
    (bands,) = norm_table.read("n.csv", f"Norms\nMeasure,Age from,Age to,Mean,SD\n{rows}".encode()).bands.values()
    assert {age: next((band.mean for band in bands if band.holds(age, "")), None) for age in ages} == ages


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("measure,mean\nx,1", "needs the columns"),
        ("measure,age_from,age_to,mean,sd\nx,3,4,1,0", "row 2: the mean and the standard deviation"),
        ("measure,age_from,age_to,mean,sd\nx,3,6,1,1\nx,5,8,1,1", "cover the age 5"),
    ],
)
def test_a_faulty_table_is_refused_and_the_earlier_one_stays(study, content, message):
    norm_table.store(study, "old.csv", io.BytesIO(b"measure,age_from,age_to,mean,sd\nx,3,4,1,1"), None)
    with pytest.raises(UserError, match=message):
        norm_table.store(study, "new.csv", io.BytesIO(content.encode()), None)
    assert norm_table.stored(study).name == "old.csv"
