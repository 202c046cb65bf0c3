import pytest

from studies.redaction.detect import redact
from studies.redaction.spans import Passage, apply


def redacted(text, language="en", **more):
    return apply(text, redact([Passage(text, **more)], language)[0])


@pytest.mark.parametrize(
    ("language", "text", "identifiers"),
    [
        ("en", "I met Imogen Thackeray in Manchester.", ["Imogen", "Thackeray", "Manchester"]),
        ("en", "Write to a.b@clinic.example or ring 020 7946 0321.", ["a.b@", "7946"]),
        ("es", "Me llamo Ximena y vivo en Valparaíso con Rodrigo Fuentes.", ["Ximena", "Valparaíso", "Fuentes"]),
        ("pt", "Eu moro em Campinas com a Fernanda Albuquerque.", ["Campinas", "Fernanda", "Albuquerque"]),
    ],
)
def test_identifiers_are_replaced(language, text, identifiers):
    result = redacted(text, language)
    assert [each for each in identifiers if each in result] == []


def test_ordinary_and_disordered_speech_is_left_alone():
    text = "um the the boy he uh went to the sto store in 2019 and bought 3 apples"
    assert redacted(text) == text


def test_a_persons_known_name_is_found_in_lower_case_and_keeps_one_surrogate():
    words = redacted("so oyelaran said that oyelaran would come", known=["Tunde Oyelaran"]).split()
    assert words[1] == words[4] != "oyelaran"
