"""The headline compares people who are alike."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from features.extractor import Material
from features.timing.measures import TURN_TIMING
from modeling.classifiers.standard import LOGISTIC
from modeling.evaluation.balance import differs
from modeling.evaluation.likeness import adjusted_auc
from modeling.evaluation.method import Plan
from modeling.evaluation.summary import evaluate
from modeling.fitting.cohort import Fold
from modeling.fitting.held_out import HeldOut
from modeling.methods.registry import for_scores
from modeling.records.outputs import Outputs
from modeling.representations.columns import Items
from studies.formats.records import Turn
from tests.modeling.cohorts import labels, numeric, numeric_method

CLASSES = numeric_method(replace(LOGISTIC, grid={}))
PLAN = Plan.of(CLASSES, repeats=2, inner_folds=2)


def confounded(fact, effect, people=120):
    """Most cases have one value of the fact, and the fact alone moves the first feature."""
    rng, y = np.random.default_rng(0), labels(0, people)
    cause = np.where(rng.random(people) < 0.85, y, 1 - y)
    values = np.array(["Ann", "Ben"])[cause]
    if fact == "age":
        cause = 1.5 * y + rng.normal(size=people)
        values = 50 + 8 * cause
    X = rng.normal(size=(people, 4)) + np.column_stack((3 * cause, effect * y, 0 * y, 0 * y))
    return numeric(y, X, **{fact: values})


@pytest.mark.parametrize("fact", ["site", "age", "transcriber", "interviewer"])
def test_a_confound_is_held_equal_and_a_real_effect_survives(fact):
    without, real = (evaluate(PLAN, confounded(fact, effect)) for effect in (0, 2))
    assert without.metrics["auc"]["low"] > 0.6
    assert without.held_equal == [fact]
    assert without.leading["low"] < 0.5 < without.leading["high"]
    assert without.gain["low"] < 0
    assert without.sentence.startswith(f"With {fact} held equal, this analysis could not tell")
    assert real.leading["low"] > 0.6


def test_the_summary_names_no_member_of_staff():
    assert "Ann" not in evaluate(PLAN, confounded("transcriber", 0)).model_dump_json()


def test_with_nothing_to_hold_equal_the_two_figures_agree():
    y = labels(0, 60)
    summary = evaluate(PLAN, numeric(y, np.random.default_rng(0).normal(size=(60, 4)) + y[:, None]))
    assert (summary.held_equal, summary.adjusted.compared, summary.leading) == ([], 1, summary.metrics["auc"])


@pytest.mark.parametrize("fact", ["site", "age"])
def test_groups_that_do_not_overlap_cannot_be_separated_from_the_fact(fact):
    rng, y = np.random.default_rng(0), labels(0, 60)
    values = y.astype(str) if fact == "site" else 40 + 20 * y + rng.uniform(0, 20, 60)
    summary = evaluate(PLAN, numeric(y, rng.normal(size=(60, 4)) + y[:, None], **{fact: values}))
    assert summary.sentence.startswith(f"These data cannot separate language from {fact},")
    assert (summary.leading["value"], summary.adjusted.compared) == (None, 0)


def test_the_adjusted_auc_is_the_weighted_mean_of_the_sites_own():
    rng = np.random.default_rng(0)
    y, site = np.repeat([1, 0, 1, 0, 0], [30, 10, 5, 25, 20]), np.repeat(["a", "b", "c"], [40, 30, 20])
    scores = rng.normal(size=90) + y + 2 * (site == "a")
    cohort = numeric(y, scores[:, None], site=site, age=np.full(90, np.nan))
    outputs = {person: Outputs([-score, score]) for person, score in enumerate(scores)}
    adjusted = adjusted_auc(cohort, HeldOut.of(cohort, [Fold(y[:0], np.arange(90))], [outputs]), [])
    own = [roc_auc_score(y[site == name], scores[site == name]) for name in "ab"]
    assert adjusted.metrics["auc"]["value"] == pytest.approx(np.average(own, weights=[30 * 10 / 40, 5 * 25 / 30]))
    assert adjusted.people == 70


def test_what_is_recorded_for_one_group_only_is_no_difference():
    y = np.repeat([0, 1], 20)
    assert not differs(np.where(y, "Ann", "").astype(object), y)
    assert not differs(np.where(y, np.arange(40.0), np.nan), y)


@pytest.mark.parametrize("effect", [0, 3])
def test_telling_patients_from_controls_does_not_pass_for_predicting_severity(effect):
    rng, patient = np.random.default_rng(0), labels(0, 90)
    within = rng.normal(size=90)
    X = rng.normal(size=(90, 3)) + np.column_stack((5 * patient, effect * within, 0 * within))
    cohort = numeric(0 * patient, X, group=np.array(["control", "patient"])[patient])
    cohort = replace(cohort, target=30 + 20 * patient + 4 * within, classes=["PANSS"])
    summary = evaluate(Plan.of(for_scores(replace(CLASSES, for_numbers=CLASSES.representations)), repeats=1), cohort)
    assert summary.metrics["r2"]["value"] > 0.5
    assert summary.held_equal == ["group"]
    assert (summary.leading["low"] > 0) == bool(effect)


def test_an_interviewer_who_speaks_more_with_cases_is_a_shortcut():
    def interview(questions):
        turns = [Turn("INV", False, coding={"length": 6}), Turn("PAR", True)] * questions
        return TURN_TIMING.compute(Material("en", "\n".join(["I see."] * questions), turns))

    rng, y = np.random.default_rng(0), labels(0, 60)
    cohort = numeric(y, rng.normal(size=(60, 4)))
    cohort.samples.columns[TURN_TIMING.key] = Items.of(map(interview, 3 + 6 * y + rng.integers(4, size=60)))
    assert any(warning.startswith("The interviewer alone tells") for warning in evaluate(PLAN, cohort).warnings)
