"""Each discourse measure against a value worked out by hand, or an independent library's."""

import random
import statistics
from itertools import pairwise

import numpy as np
import pytest
from lexicalrichness import LexicalRichness
from scipy.stats import linregress
from wordfreq import zipf_frequency

from benchmarks.discourse_peers import graph_attributes
from benchmarks.harness import read_table
from features.extractor import Material
from features.text.discourse import coherence, diversity, speech_graph
from features.text.discourse.measures import DISCOURSE_MEASURES, TITLES, UNIFORM_MEASURES
from features.text.discourse.syllables import syllables
from features.text.discourse.transcript import Transcript
from language import pipeline
from language.annotation import Parse
from studies.formats.records import Turn

STORY = (
    "The old fisherman rowed his boat into the bay. The boat carried nets and fish. Dark clouds gathered over the sea. "
    "Heavy rain fell, and the wind blew hard. His wife baked bread in the kitchen. She cooked soup for dinner! "
    "The bank raised its interest rates. Money was scarce that year."
)


def material(text, language="en", **more):
    made = Material(language, text, **more)
    (made.parse,) = pipeline.parse([text], language)
    return made


def measured(text, language="en", **more):
    return DISCOURSE_MEASURES.compute(material(text, language, **more))


def parsed_by_hand():
    lines = """The DET det 1|dog NOUN nsubj 2|barked VERB ROOT 2|because SCONJ mark 5|it PRON nsubj 5|saw VERB advcl 2|\
a DET det 8|tiny ADJ amod 8|rabbit NOUN dobj 5|. PUNCT punct 2|Um INTJ intj 13|Anna PROPN nsubj 13|Anna PROPN appos 11|\
ran VERB ROOT 13|. PUNCT punct 13"""
    words, classes, relations, heads = map(list, zip(*(line.split() for line in lines.split("|")), strict=True))
    starts = np.cumsum([0, *(len(word) + 1 for word in words[:-1])]).tolist()
    turns = [Turn("A", True, marks={"fillers": 2, "pauses": 1}), Turn("B", False, marks={"fillers": 9})]
    made = Material("en", " ".join(words), [*turns, Turn("A", True, marks={"repetitions": 3, "revisions": 4})])
    made.parse = Parse("en", words, starts, [0, 10], words, classes, [""] * 15, relations, list(map(int, heads)))
    return made


def test_surface_syntax_and_fluency_equal_hand_counts():
    expected = {
        "words": 13,
        "sentences": 2,
        "sentence_words": 6.5,
        "sentence_words_sd": statistics.stdev([9, 4]),
        "sentence_syllables": 9,
        "sentence_syllables_sd": statistics.stdev([12, 6]),
        "word_syllables": 18 / 13,
        "word_letters": 48 / 13,
        "capitalised": 4 / 13,
        "content_words": 8 / 13,
        "pronouns": 1 / 13,
        "type_token_ratio": 12 / 13,
        "dependency_distance": (1 + 1 + 2 + 1 + 3 + 2 + 1 + 3 + 3 + 2 + 1) / 11,
        "tree_depth": (3 + 2) / 2,
        "subordinate_clauses": 100 / 13,
        "idea_density": 5 / 13,
        "fillers": 200 / 13,
        "repetitions": 300 / 13,
        "revisions": 400 / 13,
        "pauses": 100 / 13,
        "filler_words": 100 / 13,
        "repeated_words": 100 / 13,
    }
    found = DISCOURSE_MEASURES.compute(parsed_by_hand())
    assert {key: found[key] for key in expected} == pytest.approx(expected)


def test_frequencies_equal_the_mean_zipf_value_less_nine():
    found = DISCOURSE_MEASURES.compute(sample := parsed_by_hand())
    content = "dog barked saw tiny rabbit anna anna ran"
    for key, text in (("word_frequency", sample.text.replace(".", "")), ("content_frequency", content)):
        assert found[key] == pytest.approx(np.mean([zipf_frequency(word, "en") for word in text.split()]) - 9, abs=0.01)


@pytest.mark.parametrize(
    ("language", "divided"),
    [
        ("en", "make ta-ble walked want-ed box-es makes go-ing ra-di-o na-tion love-ly the fam-i-ly us-u-al"),
        ("es", "cie-lo pa-ís po-e-ta ciu-dad dí-a que-so ai-re y hoy a-güe-ro"),
        ("pt", "não sa-ú-de coi-sa ra-i-nha que-ri-a ma-dras-ta pa-ís mui-to"),
        ("de", "Häu-ser Lie-be Quel-le Fei-er"),
        ("it", "pia-no ca-sa po-e-ta"),
        ("fr", "mai-son pe-tite é-cole beau-coup"),
        ("nl", "huis ko-nij-nen i-dee-ën"),
    ],
)
def test_syllables_follow_each_languages_spelling(language, divided):
    words = divided.lower().split()
    assert [syllables(word.replace("-", ""), language) for word in words] == [word.count("-") + 1 for word in words]


def random_words(seed):
    rng = random.Random(seed)
    return [f"w{rng.randrange(5 + 9 * seed)}" for _ in range(rng.randrange(50, 120))]


@pytest.mark.parametrize("seed", range(8))
def test_lexical_diversity_equals_lexicalrichness(seed):
    words = random_words(seed)
    peer = LexicalRichness(words, preprocessor=None, tokenizer=None)
    assert (diversity.mattr(words), diversity.mtld(words)) == pytest.approx((peer.mattr(50), peer.mtld(0.72)))


@pytest.mark.parametrize("seed", [0, 1, 3, 20])
def test_speech_graphs_equal_networkx(seed, monkeypatch):
    monkeypatch.setattr(speech_graph, "_AT_ONCE", 7)
    words = random_words(seed)
    found = speech_graph.window_means(np.unique(words, return_inverse=True)[1])
    assert list(found.values()) == pytest.approx(graph_attributes(words))


def test_a_speech_graph_counts_its_loops():
    words = ["a", "a", "b", "a", "c", "d", "a", "b", "e"]
    found = speech_graph.attributes(np.unique(words, return_inverse=True)[1][None])
    assert [values.item() for values in found.values()] == [5, 4, 1, 1, 1, 1]


def spacy_document(tokens):
    from spacy.tokens import Doc

    content = [token.lower_ for token in tokens if token.pos_ in ("NOUN", "PROPN", "VERB", "ADJ", "ADV")]
    return Doc(pipeline.load("en").vocab, content)


def test_coherence_and_tangentiality_equal_spacys_similarities(monkeypatch):
    monkeypatch.setattr(coherence, "_AT_ONCE", 10)
    prompt, nlp = "Tell me about the fisherman and his boat.", pipeline.load("en")
    found, sentences = measured(STORY, prompt=prompt), list(map(spacy_document, nlp(STORY).sents))
    for order in (1, 2):
        each = [first.similarity(second) for first, second in zip(sentences, sentences[order:], strict=False)]
        ours = [found[f"coherence_{order}{part}"] for part in ("", "_min", "_sd")]
        assert ours == pytest.approx([statistics.mean(each), min(each), statistics.stdev(each)], abs=1e-5)
        if order == 1:
            assert coherence.by_sentence(material(STORY)) == pytest.approx([None, *each], abs=1e-5)
    words, asked = [token for token in nlp(STORY) if not token.is_punct], spacy_document(nlp(prompt))
    windows = [spacy_document(words[start : start + 8]).similarity(asked) for start in range(len(words) - 7)]
    assert found["tangentiality"] == pytest.approx(100 * linregress(range(len(windows)), windows).slope, abs=1e-4)
    assert found["prompt_similarity"] == pytest.approx(statistics.mean(windows), abs=1e-5)
    assert found["tangentiality"] < 0


def shuffling_loss(text, language, rng):
    """How far first-order coherence falls, on average, when the sentences are shuffled and the text is parsed again."""
    sample = material(text, language)
    whole = Transcript.as_transcribed(sample)
    starts = [sample.parse.starts[whole.tokens[sentence[0]]] for sentence in whole.sentences]
    sentences = [text[start:end].strip() for start, end in pairwise([*starts, len(text)])]
    shuffled = "\n".join(rng.sample(sentences, len(sentences)))
    return DISCOURSE_MEASURES.compute(sample)["coherence_1"] - measured(shuffled, language)["coherence_1"]


def test_shuffling_sentences_lowers_coherence():
    rng = random.Random(0)
    assert np.mean([shuffling_loss(STORY, "en", rng) for _ in range(8)]) > 0.03


@pytest.mark.slow
@pytest.mark.corpus
@pytest.mark.parametrize(("corpus", "language"), [("cinderella", "pt"), ("worry", "en")])
def test_shuffling_real_texts_lowers_their_coherence(corpora, corpus, language):
    texts = [row["text"] for row in read_table(corpora / corpus / "samples.csv") if row["text"].count(". ") >= 6]
    rng = random.Random(0)
    losses = [shuffling_loss(text, language, rng) for text in texts[:500]]
    print(
        f"{corpus}: {len(losses)} texts, mean loss {np.mean(losses):.4f}, lower in {np.mean(np.array(losses) > 0):.0%}"
    )
    assert np.mean(losses) > 2 * statistics.stdev(losses) / len(losses) ** 0.5


@pytest.mark.parametrize("extractor", [DISCOURSE_MEASURES, UNIFORM_MEASURES], ids=["transcribed", "uniform"])
@pytest.mark.parametrize(("text", "numbers"), [("", {}), (" \n?!… 🙂", {}), ("Hello.", {"words": 1})])
def test_texts_of_no_word_or_one_get_reasons(extractor, text, numbers):
    found = extractor.compute(material(text, prompt="Say something."))
    assert list(found) == list(TITLES)
    assert {key: value for key, value in found.items() if not isinstance(value, str)} == numbers
    assert found["mattr"] == ("Needs 50 words" if numbers else "No words")


def test_an_unpunctuated_text_lacks_only_what_needs_sentences():
    bare = "".join(letter for letter in STORY if letter not in ".,!")
    found = measured(bare)
    unmarked = {key for key, value in found.items() if value == "No sentence boundaries are marked"}
    sentence_based = ("sentence", "coherence", "tree_depth", "dependency_distance")
    assert unmarked == {key for key in TITLES if key.startswith(sentence_based)}
    assert (found["tangentiality"], found["pauses"]) == ("The story has no prompt", "The transcript has no markup")
    assert found["mattr"] == measured(STORY)["mattr"]
    assert measured(f"{bare} {bare}.")["sentences"] == "No sentence boundaries are marked"


def test_words_without_vectors_give_a_reason():
    assert measured("Zzqx vrkk qqplw xxkt. " * 3)["coherence_1"] == "Too few words that it can use"


def test_resegmenting_forgets_the_transcribers_habits():
    habits = [STORY, STORY.replace(". ", ", ").upper(), STORY.replace(" the", ".\nThe")]
    assert len({measured(text)["sentence_words"] for text in habits}) == 3
    first, *others = (UNIFORM_MEASURES.compute(Material("en", text)) for text in habits)
    assert others == [first, first]
    assert 5 <= first["sentences"] <= 10
