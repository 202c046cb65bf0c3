"""A model file's arithmetic, and what it keeps out."""

from dataclasses import replace

import numpy as np
import pytest

from modeling.bundles.model_files import reduction
from modeling.bundles.model_files.linear import LinearModel
from modeling.evaluation.engine import fitting
from modeling.evaluation.method import Plan
from modeling.fitting.model import Model
from modeling.methods import registry
from modeling.representations.columns import Measures
from tests.modeling import cohorts

PARTS = "tfidf,fragments,narrow,sequences,lexicon,discourse,language-sample"
CASES = {
    "tfidf": ("tfidf", 2, {}),
    "bayes": ("pos", 2, {"classifiers": "bayes", "representations": "meta"}),
    "bayes-three-classes": ("tfidf", 3, {"classifiers": "bayes"}),
    "pos-three-classes": ("pos", 3, {"classifiers": "logistic"}),
    "pos-two-languages": ("pos", 2, {"classifiers": "logistic", "representations": "meta"}),
    "table-adjusted": ("table", 2, {"adjust": True}),
    "table-score": ("table", 0, {}),
    "lexicon": ("lexicon", 2, {}),
    "personal": ("personal", 2, {"representations": "dpp-expei"}),
    "combined": ("combined", 2, {"representations": PARTS}),
    "combined-three-classes": ("combined", 3, {"representations": PARTS}),
    "combined-score": ("combined", 0, {"representations": PARTS}),
}
PRETRAINED = ("combined", 2, {"representations": "tfidf,states,surprisal", "pretrained": True})


@pytest.mark.parametrize("case", [*CASES, pytest.param("pretrained", marks=pytest.mark.slow)])
def test_where_nothing_is_rare_the_written_model_scores_as_the_engines_does(case, monkeypatch):
    monkeypatch.setattr(reduction, "SMALLEST_SHOWN", 1)
    key, classes, options = CASES.get(case, PRETRAINED)
    plan = Plan.of(registry.get(key, numeric=not classes), **options)
    cohort = cohorts.speakers(plan, np.arange(24) // 2 % max(classes, 1))
    samples = replace(cohort.samples, site=np.full(len(cohort.samples), "a", dtype=object))
    if case.endswith("languages"):
        samples = replace(samples, language=np.where(samples.person < 12, "en", "es").astype(object))
    plan = plan.on(replace(cohort, samples=samples))
    outcomes = cohort.y if classes else np.random.default_rng(0).normal(50, 10, 24)
    training, new = samples.take(samples.person < 20), samples.take(samples.person >= 20).blind()
    with fitting("The test"):
        expected = Model(plan.spec, training, outcomes[training.person], plan.setup(0)).predict(new)
        written = reduction.fit(plan, training, outcomes).model_dump_json()
    scores = LinearModel.model_validate_json(written).score(plan, new, explain=True).values()
    assert np.ptp(expected.margins[:, 0]) > 0
    assert np.array([each.margins for each in scores]) == pytest.approx(expected.margins, abs=1e-5)
    assert np.array([each.probabilities for each in scores]) == pytest.approx(expected.probabilities, abs=1e-5)
    assert [each.decision for each in scores] == expected.decisions.tolist()


def test_a_column_that_few_people_have_and_the_names_of_sites_and_rare_genders_stay_out():
    plan, y = Plan.of(registry.get("table"), adjust=True), np.arange(24) % 2
    values = np.random.default_rng(0).normal(size=(24, 2))
    values[4:, 1] = np.nan
    columns = {plan.extractors[0].key: Measures(values, np.array(["common", "rare"], dtype=object))}
    cohort = cohorts.described(y, 1, columns=columns, site=["Smithville", "Jonestown"] * 6 + ["Smithville"] * 12)
    cohort.samples.gender[:3] = "two-spirit"
    with fitting("The test"):
        written = reduction.fit(plan, cohort.samples, y).model_dump_json()
    assert [word for word in ("common", "female", "rare", "Smithville", "two-spirit") if word in written] == [
        "common",
        "female",
    ]


@pytest.mark.parametrize("key", ["patterns", "discourse", "speech"])
def test_a_method_that_keeps_texts_or_rows_says_so(key):
    assert "cannot leave. Use a run of the combined method" in reduction.obstacle(Plan.of(registry.get(key)))
