"""Detection, surrogates and settling, without a database. All people and numbers here are invented."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import redaction as benchmark
from benchmarks.harness import read_table
from language import pipeline
from studies.redaction import detect, vocabulary
from studies.redaction.phrases import Phrases
from studies.redaction.settle import Decision, Lists, Passage, decided, settle
from studies.redaction.spans import KINDS, Span, apply


def settled(texts, language="en", always=(), never=(), decisions=(), **person):
    """One person's texts. `decisions` are on the first."""
    findings = detect.find(texts, language)
    passages = [Passage(t, language, findings[n], () if n else decisions) for n, t in enumerate(texts)]
    lists = Lists(Phrases((each, ("name", 1)) for each in always), Phrases((each, None) for each in never))
    return settle(passages, lists, **person)


def redacted(*texts, **more):
    results = [apply(text, each.spans) for text, each in zip(texts, settled(texts, **more), strict=True)]
    return results if len(texts) > 1 else results[0]


# Square brackets stand around what must be replaced. Nothing else may be.
MARKED = {
    "en": """
        I met [Imogen Thackeray] in [Manchester] on the [3rd of May 2019].
        My name is [Hope] and my doctor is Dr. [Wells].
        Write to [a.b@clinic.example], ring [020 7946 0321] or see [www.example.org/me].
        She is [@night_owl] and [u/night-owl], at [192.168.4.17].
        We live at [14 Orchard Lane, Thornbury BS35 2AR] with the dog.
        My passport number is [X4471902] and I was born on [07/11/1931].
        My gran is [94] years old and he is [ninety two] years old, but I am 61 years old.
        it was [march the fifth nineteen fifty two] and the number is [five five five oh one nine eight]
        you can write to [kim dot lee at example dot com] if you like
        I asked [Siobhan O'Brien] and [J. R. Okonkwo] about it.""",
    "es": """
        Me llamo [Ximena] y vivo en [Valparaíso] con [Rodrigo Fuentes].
        Mi DNI es [12345678Z] y mi teléfono es el [+34 612 345 678].
        Vivimos en la [calle Mayor 14, 3º B] desde el [5 de marzo de 1998].
        Nací el [tres de abril de mil novecientos treinta] y tengo [noventa y cuatro] años.
        Me atendió la doctora [Paz Etxeberria] en el [Hospital San Rafael].""",
    "pt": """
        Eu moro em [Campinas] com a [Fernanda Albuquerque].
        Meu nome é [Maria das Dores Pinheiro] e meu CPF é [123.456.789-09].
        Moro na [Rua das Flores, 120, apto 31, Curitiba] desde [12 de agosto de 2004].
        Fomos de [São Paulo] para o [Rio de Janeiro] de ônibus.
        O telefone é [(11) 98765-4321] e o CEP é [01310-100].
        A dona [Zuleica] tem [93] anos e o seu [Valdomiro] tem 80.""",
}
CASES = [(language, line.strip()) for language, lines in MARKED.items() for line in lines.strip().splitlines()]


@pytest.mark.parametrize("case", [str, str.lower])
@pytest.mark.parametrize(("language", "marked"), CASES)
def test_identifiers_are_replaced_and_nothing_else(language, marked, case):
    text = re.sub(r"[\[\]]", "", case(marked))
    spans = detect.redact([text], language)[0]
    assert [text[span.start : span.end] for span in spans] == re.findall(r"\[(.*?)\]", case(marked))


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "um the the boy he uh went to the sto store in 2019 and bought 3 apples"),
        ("en", "and cinderella she she goed to the ben the bench with the sliffer and the frog mhm"),
        ("en", "I hope the bill will come in May. On Monday we mark Christmas in Spain, with Covid about."),
        ("en", "one two three four five six seven eight and 100 93 86 79 72 65"),
        ("en", "It cost £25000, or 1,250,000 in 2019-2020, a 20 minute drive away. I am 95% sure."),
        ("en", "I was put on Zoloft, then with seroquel. Youll see: it werent Fatigue."),
        ("en", "he was definetly greatful and he fremped the blicket and it was nessessary"),
        ("en", "I told my mum that I am gay and the first may be the worst"),
        ("es", "eh pues la cenicienta se se fue a la calle con dolores y una rosa hace cien años"),
        ("pt", "aí a cin a cinderela né tava com o sapatinho hunhun e o cavalinho alegre da pri da princesa"),
    ],
)
def test_ordinary_and_disordered_speech_is_left_alone(language, text):
    assert redacted(text, language=language) == text


@pytest.mark.slow
def test_a_language_without_word_lists_uses_the_recogniser_and_patterns():
    text = "Am 3. Mai 2019 traf ich Anna Schmidt in Hamburg. Sie wohnt in der Lindenstraße 12: as@clinic.example"
    found = [text[span.start : span.end] for span in detect.redact([text], "de")[0]]
    assert found == ["3. Mai 2019", "Anna Schmidt", "Hamburg", "Lindenstraße 12", "as@clinic.example"]


def test_a_known_name_is_found_without_case_or_accents_and_keeps_one_surrogate():
    words = redacted("so oyelaran said that Oyélaran would come", known=["Tunde Oyelaran"]).split()
    assert words[1].title() == words[4] != "Oyelaran"


def test_a_known_name_that_is_a_common_word_needs_a_capital_or_becomes_a_doubt():
    text = "They told Bill to pay the bill."
    (redaction,) = settled([text], known=["Bill"])
    assert ([span.start for span in redaction.spans], [span.start for span in redaction.doubts]) == ([10], [26])


def test_a_name_spreads_through_a_persons_texts_with_one_surrogate():
    alone = "then the sliffer went home"
    first, second = redacted("My name is Sliffer.", alone)
    assert redacted(alone) == alone
    assert second == f"then the {first.split()[-1][:-1].lower()} went home" != alone


def test_a_common_word_does_not_spread():
    first, second = redacted("I went there with my sister Grace.", "we said grace before dinner")
    assert ("Grace" in first, second) == (False, "we said grace before dinner")


def test_surrogates_keep_gender_tags_and_lines():
    text = "A Fernanda falou com o Rodrigo.\nA Fernanda Albuquerque mora em Campinas."
    result = redacted(text, language="pt")
    words = re.findall(r"\w+", result)
    assert words[1] == words[7] in vocabulary.words("pt", "female_surrogates") - {"Fernanda"}
    assert words[5] in vocabulary.words("pt", "male_surrogates") - {"Rodrigo"}
    before, after = pipeline.parse([text, result], "pt")
    assert (after.classes, result.count("\n")) == (before.classes, 1)


def test_an_address_keeps_its_shape_but_not_the_streets_name():
    assert re.fullmatch(r"We live at \d\d (?!Park)\w+ Lane\.", redacted("We live at 14 Park Lane."))


def test_surrogates_tell_nothing_of_the_original_or_of_the_sites_id():
    one, other = "I rang Susan on 020 7946 0321.", "I rang Rachel on 016 3296 0845."
    assert redacted(one, known=["H-1041"]) == redacted(other, known=["H-2958"]) != one


def test_the_lists_add_and_spare_but_never_spare_a_longer_name_or_the_persons_own():
    text = "Susan told the walrus about Susan Kowalski."
    assert re.fullmatch(
        r"Susan told the (?!walrus)\w+ about (?!Susan)\w+ (?!Kow)\w+\.",
        redacted(text, always=["Walrus"], never=["susan"]),
    )
    assert "Susan" not in redacted(text, never=["susan"], known=["Susan"])


def test_rejecting_one_name_changes_no_other_surrogate():
    text = "I saw Susan and then Rachel."
    assert redacted(text, decisions=[Decision(6, 11, "name", keep=True)]).split()[2:] == [
        "Susan",
        *redacted(text).split()[3:],
    ]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("language", "words"), [("en", "hundred eleven"), ("de", "vierundneunzig"), ("zh", "九十四")])
def test_what_a_reviewer_marks_is_replaced_whatever_its_kind_and_language(language, words, kind):
    (redaction,) = settle([Passage(words, language, decisions=[Decision(0, len(words), kind)])], Lists())
    assert not set(apply(words, redaction.spans).split()) & set(words.split())


def test_a_date_in_a_language_without_word_lists_keeps_no_short_month():
    text = "3. Mai 1931"
    (redaction,) = settle([Passage(text, "de", [Span(0, len(text), "date")])], Lists())
    assert re.fullmatch(r"\d\d\. (?!Mai)\w+ 20\d\d", apply(text, redaction.spans))


def test_a_new_decision_cuts_into_an_earlier_one():
    assert decided([Decision(0, 20, "name")], [Decision(5, 9, "name", keep=True)]) == [
        Decision(0, 5, "name"),
        Decision(5, 9, "name", keep=True),
        Decision(9, 20, "name"),
    ]


FRAGMENTS = "Dr . my name is Susan de la c/ rua calle street 14 2020 90 years old s/n : , - @ é İ 😀 李 º y a address"


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([*FRAGMENTS.split(), " ", " ", " ", " ", "\n", "corner of ", "hospital ", "apo "])),
    st.sampled_from(["", " "]),
    st.sampled_from(["en", "es", "pt"]),
)
def test_any_text_gives_ordered_spans_and_keeps_its_lines(fragments, between, language):
    text = between.join(fragments)
    spans = detect.redact([text], language)[0]
    edges = [0, *(edge for span in spans for edge in (span.start, span.end)), len(text)]
    assert edges == sorted(edges)
    assert apply(text, spans).count("\n") == text.count("\n")


@pytest.mark.corpus
@pytest.mark.slow
@pytest.mark.parametrize(("lower", "least"), [(False, 0.95), (True, 0.90)])
@pytest.mark.parametrize("language", ["en", "es"])
def test_recall_on_the_labelled_corpora(corpora, language, lower, least):
    rows = benchmark.labelled_texts(corpora, language, lower)
    found = detect.redact([row["text"] for row in rows], language)
    tally = benchmark.tally(rows, [[(span.start, span.end, "") for span in spans] for spans in found])
    assert tally.recall() >= least
    assert tally.share_changed <= 0.04


@pytest.mark.corpus
@pytest.mark.slow
@pytest.mark.parametrize(("corpus", "language"), [("cinderella", "pt"), ("worry", "en")])
def test_redaction_leaves_a_cohorts_words_and_tags(corpora, corpus, language):
    rows = read_table(corpora / corpus / "samples.csv")
    found = detect.redact([row["text"] for row in rows], language)
    texts = [apply(row["text"], spans) for row, spans in zip(rows, found, strict=True)]
    assert benchmark.tally(rows, [[(s.start, s.end, "") for s in spans] for spans in found]).share_changed <= 0.01
    assert benchmark.largest_tag_shift(rows, texts, language)[0] <= 0.5
    assert [text.count("cinderela") for text in texts] == [row["text"].count("cinderela") for row in rows]


@pytest.mark.parametrize(
    ("language", "text", "hidden"),
    [
        ("en", "My name is Haworth, H-A-W-O-R-T-H.", "H-A-W-O-R-T-H"),
        ("en", "it's spelled k o w a l s k i okay", "k o w a l s k i"),
        ("en", "The surname is B. R. O. W. N. like the colour.", "B. R. O. W. N"),
        ("es", "Se escribe Q-U-I-R-O-G-A y ya está.", "Q-U-I-R-O-G-A"),
        ("en", "we lived at forty one juniper road then", "forty one juniper road"),
        ("en", "It was one hundred and four Elm Street.", "one hundred and four Elm Street"),
        ("es", "vivo en la calle mayor veintidós", "calle mayor veintidós"),
        ("pt", "moro na rua das flores cento e vinte", "rua das flores cento e vinte"),
        *(("en", f"Ring 555{dash}010{dash}4477 later.", f"555{dash}010{dash}4477") for dash in "‑–—−\xa0"),
    ],
)
def test_spoken_and_typeset_identifiers_are_found(language, text, hidden):
    assert hidden in [text[span.start : span.end] for span in detect.redact([text], language)[0]]


def test_an_article_after_a_false_start_is_no_house_number():
    assert detect.redact(["ele ficou no jardim abraç abraçando um um cachorro"], "pt") == [[]]


@pytest.mark.parametrize(
    "text",
    [
        "the giraffe said oops",
        "I play with bandaid and my friend",
        "and then duckie came with the schoolbus",
        "he hadta go byebye he said",
        "world backwards is d l r o w, and cat is c-a-t",
        "I-I-I know my a b c d e",
        "it was a one way street and a two lane road",
    ],
)
def test_childrens_words_and_bedside_tests_are_left(text):
    assert detect.redact([text], "en") == [[]]
