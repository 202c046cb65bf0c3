import io

from features import measures, tasks
from features.models import CachedValue
from features.text import tags, words
from jobs import queue, runner
from language import pipeline
from studies import consent
from studies.exports.description import Description
from studies.exports.spreadsheets import write_csv
from studies.models import Audience, Sample
from studies.review import redacting
from tests import factories

TABLE = "participant,group,text\n1,=1+1,The dogs barked.\n2,B,She sleeps.\n"


def measured(study):
    queue.enqueue("measure", study.pk, measures="pos")
    runner.work()
    header, *rows = measures.table(
        tasks.usable(study.pk, [tags.TAGS]),
        tags.MEASURES,
        Description(study, study.participants.all(), Audience.TABLES),
    )
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_meta_counts_are_sums_of_narrow_counts(study):
    factories.upload(study, TABLE)
    first, second = measured(study)
    assert [first[name] for name in ("tags", "DET", "NOUN", "VERB", "PUNCT", "PRON")] == [4, 1, 1, 1, 1, 0]
    assert (first["narrow:NOUN|Number=Plur"], second["narrow:NOUN|Number=Plur"]) == (1, 0)
    assert tags.describe("NOUN|Gender=Masc|Number=Sing") == "Noun, masculine, singular"


def test_only_a_changed_sample_is_annotated_again(study, monkeypatch):
    factories.upload(study, TABLE)
    measured(study)
    annotated, real = [], pipeline.parse

    def parse(texts, code):
        annotated.extend(texts := list(texts))
        return real(texts, code)

    monkeypatch.setattr(pipeline, "parse", parse)
    CachedValue.objects.filter(key="tags").delete()
    sample = Sample.objects.last()
    sample.original = "He runs fast."
    redacting.restart(sample)
    assert [row["tags"] for row in measured(study)] == [4, 4]
    assert annotated == ["He runs fast."]


def test_words_do_not_wait_for_the_parser(study):
    factories.upload(study, TABLE)
    queue.enqueue("extract", study.pk, samples=list(Sample.objects.values_list("pk", flat=True)), extractors=["words"])
    runner.work()
    assert set(CachedValue.objects.values_list("key", flat=True)) == {"tokens", words.WORDS.key}


def test_someone_who_has_withdrawn_is_not_measured(study):
    factories.upload(study, TABLE)
    consent.withdraw(Sample.objects.first().participant, None)
    assert [row["group"] for row in measured(study)] == ["B"]
    assert set(CachedValue.objects.values_list("sample", flat=True)) == {Sample.objects.last().pk}


def test_a_formula_in_a_name_stays_text():
    write_csv([["=1+1", -2.5, "plain"]], file := io.StringIO())
    assert file.getvalue() == "'=1+1,-2.5,plain\n"
