from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.formula.api import mixedlm
from statsmodels.stats.meta_analysis import combine_effects

from modeling.arrays import objects
from modeling.measures import follow_up
from modeling.measures.sample_values import SampleValues
from modeling.representations.columns import Measures
from modeling.representations.table import Table
from modeling.statistics import associations


def values_of(matrix, person, first, **facts):
    table = Table.of(person, columns={"values": Measures(matrix, objects(map(str, range(matrix.shape[1]))))}, **facts)
    return SampleValues(table, np.arange(len(table)), first, [], {})


def test_a_correlation_equals_spearmans():
    x, y = np.random.default_rng(0).normal(size=(2, 30)).cumsum(axis=0)
    found, p = associations.correlation(x, y, np.empty((30, 0)), np.arange(30))
    assert (found["value"], p) == pytest.approx(tuple(stats.spearmanr(x, y)))


def test_pooling_groups_does_not_make_a_correlation():
    rng, patient = np.random.default_rng(0), np.arange(200) % 2
    measure, score = rng.normal(size=(2, 200)) + 4 * patient
    values = values_of(
        measure[:, None], range(200), np.ones(200, bool), group=patient.astype(str), covariates={"s": score}
    )
    (entry,) = follow_up.with_score(follow_up.first_visits(values, ["0", "1"]), "s")
    assert entry["estimate"]["low"] < 0 < entry["estimate"]["high"] < 0.3 < 0.7 < stats.spearmanr(measure, score)[0]


def test_change_equals_statsmodels_mixed_model_and_the_paired_test():
    rng, person, later = np.random.default_rng(0), np.repeat(np.arange(40), 2), np.tile([0, 1], 40)
    group = np.array(["A", "B"])[person % 2]
    measure = rng.normal(size=40)[person] + 0.5 * later * (group == "B") + rng.normal(size=80) * 0.5
    labels = dict(enumerate(np.array(["V1", "V2"])[later].tolist()))
    course = follow_up.Course(
        values_of(measure[:, None], person, later == 0, group=group), labels, ["V1", "V2"], ["A", "B"]
    )
    data = pd.DataFrame({"measure": measure, "later": later, "group": group})
    direct = mixedlm("measure ~ later * group", data, groups=person).fit()
    ours = [term["value"] for term, _ in course.model(0, ["A", "B"]).values()]
    assert ours == pytest.approx(direct.params[["later", "group[T.B]", "later:group[T.B]"]].tolist())
    paired = {name: stats.ttest_rel(*measure[group == name].reshape(-1, 2).T).pvalue for name in "AB"}
    assert {entry["group"]: entry["p"] for entry in course.changes()} == pytest.approx(paired)


def test_the_mixed_model_of_eight_people_gives_the_paired_tests_p():
    person, later = np.repeat(np.arange(8), 2), np.tile([0.0, 1], 8)
    measure = np.random.default_rng(0).normal(size=16) + 3 * person
    (term, p), paired = associations.mixed_model(measure, {"later": later}, person)["later"], measure.reshape(-1, 2).T
    direct = stats.ttest_rel(paired[1], paired[0])
    assert [p, term["low"], term["high"]] == pytest.approx([direct.pvalue, *direct.confidence_interval()], rel=1e-4)


@pytest.mark.parametrize("between", [0.3, 1, 4])
def test_the_mixed_model_equals_statsmodels_when_visits_are_missing(between):
    rng = np.random.default_rng(1)
    person = np.sort(rng.integers(0, 150, 400))
    terms = {"visit": rng.integers(0, 2, 400) * 1.0, "group": person % 2 * 1.0}
    measure = 1000 + between * rng.normal(size=150)[person] + 0.2 * terms["visit"] + rng.normal(size=400)
    direct = mixedlm("measure ~ visit + group", pd.DataFrame(terms | {"measure": measure}), groups=person).fit()
    for name, (term, p) in associations.mixed_model(measure, terms, person).items():
        assert term["value"] == pytest.approx(direct.params[name], abs=1e-4)
        people = len(set(person))
        freedom = {"visit": len(person) - people - 1, "group": people - 2}[name]
        reach = stats.t.ppf(0.975, freedom) * direct.bse[name]
        expected = [reach, 2 * stats.t.sf(abs(direct.tvalues[name]), freedom)]
        assert [term["high"] - term["value"], p] == pytest.approx(expected, abs=0.005)
        del terms[name]
    assert not terms


def test_reliability_equals_the_value_from_an_analysis_of_variance():
    """Mean squares between people, 6.4, and of error, 0.6, give 5.8 / 7.0."""
    first, second = np.array([1.0, 2, 3, 4, 5, 6]), np.array([3.0, 2, 5, 4, 7, 6])
    people = 2 * np.var((first + second) / 2, ddof=1)
    error = np.var(first - second, ddof=1) / 2
    assert (people, error) == pytest.approx((6.4, 0.6))
    assert associations.reliability(first, second)["value"] == pytest.approx(5.8 / 7.0)


def test_the_mean_across_sites_equals_statsmodels():
    effects, errors = np.array([0.1, 0.9, 0.5, 1.4]), np.array([0.2, 0.3, 0.25, 0.4])
    ours, theirs = associations.across_sites(effects, errors), combine_effects(effects, errors**2, method_re="dl")
    assert (ours["estimate"]["value"], ours["i2"]) == pytest.approx((theirs.mean_effect_re, theirs.i2))


def test_a_story_told_at_only_one_visit_is_no_change():
    rng, person = np.random.default_rng(0), np.repeat(np.arange(20), 3)
    story, later = np.tile(["both", "once", "both"], 20), np.tile([0, 0, 1], 20)
    measure = rng.normal(size=60) + 50 * (story == "once")
    values = values_of(measure[:, None], person, later == 0, group=["A"] * 60, story=story)
    labels = {visit: f"V{visit % 2 + 1}" for visit in range(40)}
    course = follow_up.Course(replace(values, visit=2 * person + later), labels, ["V1", "V2"], ["A"])
    assert course.changes()[0]["p"] == pytest.approx(stats.ttest_rel(measure[::3], measure[2::3]).pvalue)


def test_another_story_at_each_visit_does_not_pass_for_change():
    person, later = np.repeat(np.arange(20), 2), np.tile([0, 1], 20)
    measure = np.random.default_rng(0).normal(size=40) + 3 * later
    facts = {"group": ["A"] * 40, "story": np.array(["frog", "Cinderella"])[later]}
    labels = dict(enumerate(np.array(["V1", "V2"])[later].tolist()))
    course = follow_up.Course(values_of(measure[:, None], person, later == 0, **facts), labels, ["V1", "V2"], ["A"])
    assert course.changes() == []
