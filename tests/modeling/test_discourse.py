"""The discourse method's learned parts, each against a slow and plain way of doing the same."""

import math
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import balanced_accuracy_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from features.extractor import Material
from features.text.discourse.measures import DISCOURSE_MEASURES
from features.text.word_sequences import PLAIN_WORDS, TRIGRAMS, plain_words
from loquela.errors import UserError
from modeling.classifiers.discriminant import Fisher, LeftOut, stepwise
from modeling.evaluation.method import Plan
from modeling.evaluation.summary import evaluate
from modeling.methods.discourse import DISCOURSE
from modeling.methods.registry import for_scores
from modeling.representations.columns import Counts
from modeling.representations.discourse import lsa
from modeling.representations.discourse.features import Likelihoods
from modeling.representations.discourse.reference_corpus import ReferenceCorpus
from modeling.representations.discourse.semantic import Content, Near
from modeling.representations.table import Table
from modeling.statistics.rates import Rates
from tests.modeling import cohorts


def small_case(seed, classes=2, people=21, features=5):
    rng = np.random.default_rng(seed)
    y = np.minimum(np.arange(people) % (classes + 1), classes - 1)
    X = (rng.normal(size=(people, features)) + 0.8 * y[:, None] * rng.normal(size=features)) @ (
        np.eye(features) + 0.3 * rng.normal(size=(features, features))
    )
    return X * 10.0 ** rng.integers(-2, 3, features), y


def refitted(X, y, cv_group):
    return cross_val_predict(LinearDiscriminantAnalysis(), X, y, groups=cv_group, cv=LeaveOneGroupOut())


@pytest.mark.parametrize(("seed", "classes", "family"), [(0, 2, 1), (1, 2, 2), (2, 3, 1), (3, 2, 4)])
def test_stepwise_selects_and_predicts_as_refitting_scikit_learns_does(seed, classes, family):
    X, y = small_case(seed, classes)
    cv_group, chosen, reached = np.arange(len(y)) // family, [], -1
    fast = LeftOut(X, y, cv_group)
    for _ in range(4):
        tried = {f: refitted(X[:, [*chosen, f]], y, cv_group) for f in range(X.shape[1]) if f not in chosen}
        assert {f: fast.decisions()[:, f].tolist() for f in tried} == {f: p.tolist() for f, p in tried.items()}
        merits = {f: ((p == y).sum(), round(balanced_accuracy_score(y, p), 9)) for f, p in tried.items()}
        best = max(merits, key=merits.get)
        if merits[best][0] <= reached:
            break
        chosen, reached = [*chosen, best], merits[best][0]
        fast.add(best)
    assert stepwise(X, y, cv_group, 4) == chosen


@pytest.mark.parametrize("classes", [2, 3])
def test_fisher_gives_scikit_learns_probabilities(classes):
    X, y = small_case(4, classes)
    scores = Fisher().fit(X, y).decision_function(X)
    ours = np.exp(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))
    assert ours == pytest.approx(LinearDiscriminantAnalysis().fit(X, y).predict_proba(X), abs=1e-6)


@pytest.mark.filterwarnings("error")
def test_constant_collinear_and_missing_features_change_nothing():
    X, y = small_case(5, people=40)
    cv_group, junk = np.arange(40), [np.full(40, 3.0), np.full(40, np.nan), 2 * X[:, 0], -X[:, 1]]
    wider = np.column_stack([X, *junk])
    assert stepwise(wider, y, cv_group, 7) == stepwise(X, y, cv_group, 7)
    assert Fisher().fit(wider, y).predict(wider).tolist() == Fisher().fit(X, y).predict(X).tolist()
    assert stepwise(wider[:, 5:7], y, cv_group, 7) == [0]
    assert np.isfinite(Fisher().fit(wider[:, 5:7], y).decision_function(wider[:, 5:7])).all()


def test_a_feature_without_any_spread_inside_the_classes_is_used():
    X, y = small_case(6)
    X[:, 3] = y
    assert stepwise(X, y, np.arange(len(y)), 7) == [3]
    assert Fisher().fit(X, y).predict(X).tolist() == y.tolist()


@pytest.mark.parametrize(
    ("matrix", "accuracy"),
    [([[9, 2], [3, 21]], 85.7), ([[16, 3], [5, 24]], 83.3), ([[18, 12], [7, 46]], 77.1), ([[17, 2], [1, 10]], 90.0)],
)
def test_the_papers_tables_follow_from_their_confusion_matrices(matrix, accuracy):
    rates, sizes = Rates(matrix, 1).overall(), np.sum(matrix, axis=1)
    right = rates["specificity"]["value"] * sizes[0] + rates["sensitivity"]["value"] * sizes[1]
    assert round(100 * right / sizes.sum(), 1) == accuracy


def texts(count, seed=0, words=40, vocabulary=30):
    rng = random.Random(seed)
    names, weights = [f"w{n}" for n in range(vocabulary)], [1 / (n + 2) for n in range(vocabulary)]
    return [" ".join(rng.choices(names, weights, k=words)) for _ in range(count)]


def table_of(given, **facts):
    columns = {e.key: Counts.of(e.compute(Material("en", text)) for text in given) for e in (PLAIN_WORDS, TRIGRAMS)}
    return Table.of(range(len(given)), columns=columns, **facts)


def plain_likelihoods(text, corpus, prior):
    def trigrams(passage):
        words = ["^", "^", *plain_words(passage)]
        return [tuple(words[place : place + 3]) for place in range(len(words) - 2)]

    seen = [trigram[start:] for passage in corpus for trigram in trigrams(passage) for start in range(3)]
    whole, contexts, logs = Counter(seen), Counter(gram[:-1] for gram in seen), []
    for trigram in trigrams(text):
        chance = 1 / 50_000
        for start, weight in ((2, 1000), (1, prior), (0, prior)):
            chance = (whole[trigram[start:]] + weight * chance) / (contexts[trigram[start:-1]] + weight)
            logs.append(math.log(chance))
    return np.reshape(logs, (-1, 3)).mean(axis=0)


def test_nobody_is_scored_by_an_ngram_model_that_holds_them_or_their_family():
    given, cv_group = texts(6), [0, 1, 0, 2, 3, 3]
    model = Likelihoods(None, 5.0)
    found = model.fit_transform(table_of(given, cv_group=cv_group))
    for row, text in enumerate(given):
        others = [other for other, theirs in zip(given, cv_group, strict=True) if theirs != cv_group[row]]
        assert found[row] == pytest.approx(plain_likelihoods(text, others, 5))
    new, empty = model.transform(table_of(["W1 w0, unheard w2 w0", "?"]))
    assert new == pytest.approx(plain_likelihoods("w1 w0 unheard w2 w0", given, 5))
    assert np.isnan(empty).all()


def plain_space(corpus, dimensions):
    counts = [Counter(text.split()) for text in corpus]
    terms = sorted(term for term, users in Counter(term for each in counts for term in each).items() if users > 1)
    weights = []
    for term in terms:
        shares = np.array([each[term] for each in counts if term in each]) / sum(each[term] for each in counts)
        weights.append(1 + (shares * np.log(shares)).sum() / math.log(len(corpus)))

    def cells(given):
        return np.array([[math.log(1 + text.split().count(term)) for term in terms] for text in given]) * weights

    basis = np.linalg.svd(cells(corpus))[2][:dimensions].T
    return lambda given: cells(given) @ basis


@pytest.mark.parametrize("limit", ["", "_MOST_DENSE", "MOST_EXACT"])
def test_lsa_equals_a_full_decomposition_of_log_entropy_weights(limit, monkeypatch):
    if limit:
        monkeypatch.setattr(lsa, limit, 1)
    corpus, new = texts(14), texts(4, seed=1, vocabulary=40)
    ours, plain = (
        lsa.Space(table_of(corpus)[PLAIN_WORDS], 5).vectors(table_of(new)[PLAIN_WORDS]),
        plain_space(corpus, 5),
    )
    assert ours @ ours.T == pytest.approx(plain(new) @ plain(new).T)


def test_k_near_counts_cases_among_the_most_similar_outside_the_family():
    given, y, cv_group = texts(16), np.arange(16) % 2, np.arange(16) // 2
    given[1] = given[0]
    cosines = cosine_similarity(plain_space(given, 6)(given))
    cosines[cv_group[:, None] == cv_group] = -2
    found = Near(None, 6, 4).fit_transform(table_of(given, cv_group=cv_group), y)
    assert found[:, 1] == pytest.approx(np.sort(cosines)[:, -4:].mean(axis=1))
    nearest = np.argsort(-cosines, axis=1)[:, :4]
    untied = np.isin(nearest, [0, 1]).sum(axis=1) != 1
    assert found[untied, 0] == pytest.approx(y[nearest].mean(axis=1)[untied])


def test_k_nears_cases_can_differ_from_the_contrasts():
    groups = np.array(["Control", "Patient", "Relative"])[np.arange(15) % 3]
    table, y = table_of(texts(15), group=groups), (groups != "Control") * 1
    named = Near(None, 6, 3, ["patient"]).fit_transform(table, y)
    assert named.tolist() == Near(None, 6, 3).fit_transform(table, (groups == "Patient") * 1).tolist()
    assert named.tolist() != Near(None, 6, 3).fit_transform(table, y).tolist()
    with pytest.raises(UserError, match="cases for k-near"):
        Near(None, 6, 3, ["Patinet"]).fit(table, y)


def test_held_out_texts_have_as_much_content_as_training_ones():
    model = Content(None, 300, 0)
    training = model.fit_transform(table_of(texts(80, words=150, vocabulary=800)))
    held_out = model.transform(table_of(texts(80, seed=1, words=150, vocabulary=800)))
    assert abs(held_out[:, 0].mean() - training[:, 0].mean()) < 0.4  # standard deviations


def test_a_reference_corpus_replaces_what_the_fold_would_learn():
    corpus, given = texts(24, seed=2), texts(6)
    reference, table = ReferenceCorpus("\r\n\n".join(corpus).encode("utf-8-sig")), table_of(given)
    expected = np.array([plain_likelihoods(text, corpus, 20) for text in given])
    assert Likelihoods(reference, 20).fit_transform(table) == pytest.approx(expected)
    lengths = np.linalg.norm(plain_space(corpus, 7)(given), axis=1)
    scores = (lengths - lengths.mean()) / lengths.std()
    assert Content(reference, 7, 0).fit_transform(table) == pytest.approx(np.column_stack((scores, scores)))


@pytest.mark.parametrize(
    "content", [b"", b"one passage", "é\n".encode("latin-1") * 30, "a b\n".encode("utf-16-le") * 30]
)
def test_a_bad_reference_corpus_is_refused(content):
    with pytest.raises(UserError, match="reference corpus"):
        ReferenceCorpus(content)


def test_three_classes_and_people_without_words_are_analysed():
    plan = Plan.of(DISCOURSE, repeats=1, folds=3)
    cohort = cohorts.speakers(plan, np.arange(36) % 3)
    spoken = cohort.samples.person[:, None] > 0
    columns = {
        key: replace(
            c, matrix=(c.matrix * spoken).tocsr() if isinstance(c, Counts) else np.where(spoken, c.matrix, np.nan)
        )
        for key, c in cohort.samples.columns.items()
    }
    for key in (PLAIN_WORDS.key, TRIGRAMS.key):
        columns[key].matrix.eliminate_zeros()
    summary = evaluate(plan, replace(cohort, samples=replace(cohort.samples, columns=columns)))
    assert np.sum(summary.confusion["matrix"]) == 36
    evidence = summary.evidence["discourse"]
    assert sum(feature["selected"] for feature in evidence["features"]) == pytest.approx(evidence["size"])
    assert "k-near, for class 3" in [feature["name"] for feature in evidence["features"]]
    assert "3 of 108 samples are too short" in " ".join(summary.warnings)


@pytest.mark.parametrize(
    ("options", "classes"),
    [
        ({"features": "semantic"}, {"Semantic"}),
        ({"features": "graph,statistical", "representations": "every,measures"}, {"Speech graph", "Statistical"}),
    ],
)
def test_only_the_chosen_classes_of_features_are_used(options, classes):
    plan = Plan.of(DISCOURSE, repeats=1, folds=3, **options)
    summary = evaluate(plan, cohorts.speakers(plan, cohorts.labels(0)))
    assert {feature["class"] for feature in summary.evidence["discourse"]["features"]} == classes


def test_a_score_is_predicted_without_k_near():
    plan = Plan.of(for_scores(DISCOURSE), repeats=1, folds=3)
    cohort = cohorts.speakers(plan, np.zeros(36, dtype=np.intp))
    measures = cohort.samples.by_person()[DISCOURSE_MEASURES]
    summary = evaluate(plan, replace(cohort, target=measures.matrix[:, measures.names == "pronouns"].ravel()))
    assert summary.top[0]["name"] == "Pronouns"
    assert summary.metrics["r2"]["value"] > 0.5
