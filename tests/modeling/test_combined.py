"""The default method: one ridge for all parts, judged against people of the same age, and what it says differs."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge

from features.text.words import NGRAMS
from modeling.evaluation.method import Plan
from modeling.evaluation.summary import evaluate
from modeling.fitting import joint
from modeling.methods.combined import COMBINED, JOINT
from modeling.methods.registry import for_scores
from modeling.representations.columns import Counts
from modeling.representations.table import PROSE, SOUND
from tests import factories
from tests.modeling.cohorts import described, labels, numeric, numeric_method

NUMBERS = replace(numeric_method(JOINT), blend={"values": 1.0})
WORDS_ONLY = Plan.of(COMBINED, representations="ngrams", repeats=1)


def auc_of(cohort):
    return evaluate(Plan.of(NUMBERS, repeats=1), cohort).metrics["auc"]["value"]


def test_the_joint_fit_equals_scikit_learns_ridge_on_the_weighted_parts():
    rng = np.random.default_rng(0)
    blocks = [rng.normal(size=(60, 5)), rng.random((60, 200)) * (rng.random((60, 200)) < 0.1)]
    target = blocks[0][:, :1] + rng.normal(size=(60, 1))
    parts = [joint.Part(blocks[0], np.arange(60)), joint.Part(sparse.csr_array(blocks[1]), np.arange(60))]
    fit = joint.fit_jointly(parts, np.ones(2), target, np.ones((60, 1)), np.arange(60) % 3)
    scales = [np.sqrt(share / block.var(axis=0).sum()) for share, block in zip(fit.shares, blocks, strict=True)]
    X = np.hstack([block * scale for block, scale in zip(blocks, scales, strict=True)])
    ours = [share * part.weights(fit.dual)[:, 0] / s for share, part, s in zip(fit.shares, parts, scales, strict=True)]
    assert np.concatenate(ours) == pytest.approx(Ridge(fit.penalty).fit(X, target[:, 0]).coef_, abs=0.01)
    assert fit.shares[0] > 0.7


def test_a_child_is_judged_against_children_of_the_same_age():
    rng, y = np.random.default_rng(0), labels(0, 120)
    age = rng.uniform(4, 10, 120)
    X = (6 * np.log(age) - 1.5 * y + rng.normal(size=120) / 2)[:, None] + rng.normal(size=(120, 10)) / 2
    assert auc_of(numeric(y, X, age=np.full(120, np.nan))) < 0.8 < 0.93 < auc_of(numeric(y, X, age=age))


@pytest.mark.parametrize("moves_language", [0, 1])
@pytest.mark.parametrize("fact", ["age", "site"])
def test_age_and_site_do_not_carry_the_score(fact, moves_language):
    rng, y = np.random.default_rng(0), labels(0, 240)
    cause = 1.5 * y + rng.normal(size=240) if fact == "age" else np.where(rng.random(240) < 0.85, y, 1 - y)
    X = rng.normal(size=(240, 30)) + moves_language * cause[:, None]
    values = 50 + 8 * cause if fact == "age" else cause.astype(str)
    assert auc_of(numeric(y, X, **{fact: values})) == pytest.approx(0.5, abs=0.13)


def test_three_classes_and_a_score():
    rng, y = np.random.default_rng(0), np.arange(60) % 3
    X = 2 * np.eye(3)[y] + rng.normal(size=(60, 3))
    assert auc_of(numeric(y, X)) > 0.85
    cohort = replace(numeric(0 * y, X), target=100 + 10 * X[:, 0] + rng.normal(size=60), classes=["PANSS"])
    method = for_scores(
        replace(NUMBERS, for_numbers=NUMBERS.representations, defaults={"representations": ("values",)})
    )
    assert evaluate(Plan.of(method, repeats=1), cohort).metrics["r2"]["value"] > 0.9


def spoken(y, extra, **facts):
    """Everyone says 100 random words, and `extra` gives what else."""
    rng = np.random.default_rng(0)
    rows = [{f"w{n}": count for n, count in enumerate(rng.multinomial(100, [1 / 80] * 80)) if count} for _ in y]
    rows = [None if (more := extra(person)) is None else row | more for person, row in enumerate(rows)]
    return described(y, each=1, columns={NGRAMS.key: Counts.of(rows)}, **facts)


def test_lacking_a_part_says_nothing():
    y = labels(0, 120)
    silent = (y == 1) & (np.arange(120) % 3 > 0)
    cohort = spoken(y, lambda person: None if silent[person] else {}, kind=np.where(silent, SOUND, PROSE))
    assert evaluate(WORDS_ONLY, cohort).metrics["auc"]["value"] == pytest.approx(0.5, abs=0.15)


def test_what_differs_names_the_groups_word_and_neither_the_sites_nor_a_rare_one():
    rng, y = np.random.default_rng(0), labels(0, 90)
    site, few = np.where(rng.random(90) < 0.85, y, 1 - y), np.flatnonzero(y)[:4]

    def extra(person):
        said = {"um": 1 + 4 * y[person] + person % 2, "ward": 5 * site[person], "secret": 9 * (person in few)}
        return {word: count for word, count in said.items() if count}

    summary = evaluate(WORDS_ONLY, spoken(y, extra, site=site.astype(str)))
    (word,) = (each for each in summary.evidence["differs"]["features"] if each["holds"])
    assert (word["name"], word["label"], word["folds"], summary.top[0]["name"]) == ("um", 1, 1, "um")
    assert word["means"] == pytest.approx([15, 55], abs=1.5)
    assert "secret" not in summary.model_dump_json()


def test_a_default_run_explains_itself(study, client):
    factories.upload(study, factories.narrative_rows(8, 2))
    run = factories.run(study, method="combined", options={"folds": 3, "repeats": 1})
    assert {"differs", "tags", "patterns", "blend"} == set(run.summary.evidence)
    client.force_login(factories.member(study, "analyst"))
    assert "Words and pairs of words" in client.get(run.get_absolute_url()).text


@pytest.mark.parametrize("classifier", ["joint", "ridge"])
def test_on_word_lists_the_parts_that_do_not_apply_are_dropped_with_their_reason(study, classifier):
    rng, animals = (
        np.random.default_rng(0),
        ["cat", "dog", "lion", "zebra", "horse", "cow", "pig", "goat", "wolf", "fox"],
    )
    rows = factories.narrative_rows(6, 1)
    factories.upload(
        study, [row | {"text": ", ".join(rng.permutation(animals)[: 5 + n % 5])} for n, row in enumerate(rows)]
    )
    run = factories.run(study, method="combined", options={"folds": 3, "repeats": 1, "classifiers": classifier})
    dropped = {part["name"]: part["reason"] for part in run.summary.evidence["blend"]["dropped"]}
    assert dropped["Word categories"] == "none of the dictionary's words occurs in these texts"
