"""The engine's numbers beside plain scikit-learn's, and beside values worked out separately."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight

from features.text.tags import TAGS
from features.text.words import WORDS
from loquela.errors import UserError
from modeling.classifiers import standard, trees
from modeling.classifiers.discriminant import FISHER
from modeling.classifiers.svm import Svm
from modeling.classifiers.trees import AdaBoost, RandomForest
from modeling.evaluation import checks
from modeling.evaluation.designs import make_folds
from modeling.evaluation.engine import fit_fold
from modeling.evaluation.method import Plan
from modeling.evaluation.summary import evaluate
from modeling.fitting import steps
from modeling.methods.pos import POS, tag_probabilities
from modeling.representations.base import Row
from modeling.representations.columns import Counts
from modeling.representations.counts import TfIdf
from modeling.representations.table import Table
from modeling.statistics import auc
from modeling.statistics.rates import Rates
from tests.modeling.cohorts import labels, numeric, numeric_method

PLAIN = {
    "knn": lambda seed: KNeighborsClassifier(weights="distance"),
    "svm": lambda seed: SVC(class_weight="balanced"),
    "forest": lambda seed: RandomForestClassifier(class_weight="balanced", random_state=seed),
    "adaboost": lambda seed: AdaBoostClassifier(random_state=seed),
    "logistic": lambda seed: LogisticRegression(class_weight="balanced", max_iter=500),
}


def signal(y, strength=0.7, seed=0, width=6):
    return np.random.default_rng(seed).normal(size=(len(y), width)) + strength * y[:, None]


def logistic(design="participants", **options):
    return Plan.of(numeric_method(standard.LOGISTIC), design, **{"repeats": 2} | options)


@pytest.mark.parametrize("classifier", standard.ALL[1:], ids=lambda classifier: classifier.key)
def test_the_auc_equals_a_plain_grid_searchs_on_the_same_folds(classifier):
    y = labels(0, 54) if classifier.key == "adaboost" else np.repeat([1, 0], [18, 36])  # AdaBoost has no class_weight
    X, plan = signal(y), Plan.of(numeric_method(classifier), folds=3, repeats=1)
    cohort, plain = numeric(y, X), []
    for number, fold in enumerate(make_folds(plan, cohort)):
        tuned = fit_fold(plan, cohort, fold, number)[0].pooled
        unit_rows = FunctionTransformer(lambda Z: Z / np.sqrt(6))
        search = GridSearchCV(
            Pipeline(
                [("z", StandardScaler()), ("cv_group", unit_rows), ("c", PLAIN[classifier.key](tuned.setup.seed))]
            ),
            [{f"c__{name}": [value] for name, value in cell.items()} for cell in steps.cells(classifier)],
            scoring="roc_auc",
            cv=PredefinedSplit(tuned.inner_fold),
            refit=lambda results: int(np.argmax(results["mean_test_score"].round(10))),
        ).fit(X[fold.training], y[fold.training])
        assert {f"c__{name}": value for name, value in tuned.best.params.items()} == search.best_params_
        plain.append(search.score(X[fold.held_out], y[fold.held_out]))
    assert evaluate(plan, cohort).metrics["auc"]["value"] == pytest.approx(np.mean(plain), abs=1e-9)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("classes", [2, 3])
def test_the_lean_classifiers_equal_scikit_learns(form, classes):
    rng = np.random.default_rng(0)
    y = rng.permutation(np.arange(50) ** 2 % 7 % classes)
    X = form(rng.poisson(0.5 + 0.3 * y[:, None], size=(50, 30)).astype(float))
    weights = compute_sample_weight("balanced", y)
    for ours, theirs, method in (
        (RandomForest(20, 2, 5), RandomForestClassifier(20, min_samples_leaf=2, random_state=5), "predict_proba"),
        (AdaBoost(20, 5), AdaBoostClassifier(n_estimators=20, random_state=5), "decision_function"),
        (Svm("rbf", 10), SVC(C=10, gamma="scale"), "decision_function"),
    ):
        found = [
            getattr(each.fit(X[:40], y[:40], sample_weight=weights[:40]), method)(X[40:]) for each in (ours, theirs)
        ]
        assert found[0] == pytest.approx(found[1], abs=1e-6)


@pytest.mark.parametrize("rows", [12, 90, trees.MOST_ROWS + 1])
@pytest.mark.parametrize("leaf", [1, 3])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_forest_equals_scikit_learns_among_constant_tied_and_negative_values(rows, leaf, weighted):
    rng, y = np.random.default_rng(rows), np.arange(rows) % 3
    X = rng.normal(size=(2 * rows, 40)).round(1) * (rng.random((2 * rows, 40)) < np.linspace(0, 1.1, 40))
    X[:, 20], weights = 7, rng.uniform(0.5, 2, rows) if weighted else None
    ours, theirs = RandomForest(10, leaf, 5), RandomForestClassifier(10, min_samples_leaf=leaf, random_state=5)
    shares = [each.fit(X[:rows], y, sample_weight=weights).predict_proba(X[rows:]) for each in (ours, theirs)]
    assert shares[0] == pytest.approx(shares[1], abs=1e-12)


def test_tfidf_equals_scikit_learns():
    counts = np.random.default_rng(0).poisson(1.5, size=(12, 9))
    rows = [{f"w{column}": int(n) for column, n in enumerate(row) if n} for row in counts]
    table = Table.of(range(12), columns={WORDS.key: Counts.of(rows)})
    assert TfIdf(WORDS).fit_transform(table).toarray() == pytest.approx(
        TfidfTransformer(sublinear_tf=True).fit_transform(counts).toarray()
    )


def test_tag_probabilities_and_bayes_posteriors_equal_values_worked_out_separately():
    """Controls hold 12 nouns and 4 verbs; cases, 3 and 9. Smoothed by one: 13/18, 5/18 and 4/14, 10/14."""
    tags = [
        {"NOUN|Number=Sing": 4, "NOUN|Number=Plur": 3, "VERB": 1},
        {"NOUN|Number=Sing": 5, "VERB": 3},
        {"NOUN|Number=Sing": 1, "VERB": 5},
        {"NOUN|Number=Plur": 2, "VERB": 4},
    ]
    y, table = np.array([0, 0, 1, 1]), Table.of(range(4), columns={TAGS.key: Counts.of(tags)})
    assert tag_probabilities(table[TAGS], y, table.cv_group)[0] == pytest.approx(
        np.array([[3 / 16, 9 / 16, 4 / 16], [2 / 12, 1 / 12, 9 / 12]])
    )
    setup = Plan.of(POS).setup()
    meta = POS.representations[0].build_counts(setup).fit(table)
    bayes = standard.NAIVE_BAYES.build(setup).fit(meta.transform(table), y)
    new = Table.of([0], columns={TAGS.key: Counts.of([{"NOUN|Case=Gen": 2, "VERB": 1, "ADJ": 7}])})
    control, case = (13 / 18) ** 2 * (5 / 18), (4 / 14) ** 2 * (10 / 14)
    assert bayes.predict_proba(meta.transform(new))[0, 1] == pytest.approx(case / (case + control))


def test_auc_compares_people_only_within_a_fold():
    y = np.array([0, 1, 0, 1, 1, 0])
    case = np.array([0.0, 1.0, 100.0, 101.0, 99.0, 99.0])
    scores = np.column_stack((-case, case))
    found = auc.auc([(np.arange(2), scores[:2]), (np.arange(2, 6), scores[2:])], y, np.arange(6))
    assert found.value == pytest.approx(np.average([1, roc_auc_score(y[2:], case[2:])], weights=[0.5, 1]))


def test_a_perfect_score_on_few_people_still_has_an_interval():
    y = labels(0, 24)
    metrics = evaluate(logistic(), numeric(y, signal(y, 10))).metrics
    assert [(metrics[name]["value"], metrics[name]["low"] < 0.95) for name in ("auc", "f1")] == [(1, True)] * 2


def test_rates_and_predictive_values_follow_from_the_matrix():
    rates = Rates([[45, 5], [3, 9]], 1)
    found = {name: estimate["value"] for name, estimate in rates.overall().items()}
    assert (found["sensitivity"], found["specificity"], found["balanced_accuracy"]) == pytest.approx((0.75, 0.9, 0.825))
    assert found["f1"] == pytest.approx(f1_score([0] * 50 + [1] * 12, [0] * 45 + [1] * 5 + [0] * 3 + [1] * 9))
    assert rates.predictive_values(1, 0.01)["positive"]["value"] == pytest.approx(0.0075 / (0.0075 + 0.099))


def test_the_headline_is_the_choice_made_inside_the_folds_and_not_the_best_cell():
    y = labels(3, 48)
    plan = Plan.of(numeric_method(standard.NEIGHBOURS, standard.SVM, standard.LOGISTIC), repeats=2)
    summary = evaluate(plan, numeric(y, signal(y, 0)))
    assert summary.metrics["auc"]["value"] < max(each.metrics["auc"]["value"] for each in summary.candidates)
    assert sum(each.chosen for each in summary.candidates) == pytest.approx(1)


@pytest.mark.parametrize("design", ["participants", "leave-one-out"])
@pytest.mark.parametrize(("confound", "shortcut"), [("age", "demographics"), ("site", "site")])
def test_a_planted_confound_is_reported(design, confound, shortcut):
    rng, y = np.random.default_rng(0), labels(0, 60)
    cause = np.where(rng.random(60) < 0.9, y, 1 - y)
    facts = {"age": 40 + 20 * cause + rng.normal(size=60)} if confound == "age" else {"site": cause.astype(str)}
    summary = evaluate(logistic(design), numeric(y, signal(cause, 2), **facts))
    assert summary.metrics["auc"]["low"] > 0.5
    assert summary.shortcuts[shortcut].metrics["auc"]["low"] > 0.5
    assert summary.held_equal == [confound]
    assert summary.sentence.startswith((f"With {confound} held equal, this analysis could not", "These data cannot"))


def test_regressing_out_a_confound_removes_its_signal():
    rng, y = np.random.default_rng(0), labels(0, 90)
    age = 40 + 15 * y + rng.normal(size=90) * 6
    cohort = numeric(y, signal(age / 10, 1), age=age)
    plain, adjusted = (evaluate(logistic(adjust=adjust), cohort).metrics["auc"] for adjust in (False, True))
    assert plain["low"] > 0.7 > 0.5 > adjusted["low"]


def test_a_real_signal_is_a_gain_over_the_covariates():
    y = labels(0, 90)
    summary = evaluate(logistic(), numeric(y, signal(y, 1)))
    assert summary.gain["low"] > 0
    assert summary.sentence.endswith("people correctly.")


def test_a_small_class_is_not_ignored():
    y = np.repeat([1, 0], [13, 50])
    assert evaluate(logistic(), numeric(y, signal(y, 1))).metrics["sensitivity"]["value"] > 0.7


def test_three_classes_and_sample_rows():
    y = np.arange(60) % 3
    X = np.eye(3)[np.repeat(y, 3)] * 2 + np.random.default_rng(0).normal(size=(180, 3))
    summary = evaluate(Plan.of(numeric_method(standard.LOGISTIC, row=Row.SAMPLE), repeats=1), numeric(y, X))
    assert np.sum(summary.confusion["matrix"], axis=1).tolist() == [20, 20, 20]
    assert min(each["auc"]["value"] for each in summary.classes) > 0.9
    assert [each.name for each in summary.subgroups["story"]] == ["story 0", "story 1", "story 2"]


def test_separate_models_find_an_effect_that_runs_opposite_ways_by_gender():
    y = np.arange(120) // 2 % 2
    cohort = numeric(y, signal(y ^ (np.arange(120) % 2), 1.5))
    pooled, apart = (evaluate(logistic(separate=s), cohort).metrics["auc"]["value"] for s in ("none", "gender"))
    assert pooled < 0.65 < 0.9 < apart


def test_a_failed_fold_fails_the_run_with_its_cause():
    y = labels(0)
    method = numeric_method(
        standard.Classifier("bad", "Bad", lambda _: LogisticRegression(solver="liblinear", l1_ratio=0.5))
    )
    with pytest.raises(UserError, match=r"Fold 1 failed: .*elasticnet"):
        evaluate(Plan.of(method), numeric(y, signal(y)))


def test_the_permutation_test_and_the_learning_curve_see_a_real_signal(monkeypatch):
    monkeypatch.setattr(checks, "PERMUTATIONS", 19)
    y = labels(0, 60)
    plan, cohort = logistic(folds=3), numeric(y, signal(y, 0.5, width=30))
    assert checks.run_check("permutation", plan, cohort)["p"] == 1 / 20
    first, *_, last = checks.run_check("learning", plan, cohort)["points"]
    assert (first["people"], last["people"], first["score"]["value"] < last["score"]["value"]) == (8, 40, True)


def test_a_feature_that_is_constant_within_most_folds_classes_still_sets_a_threshold():
    y = np.arange(24) % 2
    X = 4.0 + y[:, None]
    X[1] = 6
    plan = Plan.of(numeric_method(FISHER), folds=3, repeats=1)
    assert evaluate(plan, numeric(y, X)).metrics["balanced_accuracy"]["value"] == 1
