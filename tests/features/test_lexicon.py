import pytest

from features import measures, tasks
from features.extractor import Material
from features.text import dictionary, lexicon, sequence, words
from jobs import queue, runner
from language import pipeline
from loquela.errors import UserError
from modeling.representations.categories import counted
from modeling.representations.sequences import Sequences
from studies.exports.description import Description
from studies.models import Audience
from tests import factories

DIC = "\ufeff%\r\n1\tsad\r\n2\thedge (Hedges)\r\n03\tother\r\n%\r\n" + "\r\n".join(
    ["cr*\t3", "cry*\t1", "crystal\t3", "kind\t3", "kind of\t2", "can’t\t1\t2", "like\t(02 134)1/3", "Blue 1 3"]
)


def material(text, language="en"):
    made = Material(language, text)
    (made.tokens,) = pipeline.tokenise([text], language)
    return made


def test_a_sequence_holds_words_as_written_and_breaks_at_sentences_and_turns():
    text = "I can’t, @someone! See https://example.org on self-harm 😞😞\nIm gonna - go... (me/you)"
    assert sequence.written(material(text)) == (
        "i can't <mention> . see <link> on self-harm 😞 😞 . im gonna go me you"
    )
    assert sequence.written(material("?!")) == ""


def test_pairs_stay_within_a_sentence():
    assert words.ngram_counts(material("No, no. No way")) == {"no": 3, "way": 1, "no no": 1, "no way": 1}


def test_only_the_closest_entry_counts():
    text = "crying crystal crab kind of blue . kind . of can't like"
    counts = dictionary.read(DIC.encode()).count(text.split())
    assert counts == {"words": 10, "sad": 3, "hedge (Hedges)": 2, "other": 5}


def test_a_joined_rows_counts_are_its_samples_sums():
    rows = Sequences.of(["so kind", None, "of crying"])
    joined = rows.join(rows.members[[0]] + rows.members[[2]])
    counts = counted(joined, dictionary.read(DIC.encode()))
    assert dict(zip(counts.names, counts.matrix.toarray()[0], strict=True)) == {"words": 4, "other": 1, "sad": 1}
    assert (rows.lengths().tolist(), joined.lengths().tolist()) == ([2, 0, 2], [4])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "opens with a line of %"),
        (b"word,category\nsad,1", "opens with a line of %"),
        (b"%\n1 a\n%\n", "no words"),
        (b"%\nsad\n%\nx 1", "line 2: a category is a number and a name"),
        (b"%\n1 a\n1 b\n%\nx 1", "line 3: the number 1 already"),
        (b"%\n1 a\n%\n\nx", "line 5: an entry is a word"),
        (b"%\n1 a\n%\nx 7", "line 4: no category has the number 7"),
        (b"%\n1 a\n%\ncora\xe7\xe3o 1", "not UTF-8"),
    ],
)
def test_a_malformed_dictionary_is_refused_with_its_line(content, message):
    with pytest.raises(UserError, match=message):
        dictionary.read(content)


def test_built_in_categories_follow_the_samples_language():
    assert lexicon.category_counts(material("Yo nunca voy a ir", "es")) == {
        "words": 5,
        "first_singular": 1,
        "negations": 1,
        "absolutist": 1,
        "future": 1,
    }
    assert lexicon.category_counts(Material("fi")) == {}


def test_measures_are_percentages_and_empty_without_words(study):
    factories.upload(study, "participant,text\n1,I'm never kind of sure.\n2,?!?\n")
    queue.enqueue("measure", study.pk, measures="lexicon")
    runner.work()

    def measured(chosen, *names):
        header, *rows = measures.table(
            tasks.usable(study.pk, chosen.extractors),
            chosen,
            Description(study, study.participants.all(), Audience.TABLES),
        )
        return [[row[header.index(name)] for name in names] for row in rows]

    assert measured(lexicon.MEASURES, "words", "first_singular", "past") == [[5, 20, 0], [0, None, None]]
    own = lexicon.measures_of(dictionary.read(DIC.encode()))
    assert measured(own, "words", "hedge (Hedges)") == [[5, 20], [0, None]]
