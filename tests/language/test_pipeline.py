import numpy as np
import pytest
import spacy

from language import fetch, pipeline
from language.catalogue import LanguageError, code_of
from language.passages import fingerprints, sharing
from tests.factories import narrative_rows

TEXTS = {
    "en": [*(row["text"] for row in narrative_rows(2, 12)), "There's  nothing.\n\nC'mon, I won't tell you that!"],
    "es": ["La niña perdió su zapato en el baile. Después, el príncipe lo encontró y se lo llevó."],
    "pt": ["Ela perdeu o sapato no baile. Depois o príncipe procurou a moça pela cidade toda."],
}


@pytest.mark.parametrize("code", TEXTS)
def test_annotations_equal_stock_spacys(code):
    texts = [*TEXTS[code], "", " ", "a"]
    for doc, parse in zip(spacy.load(fetch.locate(code)).pipe(texts), pipeline.parse(texts, code), strict=True):
        stock = [(t.text, t.idx, t.lemma_, t.pos_, str(t.morph), t.dep_) for t in doc if not t.is_space]
        ours = (parse.words, parse.starts, parse.lemmas, parse.classes, parse.morphology, parse.relations)
        assert list(zip(*ours, strict=True)) == stock


def test_heads_and_sentences_count_words_and_not_white_space():
    (parse,) = pipeline.parse(["The dog  barks.\n\nIt is loud."], "en")
    assert [[parse.words[n] for n in sentence] for sentence in parse.sentences()] == [
        ["The", "dog", "barks", "."],
        ["It", "is", "loud", "."],
    ]
    assert [parse.words[head] for head in parse.heads[4:]] == ["is"] * 4


def test_a_line_break_ends_a_sentence_for_the_tokeniser():
    (tokens,) = pipeline.tokenise(["so I went\nand it rained. Badly"], "en")
    assert tokens.sentence_starts == [0, 3, 7]


def test_a_text_longer_than_a_batch_keeps_its_offsets():
    text = "The boy found his dog in London. " * 1700
    (parse,), (entities,) = pipeline.parse([text], "en"), pipeline.entities([text], "en")
    assert [
        text[start : start + len(word)] for start, word in zip(parse.starts, parse.words, strict=True)
    ] == parse.words
    assert len(parse.words) == 8 * 1700
    assert {text[entity.start : entity.end] for entity in entities} == {"London"}


def test_unknown_words_have_zero_vectors():
    assert np.abs(pipeline.vectors(["dog", "qqzzqqx"], "en")).any(axis=1).tolist() == [True, False]


@pytest.mark.parametrize("spelling", ["pt", "PT", "pt-BR", "pt_br", "por", "Portuguese", " português "])
def test_a_language_is_known_however_it_is_spelled(spelling):
    assert code_of(spelling) == "pt"


def test_an_unknown_language_lists_the_known_ones():
    with pytest.raises(LanguageError, match=r'"xx" is unknown.*en, es'):
        code_of("xx")


def test_a_copied_passage_links_two_people_and_a_set_text_does_not():
    rng = np.random.default_rng(0)
    own = [" ".join(f"w{n}" for n in rng.integers(5000, size=80)) for _ in range(14)]
    texts = [f"{own[0]} {own[12]}", f"{own[12].upper()}, {own[1]}", *(f"{text} {own[13]}" for text in own[2:12])]
    assert sharing(enumerate(map(fingerprints, texts))) == [(0, 1)]


@pytest.mark.corpus
@pytest.mark.slow
@pytest.mark.parametrize(("code", "name"), [("en", "en-ewt"), ("es", "es-coser")])
def test_tagging_accuracy_is_no_lower_than_stock_spacys(corpora, code, name):
    sentences = []
    for block in next((corpora / "treebanks" / name).glob("*.conllu")).read_text().strip().split("\n\n"):
        sentences.append([cells for line in block.splitlines() if (cells := line.split("\t"))[0].isdigit()])
    texts = [" ".join(cells[1] for cells in sentence) for sentence in sentences]
    gold = [
        {sum(len(c[1]) + 1 for c in sentence[:n]): cells[3] for n, cells in enumerate(sentence)}
        for sentence in sentences
    ]
    docs, parses = spacy.load(fetch.locate(code)).pipe(texts), pipeline.parse(texts, code)
    stock = sum(tags.get(token.idx) == token.pos_ for tags, doc in zip(gold, docs, strict=True) for token in doc)
    ours = sum(
        tags.get(start) == tag
        for tags, parse in zip(gold, parses, strict=True)
        for start, tag in zip(parse.starts, parse.classes, strict=True)
    )
    print(f"{name}: {ours / sum(map(len, gold)):.2%} against stock {stock / sum(map(len, gold)):.2%}")
    assert ours >= stock > 0.85 * sum(map(len, gold))
