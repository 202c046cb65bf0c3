"""What must hold for every registered method."""

from dataclasses import replace

import numpy as np
import pytest

from modeling.classifiers.standard import NEIGHBOURS
from modeling.evaluation import checks
from modeling.evaluation.designs import DESIGNS, make_folds
from modeling.evaluation.engine import fit_fold, fitting
from modeling.evaluation.method import Plan
from modeling.fitting.cohort import Fold
from modeling.fitting.held_out import HeldOut
from modeling.fitting.splitting import OverlapError
from modeling.methods.registry import METHODS
from modeling.records.outputs import Outputs
from modeling.representations.base import Row
from tests.modeling import cohorts

# Settings that make a method's tests quick.
QUICK = {
    "combined": {"representations": "tfidf,fragments,narrow,discourse"},
    "speech": {"budget": "quick", "classifiers": "gaussian"},
}
WITHOUT = {"combined": {"pretrained": False}}
# Settings under which the papers' protocol has the most to exploit.
OPTIMISTIC = {
    "pos": {"classifiers": "knn"},
    "lexicon": {"classifiers": "knn"},
    "speech": {"classifiers": "bins,mixture,multivariate"},
}
TOO_SIMPLE_TO_OVERFIT = set()  # methods with so few features that even a leaky protocol finds nothing
LARGEST_LEAK, MOST_FOLDS = 0.005, 12
every_method = pytest.mark.parametrize("key", METHODS)


def plan_for(key, design="participants", **options):
    return Plan.of(METHODS[key], design, **{"folds": 3, "repeats": 1} | QUICK.get(key, {}) | options)


def fitted_state(plan, cohort, fold, probe):
    """All that can be observed of a fold's models: choices, features, inner scores, and scores for fixed samples."""
    with fitting("The fold"):
        model, held_out = fit_fold(plan, cohort, fold, 0)
        state = [
            model.inner_margins().tolist(),
            model.predict(held_out.take(np.isin(held_out.person, probe))).probabilities.tolist(),
        ]
        for tuned in model.parts.values():
            for key, fitted in tuned.candidates.items():
                margins = model.predict(held_out.take(np.isin(held_out.person, probe)), key).margins
                state.append(
                    (key, fitted.params, fitted.inner_cv_score, fitted.feature_names.tolist(), margins.tolist())
                )
    return state


@pytest.mark.parametrize(
    "key", [pytest.param(key, marks=pytest.mark.slow) if key == "combined" else key for key in METHODS]
)
@pytest.mark.parametrize("options", [{}, {"balance": "smote", "adjust": True}], ids=["default", "smote-adjusted"])
def test_a_held_out_persons_label_and_text_change_nothing_fitted(key, options):
    plan, y = (
        plan_for(key, representations="all", classifiers="all", **options | WITHOUT.get(key, {})),
        cohorts.labels(0),
    )
    y[:4] = 0  # unequal classes, so that SMOTE has work to do
    cohort = cohorts.speakers(plan, y)
    fold = make_folds(plan, cohort)[0]
    changed, probe = int(fold.held_out[0]), fold.held_out[1:]
    flipped = np.where(np.arange(len(y)) == changed, 1 - y, y)
    before = fitted_state(plan, cohort, fold, probe)
    assert fitted_state(plan, cohorts.speakers(plan, flipped, {changed: 999}), fold, probe) == before
    assert fitted_state(plan, cohorts.speakers(plan, y, {int(fold.training[0]): 999}), fold, probe) != before


def held_out_auc(plan, cohort):
    return checks.headline(plan, cohort, checks.scored_folds(plan, cohort, 1))["value"]


def leak(plan):
    """How far random labels score above chance, with no sampling error.

    Each fold is scored twice: as it is, and with its held-out people's labels reversed. If the models learn nothing of
    those labels, they rank the same people alike both times, and the two AUCs add up to exactly 1.
    """
    y = cohorts.labels(0)
    folds, aucs = checks.scored_folds(plan, cohorts.speakers(plan, y), 1)[:MOST_FOLDS], []
    for reverse in (False, True):
        outputs = []
        for number, fold in enumerate(folds):
            labels = np.where(np.isin(np.arange(len(y)), fold.held_out) & reverse, 1 - y, y)
            with fitting("The fold"):
                model, held_out = fit_fold(plan, cohorts.speakers(plan, labels), fold, number)
                said = model.predict(held_out)
            outputs.append(dict(zip(said.people.tolist(), map(Outputs, said.margins), strict=True)))
        aucs.append(HeldOut.of(cohorts.described(1 - y if reverse else y), folds, outputs).auc().value)
    return np.mean(aucs) - 0.5


@every_method
@pytest.mark.parametrize(
    "design", [d if d == "participants" else pytest.param(d, marks=pytest.mark.slow) for d in DESIGNS]
)
def test_random_labels_with_a_strong_speaker_signature_score_at_chance(key, design):
    assert abs(leak(plan_for(key, design))) < LARGEST_LEAK


def test_that_check_finds_a_small_planted_leak(monkeypatch):
    def with_one_held_out_person_in_training(fold, samples):
        training = np.isin(samples.person, [*fold.training, fold.held_out[0]])
        return samples.take(training), samples.take(np.isin(samples.person, fold.held_out)).blind()

    monkeypatch.setattr(Fold, "tables", with_one_held_out_person_in_training)
    assert LARGEST_LEAK < leak(plan_for("tfidf")) < 0.09


@pytest.mark.parametrize("key", [key for key in METHODS if key not in TOO_SIMPLE_TO_OVERFIT])
def test_the_papers_protocol_finds_a_signal_in_the_same_random_labels(key):
    plan = plan_for(key, folds=5, **OPTIMISTIC.get(key, {}))
    scores = [checks.run_check("optimism", plan, cohorts.speakers(plan, cohorts.labels(n)))["auc"] for n in range(3)]
    assert np.mean(scores) > 0.7


@pytest.mark.parametrize("design", DESIGNS)
def test_nearest_neighbours_on_samples_cannot_find_the_speaker(design):
    plan, scores = Plan.of(cohorts.numeric_method(replace(NEIGHBOURS, grid={}), row=Row.SAMPLE), design, repeats=1), []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X = np.repeat(rng.normal(size=(36, 8)) * 3, 3, axis=0) + rng.normal(size=(108, 8))
        scores.append(held_out_auc(plan, cohorts.numeric(cohorts.labels(seed), X)))
    assert np.mean(scores) == pytest.approx(0.5, abs=0.08)


def test_a_family_on_both_sides_is_an_error():
    cohort = cohorts.described(cohorts.labels(0), each=1, cv_group=np.arange(36) // 2)
    with pytest.raises(OverlapError):
        Fold(np.arange(1, 36), np.array([0])).tables(cohort.samples)
