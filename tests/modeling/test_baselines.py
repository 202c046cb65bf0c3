import io
import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from accounts.audit import OPERATOR
from features.models import CachedValue
from features.text.tags import TAGS
from jobs import runner
from language import encoder
from language.catalogue import LanguageError
from loquela.errors import UserError
from modeling.evaluation.method import Plan
from modeling.evaluation.summary import evaluate
from modeling.methods.combined import COMBINED
from modeling.methods.lexicon import DICTIONARY, LEXICON
from modeling.representations.columns import Counts
from modeling.representations.counts import Proportions
from modeling.representations.table import Table
from modeling.runs import lifecycle, resources
from modeling.statistics.means import Mean, holm, welch
from tests import factories
from tests.modeling import cohorts


def test_means_and_tests_equal_scipys_among_unrelated_people():
    rng = np.random.default_rng(0)
    a, b = rng.gamma(9, size=12), rng.gamma(7, size=30)
    first, second = Mean(np.append(a, np.nan), np.arange(13)), Mean(b, np.arange(30))
    assert welch(first, second) == pytest.approx(tuple(stats.ttest_ind(a, b, equal_var=False)))
    assert [first.interval()[end] for end in ("low", "high")] == pytest.approx(
        stats.ttest_1samp(a, 0).confidence_interval(), abs=1e-3
    )
    assert Mean(np.repeat(a, 3), np.repeat(np.arange(12), 3)).variance == pytest.approx(first.variance)
    assert Mean(a[:4], np.arange(4)).interval()["value"] is None


def test_holms_adjustment():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_a_studys_dictionary_gives_the_categories(study, client):
    factories.upload(study, factories.narrative_rows())
    content = b"%\n1\t<b>vague</b>\n2\tunused\n%\nhe 1\nshe 1\nthey 1\nit 1\nzebra* 2\n"
    stored = resources.store(study, DICTIONARY, "own.dic", io.BytesIO(content))
    run = factories.run(study, method="lexicon", options={"dictionary": stored})
    (top,) = run.summary.top
    assert (top["name"], top["score"] > 2) == ("<b>vague</b>", True)
    client.force_login(factories.member(study, "analyst"))
    assert b"<b>vague" not in (page := client.get(run.get_absolute_url()).content)
    assert b"&lt;b&gt;vague" in page


def test_a_language_without_built_in_categories_asks_for_a_dictionary():
    plan = Plan.of(LEXICON, repeats=1)
    cohort = cohorts.speakers(plan, cohorts.labels(0))
    finnish = replace(cohort.samples, language=np.full(len(cohort.samples), "fi", dtype=object))
    with pytest.raises(UserError, match=r"not Finnish. Upload a dictionary"):
        evaluate(plan, replace(cohort, samples=finnish))


def test_someone_without_text_has_no_grammar_and_not_an_extreme_one():
    rows = [{"NOUN": 50 + n, "VERB": 50 - n} for n in range(9)] + [None]
    people = Table.of(range(10), columns={TAGS.key: Counts.of(rows)})
    assert np.isnan(Proportions(TAGS).fit_transform(people)).all(axis=1).tolist() == [False] * 9 + [True]


def test_a_pilot_of_eight_can_run_the_combined_method():
    plan = Plan.of(COMBINED, repeats=1, folds=4)
    assert evaluate(plan, cohorts.speakers(plan, np.arange(8) % 2)).scored == 8


def test_the_end_of_a_long_text_counts_as_much_as_its_start():
    sea, tax = "The waves rolled over the sandy beach. " * 90, "Her accountant filed the tax return. " * 100
    start, both, swapped = (encoder.embed(text, encoder.DEFAULT) for text in (sea, sea + tax, tax + sea))
    assert both @ swapped > 0.97
    assert both @ start < 0.9
    assert encoder.embed(" ", encoder.DEFAULT) is None


def test_an_english_encoder_suits_english_alone():
    assert [code for code in ("en", "es", "fr", "ja") if encoder.suits(encoder.DEFAULT, code)] == ["en"]


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(LanguageError, match=r"has no tokenizer.json"):
        encoder.version(str(tmp_path), "en")
    (tmp_path / "tokenizer.json").write_text("{")
    with pytest.raises(LanguageError, match="cannot be read"):
        encoder.version(str(tmp_path), "en")


def test_each_model_has_its_own_cached_vectors(study, tmp_path):
    for name in ("tokenizer.json", "onnx/model.onnx"):
        shutil.copy(encoder._locate(encoder.DEFAULT, name), tmp_path)
    factories.upload(study, factories.narrative_rows(4, 2))
    by_name = factories.run(study, method="encoder")
    from_folder = factories.run(study, method="encoder", options={"encoder": str(tmp_path)})
    assert from_folder.headline == by_name.headline
    assert CachedValue.objects.filter(key__startswith="encoder:").count() == 2 * 36


def test_a_run_stops_before_encoding_a_language_that_the_model_does_not_suit(db):
    study = factories.study(language="es")
    factories.upload(study, [row | {"text": f"Tengo {n} perros."} for n, row in enumerate(factories.narrative_rows(4))])
    run = lifecycle.start(study, factories.config(study, "encoder"), OPERATOR)
    runner.work()
    run.job.refresh_from_db()
    assert "does not suit Spanish" in run.job.error
    assert not CachedValue.objects.exists()
