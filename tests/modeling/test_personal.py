import math
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

from features.text.personal import PERSONAL_TERMS
from modeling.classifiers.base import Setup
from modeling.evaluation.engine import score_fold
from modeling.evaluation.method import Plan
from modeling.evaluation.summary import evaluate
from modeling.fitting.cohort import Fold
from modeling.methods.personal import DPP_EXPEI, DPP_TF, PERSONAL
from modeling.representations.columns import Counts
from modeling.representations.personal import Usage, dpp, gini, information_gain
from modeling.representations.table import Table
from tests.features.test_personal import counts
from tests.modeling import cohorts

EXAMPLE = "i feel tired\nmy dog is tired\nthe dog barks\nwork is hard"


def column(*texts):
    return Counts.of(map(counts, texts))


def documents(*texts):
    return Table.of(range(len(texts)), language=["en"] * len(texts), columns={PERSONAL_TERMS.key: column(*texts)})


def cohort_of(texts, y):
    cohort = cohorts.described(np.array(y), each=1)
    return replace(cohort, samples=replace(cohort.samples, columns={PERSONAL_TERMS.key: column(*texts)}))


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("tired", (1, 0, 1)),
        ("dog", (0.5, 0.5, 0.626284)),
        ("feel", (0.666667, 0, 0.652143)),
        ("work", (0, 0.666667, 0.277350)),
    ],
)
def test_pei_nei_and_expei_of_the_worked_example(term, expected):
    names, usage = Usage.of_every_term(column(EXAMPLE))
    (entry,) = np.flatnonzero(names[usage.term] == term)
    assert (usage.pei[entry], usage.nei[entry], usage.expei[entry]) == pytest.approx(expected, abs=1e-6)


def test_dpp_is_the_highest_purity_times_gini():
    names, usage = Usage.of_every_term(column(EXAMPLE, "i am tired", "tired dog", "nothing"))
    found = dict(zip(names, dpp(usage, np.array([1, 1, 0, 0]), 0.5), strict=True))
    assert found["tired"] == pytest.approx(math.log2(2 + (2 / 1 + 2 / 1) / 2) * (1 - 0.5) / (1 + 0.5))
    assert found["nothing"] == pytest.approx(math.log2(2 + (1 / 2) / 2))
    assert found["dog"] == 0


def test_gini_spans_zero_to_one_for_any_number_of_classes():
    assert gini(np.array([[0.2, 0.4, 0], [0.2, 0, 0], [0.2, 0, 0]])).tolist() == [0, 1, 0]


def test_information_gain_is_mutual_information():
    texts, y = [cohorts.text_of(speaker, 0) for speaker in range(12)], np.arange(12) % 3
    names, usage = Usage.of_every_term(column(*texts))
    present = np.zeros((len(names), 12))
    present[usage.term, usage.spread(np.arange(12))] = 1
    assert information_gain(usage, y) == pytest.approx([mutual_info_score(y, row) / math.log(2) for row in present])


def test_the_vocabulary_is_the_best_terms_that_three_people_use_and_the_stop_words():
    training = documents(*["i cry rarely", "i cry rarely", "i cry", "the pond", "pond", "pond"])
    fitted = DPP_TF.build(Setup({"terms": 2}, 0)).fit(training, np.array([1, 1, 1, 0, 0, 0]))
    assert fitted.get_feature_names_out().tolist() == ["cry", "i", "the"]
    assert fitted.transform(documents("cry cry unseen words", "")).toarray().tolist() == [[0.5, 0, 0], [0, 0, 0]]


def test_a_persons_samples_add_up_to_their_joined_text():
    parts = replace(documents(*EXAMPLE.split("\n")), person=np.zeros(4, dtype=int)).by_person()
    fitted = DPP_EXPEI.build(Setup({"min_people": 1}, 0)).fit(documents(EXAMPLE, "so"), np.array([1, 0]))
    weights = fitted.transform(parts).toarray()
    assert weights.tolist() == fitted.transform(documents(EXAMPLE)).toarray().tolist()
    assert weights[0, fitted.names_ == "dog"] == pytest.approx(0.626284)


def test_only_expei_sees_whose_trouble_it_is():
    """Both classes use the same words equally often."""
    own, others = "i feel tired\nyou like soup\n", "you feel tired\ni like soup\n"
    y = cohorts.labels(0)
    texts = [(own if label else others) + "more " * (n % 5) for n, label in enumerate(y)]
    found = evaluate(Plan.of(PERSONAL, folds=3, repeats=1), cohort_of(texts, y))
    perfect = {each.key.partition("/")[0] for each in found.candidates if each.metrics["auc"]["value"] > 0.85}
    assert (len(found.candidates), perfect) == (4, {"dpp-expei", "gain-expei"})


def test_without_a_personal_sentence_there_is_a_result_and_a_warning_and_rare_terms_stay_hidden():
    y = cohorts.labels(0)
    rare = np.flatnonzero(y)[:4]
    texts = [("Rain fell." if label else "Sun shone.") + " Zebra" * (n in rare) for n, label in enumerate(y)]
    found = evaluate(Plan.of(PERSONAL, folds=3, repeats=1), cohort_of(texts, y))
    assert found.metrics["auc"]["value"] == 1
    assert any(warning.startswith("Nobody has a personal sentence") for warning in found.warnings)
    assert {term["name"]: term["score"] > 0 for term in found.top} == {
        "rain": True,
        "fell": True,
        "sun": False,
        "shone": False,
    }
    assert found.evidence["personal"]["terms"][0]["personal"] == [None, None]


@pytest.mark.parametrize("adjust", [False, True])
def test_what_moved_an_alert_names_no_term_that_fewer_than_five_people_use(adjust):
    y = cohorts.labels(0)
    rare = np.flatnonzero(y)[:4]
    cohort = cohort_of([f"I like {('sun', 'rain')[label]}" + " zebra" * (n in rare) for n, label in enumerate(y)], y)
    plan = Plan.of(PERSONAL, early="writings", representations="dpp-expei", adjust=adjust)
    outcome = score_fold(plan, cohort, Fold(np.setdiff1d(np.arange(36), rare[:1]), rare[:1]), 0)
    named = {driver["name"] for driver in outcome.people[rare[0]].early["drivers"]}
    assert named - {"i", "like"} == {"rain"}
