"""ANOVA, genetic programming and the Bayesian classifiers, on plain matrices."""

import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from modeling.classifiers.bayesian import DiagonalMixture, FullGaussian, NaiveGaussian, OptimalThreshold, UniformBins
from modeling.classifiers.expressions import DIVIDE, MOST_HEIGHT, MOST_NODES, height, values, written
from modeling.classifiers.genetic import GeneticClassifier
from modeling.representations.selectors import AnovaPruning, GeneticSelection

BAYESIAN = [UniformBins(), OptimalThreshold(), NaiveGaussian(), DiagonalMixture(), FullGaussian()]


def noise(rows=200, columns=60, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


@pytest.mark.slow
def test_genetic_programming_finds_planted_features_among_hundreds():
    X = noise(195, 724)
    y = X[:, 5] - X[:, 300] + X[:, 700] > 0
    selection = GeneticSelection(GeneticClassifier(), runs=5, count=3, random_state=0).fit(X, y)
    assert selection.get_support(indices=True).tolist() == [5, 300, 700]


def test_it_finds_an_interaction_that_no_single_feature_shows():
    X, unseen = noise(300, 20), noise(300, 20, seed=1)
    fitted = GeneticClassifier(1000, 15, random_state=0).fit(X, X[:, 3] * X[:, 11] > 0)
    assert fitted.score(unseen, unseen[:, 3] * unseen[:, 11] > 0) > 0.9


def test_a_seed_decides_the_whole_run():
    X, y = noise(), np.arange(200) % 2
    first, again, other = (GeneticClassifier(200, 8, random_state=seed).fit(X, y).evolved_[0] for seed in (1, 1, 2))
    assert (first.tree.tolist(), first.history.tolist()) == (again.tree.tolist(), again.history.tolist())
    assert first.tree.tolist() != other.tree.tolist()


@pytest.mark.parametrize("seed", range(4))
def test_the_written_expression_is_the_classifier_and_keeps_the_limits(seed):
    X, y = noise(seed=seed), np.arange(200) % 2
    fitted = GeneticClassifier(300, 40, most_features=6, random_state=seed).fit(X, y)
    (evolved,), (text,) = fitted.evolved_, fitted.expressions([f"x[{n}]" for n in range(60)])
    assert len(evolved.features) <= 6
    assert len(evolved.tree) <= MOST_NODES
    assert height(evolved.tree[None], 0, len(evolved.tree), np.empty(MOST_NODES, np.intp)) <= MOST_HEIGHT
    assert evolved.accuracy == pytest.approx(fitted.score(X, y))
    assert evolved.accuracy == evolved.history[:, 2].max() > evolved.history[0, 2]
    assert all(f"x[{n}]" in text for n in evolved.features)


def test_an_expression_is_written_as_it_is_computed_and_division_is_protected():
    rng, X, constants = np.random.default_rng(0), noise(9, 3) + 5, np.array([2.5])
    for _ in range(50):
        trees = [[int(leaf)] for leaf in rng.integers(4, size=6)]
        while len(trees) > 1:
            trees.append([*trees.pop(rng.integers(len(trees))), *trees.pop(), -1 - int(rng.integers(4))])
        tree = np.array(trees[0], np.int32)
        code = written(tree, "abc", constants).translate(str.maketrans("−×÷", "-*/"))
        if "-" not in code or "/" not in code:  # a difference can be a zero divisor
            assert values(tree, X, constants) == pytest.approx(
                eval(code, dict(zip("abc", X.T, strict=True))), 1e-3, 1e-3
            )
    assert values(np.array([0, 1, DIVIDE], np.int32), np.array([[3.0, 0], [3, 2]]), constants).tolist() == [1, 1.5]


def test_weights_decide_which_rows_the_tree_gets_right():
    X, y = np.tile([[-1.0], [1.0]], (20, 1)), np.r_[np.tile([0, 1], 15), np.tile([1, 0], 5)]
    fitted = GeneticClassifier(50, 3, random_state=0).fit(X, y, np.r_[np.ones(30), np.full(10, 9)])
    assert fitted.predict([[-1], [1]]).tolist() == [1, 0]


def test_anova_agrees_with_scipy_and_drops_copies_constants_and_the_mostly_missing():
    X, y = noise(90, 6), np.arange(90) % 3
    X[:, 0] += y
    X[:, 1], X[:, 2], X[:, 3] = X[:, 0], 7, np.where(np.arange(90) < 60, np.nan, X[:, 0])
    X[:5, 4] = np.nan
    pruning = AnovaPruning(0.001).fit(X, y)
    expected = stats.f_oneway(*(X[y == label][:, [0, 4, 5]] for label in range(3)), nan_policy="omit").pvalue
    assert pruning.pvalues_[[0, 4, 5]] == pytest.approx(expected)
    assert pruning.get_support(indices=True).tolist() == [0]


def test_anova_by_speaker_is_not_fooled_by_repeated_rows():
    speaker = np.repeat(np.arange(30), 13)
    X, y = noise(30, 400)[speaker] + 0.1 * noise(390, 400, seed=1), speaker % 2
    assert AnovaPruning().fit(X, y).get_support().mean() > 0.4
    assert AnovaPruning().fit(X, y, speaker).get_support().mean() < 0.09


@pytest.mark.parametrize("classifier", [*BAYESIAN, GeneticClassifier(300, 10, random_state=0)], ids=repr)
def test_each_classifier_learns_three_named_classes_in_a_pipeline(classifier):
    X, label = noise(150, 30), np.arange(150) % 3
    X[:, :3] += 4 * np.eye(3)[label]
    X[:, 3], X[0, 0] = 1, np.nan
    selection = GeneticSelection(GeneticClassifier(100, 4), 2, 3, random_state=0)
    pipeline = make_pipeline(AnovaPruning(), selection, classifier)
    assert cross_val_score(pipeline, X, np.array(["a", "b", "c"])[label], cv=3).mean() > 0.85


@pytest.mark.parametrize("classifier", BAYESIAN, ids=repr)
def test_probabilities_are_finite_with_sparse_input_and_a_class_of_one(classifier):
    X = sparse.csr_array(noise(6, 4).clip(0))
    assert clone(classifier).fit(X, [0, 0, 0, 0, 0, 1]).predict_proba(X * 100).sum(axis=1) == pytest.approx(1)


def test_the_gaussians_are_the_textbook_ones():
    X, y = noise(40, 3) @ noise(3, 3, seed=1), np.arange(40) % 2
    for classifier, shape in ((NaiveGaussian(), np.eye(3)), (FullGaussian(0), 1)):
        normals = [stats.multivariate_normal(X[y == k].mean(axis=0), np.cov(X[y == k].T) * shape) for k in (0, 1)]
        logs = classifier.fit(X, y).predict_joint_log_proba(X)
        assert logs[:, 1] - logs[:, 0] == pytest.approx(normals[1].logpdf(X) - normals[0].logpdf(X))


def test_the_threshold_lies_in_the_gap_however_skewed_the_feature():
    X, y = np.array([[1.0], [2], [3], [4], [5], [1000]]), [0, 0, 0, 1, 1, 1]
    assert OptimalThreshold().fit(X, y).predict([[3.4], [3.6]]).tolist() == [0, 1]
    assert UniformBins(2).fit(X, y).predict([[3.6], [600]]).tolist() == [0, 1]


def test_only_the_mixture_sees_two_clusters_in_a_class():
    corner = np.random.default_rng(0).choice([-3, 3], (200, 2))
    X, y = corner + noise(200, 2), corner.prod(axis=1) > 0
    assert DiagonalMixture().fit(X, y).score(X, y) > 0.97
    assert NaiveGaussian().fit(X, y).score(X, y) < 0.75
