from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error, r2_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from loquela.errors import UserError
from modeling.classifiers.regressors import RIDGE
from modeling.classifiers.standard import LOGISTIC
from modeling.evaluation.designs import make_folds
from modeling.evaluation.engine import fit_fold
from modeling.evaluation.method import Plan
from modeling.evaluation.summary import evaluate
from modeling.methods.registry import for_scores
from tests.modeling.cohorts import labels, numeric, numeric_method

CLASSES = numeric_method(LOGISTIC)
NUMBERS = for_scores(replace(CLASSES, for_numbers=CLASSES.representations))
POOLED = replace(CLASSES, representations=(replace(CLASSES.representations[0], across_languages=True),))


def scored(strength, seed=0, people=60):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(people, 5))
    target = 70 + 10 * (strength * X[:, 0] + rng.normal(size=people))
    return replace(numeric(np.zeros(people, dtype=int), X), target=target, classes=["PANSS"]), X


@pytest.mark.parametrize("model", ["ridge", "forest"])
def test_regression_scores_equal_a_plain_pipelines(model):
    (cohort, X), plan = scored(1.5), Plan.of(NUMBERS, repeats=1, folds=3, classifiers=model)
    predicted, y = np.empty(60), cohort.target
    for number, fold in enumerate(make_folds(plan, cohort)):
        tuned = fit_fold(plan, cohort, fold, number)[0].pooled
        forest = RandomForestRegressor(min_samples_leaf=3, max_features="sqrt", random_state=tuned.setup.seed)
        last, grid = (Ridge(), {"m__alpha": list(RIDGE.grid["alpha"])}) if model == "ridge" else (forest, {})
        steps = [("z", StandardScaler()), ("cv_group", FunctionTransformer(lambda Z: Z / np.sqrt(5))), ("m", last)]
        search = GridSearchCV(
            Pipeline(steps), grid, scoring="neg_mean_squared_error", cv=PredefinedSplit(tuned.inner_fold)
        )
        weights = {"m__sample_weight": np.ones(len(fold.training))}
        predicted[fold.held_out] = search.fit(X[fold.training], y[fold.training], **weights).predict(X[fold.held_out])
    metrics = evaluate(plan, cohort).metrics
    assert metrics["r2"]["value"] == pytest.approx(r2_score(y, predicted))
    assert metrics["mae"]["value"] == pytest.approx(mean_absolute_error(y, predicted))
    assert metrics["r2"]["low"] > 0


@pytest.mark.parametrize("design", ["participants", "leave-one-out", "sites"])
def test_a_random_target_gives_no_skill(design):
    summaries = [evaluate(Plan.of(NUMBERS, design, repeats=1), scored(0, seed, 30)[0]) for seed in range(4)]
    assert np.mean([summary.metrics["r2"]["value"] for summary in summaries]) < 0.02
    assert all("did not predict PANSS" in summary.sentence for summary in summaries)


def test_a_method_that_needs_classes_says_so():
    with pytest.raises(UserError, match="cannot predict a score"):
        for_scores(CLASSES)


def two_languages(effect, seed=0):
    """Most cases speak Spanish, and the languages differ in every feature."""
    rng, y = np.random.default_rng(seed), labels(seed, 120)
    spanish = np.where(rng.random(120) < 0.85, y, 1 - y)
    X = rng.normal(size=(120, 8)) + 3 * spanish[:, None] + effect * y[:, None]
    return numeric(y, X, language=np.array(["en", "es"])[spanish])


@pytest.mark.parametrize("method", [POOLED, CLASSES], ids=["pooled", "per-language"])
def test_where_only_the_language_differs_by_group_the_run_says_so_and_claims_no_effect(method):
    summary = evaluate(Plan.of(method, repeats=2), two_languages(0))
    assert "could not tell case from control" in summary.sentence
    assert "The groups differ in the language spoken" in summary.warnings[0]
    assert summary.shortcuts["language"].metrics["auc"]["low"] > 0.6
    assert summary.metrics["balanced_accuracy"]["low"] < 0.5


def test_a_real_effect_survives_pooling_and_is_given_per_language():
    summary = evaluate(Plan.of(POOLED, repeats=1), two_languages(1))
    assert [(each.name, each.metrics["auc"]["low"] > 0.6) for each in summary.subgroups["language"]] == [
        ("en", True),
        ("es", True),
    ]


def test_holding_out_a_site_that_has_its_own_language_is_reported_or_refused():
    y = labels(0, 60)
    cohort = numeric(y, np.random.default_rng(0).normal(size=(60, 4)), language=["en"] * 40 + ["es"] * 20)
    assert any('"c" also holds out Spanish' in line for line in evaluate(Plan.of(POOLED, "sites"), cohort).warnings)
    with pytest.raises(UserError, match="Each language needs its own model"):
        make_folds(Plan.of(CLASSES, "sites"), cohort)
