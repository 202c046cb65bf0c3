"""The pretrained language model, which these tests download on first use."""

import numpy as np
import pytest

from features.extractor import Material
from features.text import reading
from language import causal_model
from language.catalogue import LanguageError
from modeling.representations.columns import Items, Vectors
from modeling.representations.reading import Surprisal
from modeling.representations.table import Table


def measured(text, language="en"):
    return reading.MEASURES.row(reading.READING.compute(Material(language, text)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "usual", "broken"),
    [
        (
            "en",
            "The boy was playing with his dog in the garden, and then they went home.",
            "Him play dog the boy in garden, and then them goed home.",
        ),
        (
            "es",
            "El niño estaba jugando con su perro en el jardín de la casa.",
            "La niño estar jugar su con perro en jardín la el de casa.",
        ),
        (
            "pt",
            "O menino estava brincando com o seu cachorro no jardim da casa.",
            "A menino estar brincar o com cachorro seu jardim no casa da.",
        ),
    ],
)
def test_broken_grammar_is_more_surprising(language, usual, broken):
    assert measured(broken, language)["surprisal"] > measured(usual, language)["surprisal"] + 0.5


@pytest.mark.slow
def test_a_piece_is_read_in_the_light_of_those_before_it_only():
    start, longer = (causal_model.read(text) for text in ("Once upon a time", "Once upon\na time there was a king"))
    assert start.surprisal == pytest.approx(longer.surprisal[:4], abs=0.3)
    assert start.surprisal[-1] < 0.5
    assert causal_model.read(" \n") is None


def test_a_very_long_text_is_sampled_from_its_start_to_its_end():
    windows = causal_model.windows_of(list(range(100_000)))
    assert (len(windows), windows[0][0], windows[-1][-1]) == (causal_model.MOST_WINDOWS, 0, 99_999)
    assert max(map(len, windows)) <= causal_model.WINDOW
    assert np.concatenate(causal_model.windows_of(list(range(500)))).tolist() == list(range(500))


def test_another_language_gets_a_reason():
    assert set(measured("Hyvää huomenta kaikille.", "fi").values()) == {
        "The language model does not read this language"
    }


def test_without_a_connection_the_error_says_how_to_go_on(monkeypatch, tmp_path):
    def offline(*_, **__):
        raise OSError

    monkeypatch.setenv("LOQUELA_PIPELINES", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(LanguageError, match="pretrained=false"):
        causal_model.locate()
    assert not causal_model.folder().exists()


def test_the_model_does_not_learn_from_the_surprisal_of_an_unchecked_transcript():
    columns = {
        reading.READING.key: Vectors.of([np.array([20, 100, 600, 1, 2, 0, 0])] * 3),
        reading.IS_UNCHECKED.key: Items.of([False, False, True]),
    }
    people = Table.of([0, 1, 1], columns=columns).by_person()
    assert Surprisal().fit_transform(people)[:, 0] == pytest.approx([5, np.nan], nan_ok=True)
