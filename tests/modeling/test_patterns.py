import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score, precision_score

from benchmarks.word_graph import networkx_graph, with_loquela, with_networkx
from features.extractor import Material
from features.text.sequence import SEQUENCE
from features.text.tenses import tense_counts
from language import pipeline
from loquela.errors import UserError
from modeling.evaluation.designs import make_folds
from modeling.evaluation.engine import fit_fold, score_fold
from modeling.evaluation.method import Plan
from modeling.evaluation.summary import evaluate
from modeling.fitting.cohort import Cohort
from modeling.methods.patterns import PATTERNS
from modeling.representations.patterns import matching
from modeling.representations.patterns.mining import Miner, Mining, PatternRates
from modeling.representations.patterns.word_graph import TopicGraph
from modeling.representations.sequences import Sequences
from modeling.representations.table import Table


def babble(rng, words=400, vocabulary=300):
    chances = 1 / np.arange(3, vocabulary + 3)
    drawn = rng.choice([f"w{n}" for n in range(vocabulary)], words, p=chances / chances.sum())
    return " ".join(np.where(rng.random(words) < 0.08, ".", drawn))


def people_of(texts, gender=None):
    columns = {SEQUENCE.key: Sequences.of(texts)}
    return Table.of(
        range(len(texts)), gender=gender or [""] * len(texts), language=["en"] * len(texts), columns=columns
    )


def planted(genders=("female", "male") * 30):
    """Female cases say "i am X", and male cases "i X had". One case also has a phrase that is theirs alone."""
    rng, y = np.random.default_rng(0), np.arange(len(genders)) // 2 % 2
    forms = {"female": "{} i am {} {}", "male": "{} i {} had {}"}
    texts = [babble(rng) for _ in genders]
    for person in np.flatnonzero(y):
        for _ in range(rng.integers(6, 14)):
            words = (f"w{rng.integers(n)}" for n in (5, 200, 200))
            texts[person] += " . " + forms.get(genders[person], "").format(*words) + " . i had . am w0"
    texts[2] += "".join(f" . w0 zanzibar w{n} w0 . i am zanzibar" for n in range(60))
    return Cohort(people_of(texts, list(genders)), y, ["control", "case"])


def listed(summary, gender, label=1):
    return next(e for e in summary.evidence["patterns"]["lists"] if (e["gender"], e["label"]) == (gender, label))


@pytest.fixture(scope="module")
def summary():
    return evaluate(Plan.of(PATTERNS, repeats=1, folds=3, gender_minimum=5), planted())


@pytest.mark.parametrize("seed", range(3))
def test_weights_centrality_and_clustering_equal_networkxs(seed):
    rng = np.random.default_rng(seed)
    cases, controls = [babble(rng, 60, 40) for _ in range(4)] + ["far off", "echo echo"], [babble(rng, 90, 40)] * 2
    people = Sequences.of(cases + controls)
    graph, names = TopicGraph.of(people.take(np.arange(6)), people.take(np.arange(6, 8))), people.corpus.names
    weights = dict(zip(zip(names[graph.first], names[graph.second], strict=True), graph.weights, strict=True))
    assert weights == pytest.approx({(a, b): w for a, b, w in networkx_graph(cases, controls).edges(data="weight")})
    ours, theirs = with_loquela(cases, controls), with_networkx(cases, controls, tol=1e-12, max_iter=10_000)
    assert ours.keys() == theirs.keys()
    assert np.array([ours[word] for word in theirs]) == pytest.approx(np.array(list(theirs.values())), abs=1e-8)


def test_words_are_not_joined_across_posts():
    people = Table.of([0, 0, 1], columns={SEQUENCE.key: Sequences.of(["a b", "c d", "x"])}).by_person()[SEQUENCE]
    assert TopicGraph.of(people.take(np.array([0])), people.take(np.array([1]))).weights.tolist() == [0.5, 0.5]
    assert matching.Matcher.of(["a b *", "a * c"], people.corpus).counts(people).sum() == 0


def test_attention_equals_values_worked_out_by_hand():
    """Among female cases, a and b are the connectors, x and y close triangles with them, and z is not topical."""
    texts = [
        "a b x . a b y . a x b . a b z",
        "a b x . a y . a k . a l",
        "a b q . a q b . a r b . a s b",
        "q r . q r . q r",
    ]
    texts[3] += " . q r" * 20
    texts += ["a b k . a k b", "q"]
    people = people_of(texts, ["female"] * 4 + ["male"] * 2)
    miner = Miner(people, np.array([1, 1, 0, 0, 1, 0]), Mining(2, "unweighted", 1.0, 0, 500, 1), by_gender=True)
    ranking = miner.ranking(1, "female")
    assert ranking.names == ["a b *", "a * b"]
    # Matches of the two: 4 and 1 among female cases, 1 and 1 among male cases, 1 and 3 among female controls.
    expected = [
        [4 / 5, 1, math.log(3), 0.8 / (0.8 + 0.5), 0.8 / (0.8 + 0.25)],
        [1 / 5, 1 / 2, math.log(2), 0.2 / (0.2 + 0.5), 0.2 / (0.2 + 0.75)],
    ]
    assert ranking.factors == pytest.approx(np.array(expected))
    assert miner.ranking(1, "").factors[:, 3].tolist() == [1] * len(miner.ranking(1, "").names)


@pytest.mark.parametrize("room", [4, 2**18])
def test_a_slot_takes_any_word_in_any_cohort(room, monkeypatch):
    monkeypatch.setattr(matching, "MATCHES_AT_ONCE", room)
    rows = Sequences.of(["i am i am new . i am", "", "so i am so am i am here"])
    matcher = matching.Matcher.of(["i am *", "* i am", "i * i", "not here *"], rows.corpus)
    assert matcher.counts(rows).tolist() == [[2, 1, 1, 0], [0, 0, 0, 0], [2, 2, 0, 0]]
    assert matcher.users(rows).tolist() == [2, 2, 1, 0]


def test_planted_patterns_rank_first_for_their_gender_alone(summary):
    female, male = ([entry["name"] for entry in listed(summary, gender)["patterns"]] for gender in ("female", "male"))
    assert (female[0] in ("i am *", "* i am"), male[0]) == (True, "i * had")
    assert not {"i am *", "* i am"} & {*male, *(entry["name"] for entry in listed(summary, "female", 0)["patterns"])}
    assert "i * had" not in female
    assert summary.metrics["auc"]["value"] > 0.9


def test_a_patterns_evidence_adds_up(summary):
    entry, cohort = listed(summary, "male")["patterns"][0], planted()
    assert entry["attention"] == pytest.approx(math.prod(entry[name] for name in ("pf", "uf", "div", "cgf", "cof")))
    words = cohort.samples[SEQUENCE]
    texts = [words.corpus.words([n]) for n in np.flatnonzero((cohort.y == 1) & (cohort.samples.gender == "male"))]
    rates = [1000 * sum(w == "i" for w in text) / 2 / sum(w != "." for w in text) for text in texts]
    control, case = next(each["classes"] for each in entry["rates"] if each["gender"] == "male")
    assert (entry["folds"], control["value"]) == (1, 0)
    assert case["value"] == pytest.approx(np.mean(rates))
    assert case["high"] == pytest.approx(stats.ttest_1samp(rates, 0).confidence_interval().high)


def test_what_one_person_says_is_never_shown(summary):
    plan, cohort = Plan.of(PATTERNS, folds=3), planted()
    fold = next(fold for fold in make_folds(plan, cohort) if 2 in fold.training)
    assert any("zanzibar" in name for name in fit_fold(plan, cohort, fold, 0)[0].pooled.best.feature_names)
    assert "zanzibar" not in repr(summary)


def test_what_one_person_says_is_not_named_as_the_reason_for_a_score():
    plan, cohort = Plan.of(PATTERNS, repeats=1, folds=3, classifiers="logistic"), planted()
    folds = [score_fold(plan, cohort, fold, number) for number, fold in enumerate(make_folds(plan, cohort))]
    named = sorted({each["name"] for fold in folds for notes in fold.people.values() for each in notes.drivers})
    words = cohort.samples[SEQUENCE]
    assert matching.Matcher.of(named, words.corpus).users(words).min() >= 5


def test_the_mixed_model_needs_no_gender_to_score():
    cohort = planted()
    rates = PatternRates(Mining(), by_gender=True).fit(cohort.samples, cohort.y)
    unknown = replace(cohort.samples, gender=np.full(60, "", dtype=object))
    assert (rates.transform(unknown) == rates.transform(cohort.samples)).all()
    assert {"i am *", "i * had"} <= set(rates.get_feature_names_out())


@pytest.mark.parametrize("separate", ["none", "gender"])
def test_rare_and_unknown_genders_use_everyones_patterns_and_are_not_named(separate):
    cohort = planted(("female", "male") * 32 + ("agender", "", "agender", ""))
    found = evaluate(Plan.of(PATTERNS, repeats=1, folds=3, patterns=30, separate=separate), cohort)
    assert [each["gender"] for each in found.evidence["patterns"]["lists"]][::2] == ["", "female", "male"]
    assert "agender" not in repr(found.evidence)
    assert found.scored == 68
    assert any("covered by the patterns of everyone" in warning for warning in found.warnings)


def test_texts_that_give_no_pattern_are_refused_with_the_cause():
    for texts in (["yes . no"] * 20, ["the same three words"] * 20, [""] * 20):
        with pytest.raises(UserError, match="too few, too short or too alike"):
            evaluate(Plan.of(PATTERNS, repeats=1), Cohort(people_of(texts), np.arange(20) % 2, ["a", "b"]))


def test_f1_and_precision_by_gender_equal_scikit_learns():
    plan = Plan.of(PATTERNS, repeats=1, folds=2, patterns=20, representations="gendered,pooled")
    cohort = replace(planted(), y=np.random.default_rng(1).permutation(60) % 2)
    notes = {}
    for number, fold in enumerate(make_folds(plan, cohort)):
        notes |= score_fold(plan, cohort, fold, number).people
    decided = np.array([notes[person].candidate_decisions["pooled/forest"] for person in range(60)])
    female, y = cohort.samples.gender == "female", cohort.y
    cell = evaluate(plan, cohort).evidence["by_gender"]["rows"][1]["cells"][0]
    assert cell["f1"]["value"] == pytest.approx(f1_score(y[female], decided[female]))
    assert cell["precision"]["value"] == pytest.approx(precision_score(y[female], decided[female]))


def test_follow_ups_test_participants_and_not_words(summary):
    (english,), cohort = summary.evidence["follow_up"]["languages"], planted()
    texts = [cohort.samples[SEQUENCE].corpus.words([person]) for person in range(60)]
    rates = np.array([100 * text.count("i") / sum(word != "." for word in text) for text in texts])
    expected = stats.ttest_ind(rates[cohort.y == 1], rates[cohort.y == 0], equal_var=False)
    assert english["markers"][0]["p"] == pytest.approx(expected.pvalue, rel=1e-6, abs=0)
    past = english["tenses"][0]
    assert (past["name"], english["genders"], past["adjusted"] < 0.001) == ("Past tense", ["female", "male"], True)
    assert past["means"][1]["value"] == pytest.approx(200 / 3)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "She walked home. He walks home. They'll walk home and I will rest."),
        ("es", "Ella caminó a casa. Él camina mucho. Ellos caminarán mañana y nosotros vamos a descansar."),
    ],
)
def test_the_parser_counts_every_finite_verb_and_futures_with_an_auxiliary(language, text):
    sample = Material(language, text)
    (sample.parse,) = pipeline.parse([text], language)
    assert tense_counts(sample) == {"past": 1, "present": 1, "future": 2}
