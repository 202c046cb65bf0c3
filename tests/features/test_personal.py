import pytest

from features.extractor import Material
from features.models import CachedValue
from features.text.personal import PERSONAL_TERMS, sentences
from language import pipeline
from language.annotation import Parse
from tests import factories


def counts(text, language="en"):
    material = Material(language, text)
    if language == "en":
        (material.tokens,) = pipeline.tokenise([text], language)
    else:
        (material.parse,) = pipeline.parse([text], language)
    return PERSONAL_TERMS.compute(material)


@pytest.mark.parametrize(
    ("language", "personal", "other"),
    [
        ("en", "I'm late.|I’m late.|im late|Call ME.|It is mine.|By myself.|My dog.", "We left.|It is imminent.|Ours."),
        (
            "es",
            "Yo cantaba.|Tengo mucho sueño.|Ayer compré pan.|Es mi casa.|Vino conmigo.|Nadie quiere ayudarme.",
            "Estaba muy cansada.|Tenía un perro.|Compraría pan.|Tenemos sueño.|Ella duerme.|Quiere ayudarnos.",
        ),
        (
            "pt",
            "Eu cantava.|Tenho muito sono.|Ontem comprei pão.|É a minha casa.|Ele ajudou-me ontem.",
            "Estava muito cansada.|Disse a verdade.|Compraria pão.|Temos sono.|Ela comprou pão.",
        ),
    ],
    ids=["en", "es", "pt"],
)
def test_a_sentence_is_personal_if_it_is_surely_about_its_writer(language, personal, other):
    found = [text for text in f"{personal}|{other}".split("|") if "p " in counts(text, language)]
    assert found == personal.split("|")


@pytest.mark.parametrize(
    ("language", "word", "morphology", "personal"),
    [
        ("pl", "idę", "Mood=Ind|Number=Sing|Person=1", True),
        ("pl", "idziemy", "Mood=Ind|Number=Plur|Person=1", False),
        ("fi", "koirani", "Number=Plur|Number[psor]=Sing|Person[psor]=1", True),
        ("fr", "notre", "Number=Sing|Number[psor]=Plur|Person=1|Poss=Yes", False),
        ("de", "Mein", "Number=Sing|Poss=Yes", True),
        ("es", "estaba", "Mood=Ind|Number=Sing|Person=1|Tense=Imp|VerbForm=Fin", False),
    ],
)
def test_morphology_decides_where_no_pronoun_is_listed(language, word, morphology, personal):
    parse = Parse(language, [word], [0], [0], [word], ["VERB"], [morphology], ["ROOT"], [0])
    assert list(sentences(parse, word)) == [(range(1), personal)]


def test_terms_are_counted_once_a_sentence_with_punctuation_and_emoticons():
    assert counts("I am so so tired :(\nSo what!") == {
        **{"p ": 1, "p i": 1, "p am": 1, "p so": 1, "r so": 1, "p tired": 1, "p :(": 1},
        **{"q ": 1, "q so": 1, "q what": 1, "q !": 1},
    }
    assert counts("") == counts(" \n ") == {}


def test_english_is_never_parsed(study):
    factories.upload(study, factories.narrative_rows())
    factories.run(study, method="personal", options={"representations": "dpp-expei"})
    assert set(CachedValue.objects.values_list("key", flat=True)) == {"tokens", "personal", "passages"}
