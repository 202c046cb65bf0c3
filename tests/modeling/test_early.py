import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from features.text.personal import PERSONAL_TERMS
from loquela.errors import UserError
from modeling.classifiers.standard import LOGISTIC
from modeling.early import decisions
from modeling.early import metrics as early_metrics
from modeling.early import replay as early_replay
from modeling.early.metrics import NEVER, alerts, exactly, majority, with_intervals
from modeling.early.replay import replay
from modeling.early.running import Block, running
from modeling.early.timelines import Steps, in_order
from modeling.evaluation.designs import DESIGNS, make_folds
from modeling.evaluation.engine import fit_fold, fitting
from modeling.evaluation.method import Plan
from modeling.evaluation.summary import evaluate
from modeling.methods.personal import PERSONAL
from modeling.methods.registry import METHODS
from modeling.representations.base import Row
from modeling.representations.columns import Items
from modeling.representations.table import Table
from tests.modeling import cohorts
from tests.modeling.test_leakage import plan_for

NAN = np.nan


def personal(design="participants", **options):
    return plan_for("personal", design, **{"early": "writings", "representations": "dpp-expei"} | options)


def first_fold(plan, cohort):
    with fitting("The fold"):
        return fit_fold(plan, cohort, make_folds(plan, cohort)[0], 0)


def lengthened(samples, sizes):
    """Timelines of these sizes, drawn from all the given samples."""
    rows = np.random.default_rng(0).integers(len(samples), size=sum(sizes))
    person = np.repeat(np.unique(samples.person)[: len(sizes)], sizes)
    numbers = np.arange(len(rows))
    return replace(samples.take(rows), person=person, cv_group=person, sample=numbers, order=numbers * 1.0)


def assert_replay_is_prediction(model, samples, mode="writings"):
    courses = replay(model, samples, mode)
    place = np.arange(len(samples)) - np.searchsorted(samples.person, samples.person)
    assert sorted(courses) == np.unique(samples.person).tolist()
    for seen in np.unique(np.concatenate([course.seen for course in courses.values()])):
        expected = model.predict(samples.take(place < seen))
        for person, margins, decision in zip(expected.people, expected.margins, expected.decisions, strict=True):
            for step in np.flatnonzero(courses[person].seen == seen):
                assert courses[person].margins[step] == pytest.approx(margins, abs=1e-4)
                assert (courses[person].log_odds[step] > 0) == decision


def test_the_published_values_of_the_two_trivial_rules():
    case = np.arange(401) < 52
    nobody, everybody = exactly(case, np.full(401, NEVER)), exactly(case, np.ones(401))
    found = (nobody["erde5"], nobody["erde50"], everybody["erde5"], everybody["erde50"])
    assert found == pytest.approx((0.129676, 0.129676, 0.115192, 0.112860), abs=1e-6)
    assert (nobody["f1"], nobody["f_latency"], np.isnan(nobody["latency"])) == (0, 0, True)


def test_the_measures_of_eight_people():
    found = with_intervals(np.arange(8) < 3, np.array([1, 10, NEVER, 4, NEVER, NEVER, NEVER, NEVER]), 1)
    expected = {"erde5": 0.298287, "erde50": 0.171875, "latency": 5.5, "speed": 0.982457, "f_latency": 0.654971}
    assert {name: found[name]["value"] for name in expected} == pytest.approx(expected, abs=1e-6)
    assert all(each["low"] < each["value"] < each["high"] for each in found.values())


def test_intervals_cover_the_truth(monkeypatch):
    def drawn(people, rng):
        case = np.arange(people) % 4 == 0
        return case, np.where(rng.random(people) < np.where(case, 0.8, 0.2), rng.geometric(0.1, people), NEVER)

    monkeypatch.setattr(early_metrics, "DRAWS", 500)
    rng = np.random.default_rng(0)
    truth, trials = (
        exactly(*drawn(200_000, rng)),
        [with_intervals(*drawn(100, rng), design_effect=1) for _ in range(150)],
    )
    for name, value in truth.items():
        assert 0.9 <= np.mean([each[name]["low"] <= value <= each[name]["high"] for each in trials]) < 1, name


def test_c1_alerts_at_the_first_positive_and_c2_at_the_second():
    log_odds, seen = np.array([-1, 2, -1, 1, 0]), np.array([2, 4, 6, 8, 10])
    assert alerts(log_odds, seen, "c1", [0, 1.5, 2]).tolist() == [4, 4, NEVER]
    assert alerts(log_odds, seen, "c2", [0, 1.5, 2]).tolist() == [8, NEVER, NEVER]


def test_a_person_is_alerted_once_most_of_their_replays_have_been():
    assert [majority(each) for each in ([9, 2, NEVER], [1, NEVER, NEVER], [1, NEVER], [3])] == [9, NEVER, NEVER, 3]


def test_chunks_are_tenths_and_a_short_timeline_has_one_for_each_writing():
    steps = Steps.of(np.repeat([0, 1, 2], [3, 25, 1]), "chunks")
    assert steps.seen.tolist() == [1, 2, 3, 3, 5, 8, 10, 13, 15, 18, 20, 23, 25, 1]


@pytest.mark.parametrize(
    ("date", "order", "expected"),
    [
        ([30, 10, 20], [1, 2, 3], [1, 2, 0]),
        ([10, 10, 5], [2, 1, 3], [2, 1, 0]),
        ([10, 10, 10], [NAN] * 3, [0, 1, 2]),
        ([10, NAN, 20], [2, 1, 3], [1, 0, 2]),
        ([20, NAN, 10], [NAN, 2, NAN], [2, 0, 1]),
    ],
    ids=["dated", "ties-by-order", "ties-as-imported", "a-missing-date", "undated-last"],
)
def test_time_order(date, order, expected):
    assert in_order(Table.of([0, 0, 0], date=date, order=order)).sample.tolist() == expected


def test_no_order_is_invented():
    y, first = cohorts.labels(0), np.arange(108) == 0
    with pytest.raises(UserError, match="1 of these 108 has neither a date nor an order"):
        make_folds(personal(), cohorts.described(y, order=np.where(first, NAN, 1)))
    with pytest.raises(UserError, match="two classes, not 3"):
        make_folds(personal(), cohorts.described(np.arange(36) % 3))


def test_observations_that_span_samples_are_not_replayed():
    with pytest.raises(UserError, match="cannot be replayed"):
        make_folds(plan_for("speech", early="writings"), cohorts.described(cohorts.labels(0)))


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(early_replay, "FEWEST_STEPS_A_BLOCK", 4)
    monkeypatch.setattr(early_replay, "MOST_STEPS_A_BLOCK", 4)
    monkeypatch.setattr(early_replay, "WRITINGS_A_BLOCK", 24)


@pytest.mark.parametrize("key", [key for key in METHODS if key != "speech"])
def test_every_text_methods_replay_is_its_prediction_from_the_text_so_far(key, small_blocks):
    plan = plan_for(key)
    model, held_out = first_fold(plan, cohorts.speakers(plan, cohorts.labels(0)))
    assert_replay_is_prediction(model, lengthened(held_out, [6, 1, 3]))


@pytest.mark.parametrize(
    ("key", "options"),
    [
        ("personal", {"adjust": True}),
        ("personal", {"representations": "gain-tf"}),
        ("pos", {"classifiers": "bayes"}),
        ("personal", {"representations": "dpp-expei"}),
        ("tfidf", {"classifiers": "svm"}),
        ("tfidf", {"classifiers": "forest"}),
    ],
)
def test_so_it_is_in_chunks_and_with_other_settings(key, options, small_blocks):
    plan = plan_for(key, **options)
    model, held_out = first_fold(plan, cohorts.speakers(plan, cohorts.labels(0)))
    assert_replay_is_prediction(model, lengthened(held_out, [23, 1, 3]), "chunks")


@pytest.mark.parametrize("row", [Row.SAMPLE, Row.PARTICIPANT])
def test_so_it_is_for_measures_with_gaps_and_a_model_for_each_gender(row, small_blocks):
    y, rng = cohorts.labels(0, 90), np.random.default_rng(0)
    X = np.where(rng.random((90 * 5, 3)) < 0.3, NAN, rng.normal(size=(90 * 5, 3)) + np.repeat(y, 5)[:, None])
    plan = Plan.of(cohorts.numeric_method(LOGISTIC, row=row), separate="gender")
    model, held_out = first_fold(plan, cohorts.numeric(y, X))
    assert len(model.parts) == 2
    assert_replay_is_prediction(model, held_out)


def test_a_column_without_a_sum_lists_the_samples_so_far():
    steps = Steps.of(np.array([0, 0, 0, 1]), "writings")
    joined = running(Items.of("abcd"), 4, Block.cut(steps.first, steps.end, 2))
    assert ["".join(row) for block in joined for row in block.values] == ["a", "ab", "abc", "d"]


@pytest.mark.parametrize("mode", ["chunks", "writings"])
def test_a_later_writing_never_changes_an_earlier_score(mode):
    plan = personal()
    model, held_out = first_fold(plan, cohorts.speakers(plan, cohorts.labels(0)))
    samples = lengthened(held_out, [30])
    edited = replace(samples, columns=samples.take(np.r_[:18, [0] * 12]).columns)
    (before,), (after,) = (replay(model, each, mode).values() for each in (samples, edited))
    assert (before.log_odds == after.log_odds).tolist() == (before.seen <= 18).tolist()


@pytest.mark.parametrize("adjust", [False, True], ids=["products", "features"])
def test_2000_writings_are_each_tallied_once_in_bounded_memory(adjust, monkeypatch):
    plan = personal(adjust=adjust)
    model, held_out = first_fold(plan, cohorts.speakers(plan, cohorts.labels(0)))
    transformer, tallied, peaks = model.pooled.best.features.transformer, [], []
    tallies = transformer.tallies
    replay(model, held_out, "writings")  # compiles
    monkeypatch.setattr(transformer, "tallies", lambda table: tallied.append(len(table)) or tallies(table))
    for people in (4, 12):
        samples = lengthened(held_out, [2000] * people)
        tracemalloc.start()
        courses = replay(model, samples, "writings")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert sum(tallied) == 16 * 2000
    assert peaks[1] < 1.5 * peaks[0]
    assert [course.margins[-1] for course in courses.values()] == pytest.approx(
        model.predict(samples).margins, abs=1e-6
    )


def drifting(y, voices=None):
    """Cases share a voice in their last sample only."""
    cohort, voices = cohorts.described(y), voices or {}
    keys = [(500 if y[n] and story == 2 else voices.get(n, n), story) for n in range(len(y)) for story in range(3)]
    column = cohorts.COLUMN_OF[PERSONAL_TERMS.shape].of(cohorts.value(PERSONAL_TERMS, *key) for key in keys)
    return replace(cohort, samples=replace(cohort.samples, columns={PERSONAL_TERMS.key: column}))


def test_a_tuned_threshold_owes_nothing_to_held_out_people():
    plan, y = personal(early_threshold="erde50"), cohorts.labels(0)
    cohort = drifting(y)
    fold = make_folds(plan, cohort)[0]
    other = drifting(np.where(np.isin(np.arange(36), fold.held_out), 1 - y, y), dict.fromkeys(fold.held_out, 999))
    with fitting("The fold"):
        first, second = (
            decisions.replays(*fit_fold(plan, each, fold, 0))[fold.held_out[0]] for each in (cohort, other)
        )
    assert first["thresholds"] == second["thresholds"] != {"c1": 0, "c2": 0}


@pytest.mark.parametrize("design", DESIGNS)
def test_every_design_gives_plain_metrics_beside_the_trivial_rules(design):
    mode = "chunks" if design in ("sites", "stories") else "writings"
    summary = evaluate(personal(design, early=mode, inner_folds=2), drifting(cohorts.labels(0)))
    found = json.loads(json.dumps(summary.model_dump(include={"replay"}), allow_nan=False))
    assert found["replay"]["rule"] == "c1"
    found["early"] = found["replay"]["rules"]["c1"]["metrics"]
    assert found["early"]["erde50"].keys() == summary.metrics["auc"].keys()
    assert found["replay"]["progress"][-1]["auc"] == pytest.approx(summary.metrics["auc"])
    assert found["replay"]["progress"][-1]["sensitivity"]["value"] == found["early"]["sensitivity"]["value"]
    assert [each["erde50"]["value"] for each in found["replay"]["baselines"].values()] == pytest.approx([0.25, 0.5])


def test_a_late_signal_is_found_late():
    summary = evaluate(Plan.of(PERSONAL, early="writings", folds=3, repeats=1), drifting(cohorts.labels(0)))
    points = summary.replay.progress
    assert [point["seen"] for point in points] == [1, 2, None]
    assert points[0]["auc"]["value"] < 0.7 < 0.9 < points[-1]["auc"]["value"]
    assert summary.replay.rules["c1"]["metrics"]["latency"]["value"] == 3
