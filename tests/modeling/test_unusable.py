"""What a run leaves out because it could only mislead: silent recordings, and a reference that holds its own texts."""

import io
import random

import numpy as np
import pytest

from accounts.audit import OPERATOR
from jobs import runner
from language.passages import fingerprints
from loquela.errors import UserError
from loquela.example import people, recordings, voices
from modeling.representations.discourse.reference_corpus import ReferenceCorpus
from studies.importing.options import Options
from tests import factories
from tests.modeling.cohorts import text_of


def test_reference_passages_that_repeat_a_text_are_dropped_even_sentence_by_sentence():
    rng = np.random.default_rng(0)
    others = [" ".join(f"w{n}" for n in rng.integers(500, size=20)) for _ in range(25)]
    whole, split = text_of(1, 0), text_of(2, 0)
    sentences = split.replace(". ", ".\n").splitlines()
    corpus = ReferenceCorpus("\n".join([*others[:10], whole.upper(), *others[10:], *sentences]).encode())
    rest = corpus.without([fingerprints(whole), fingerprints(split)])
    assert (rest.dropped, len(list(rest.passages()))) == (1 + len(sentences), 25)
    with pytest.raises(UserError, match="little but this study's own texts"):
        corpus.without(list(map(fingerprints, others)))


@pytest.mark.slow
def test_someone_whose_recording_holds_no_speech_is_left_out_of_the_voice_method(study):
    cast = people.cast(random.Random(1), 4)
    files = list(recordings.files(cast, 1))
    hum = voices.wav(0.01 * np.random.default_rng(0).normal(size=48_000))
    files[0] = (files[0][0], io.BytesIO(hum))
    options = Options(consent=["analysis", "voice"], may_add_names=True)
    factories.start(study, None, [("read.csv", factories.table(recordings.rows(cast))), *files], options, OPERATOR)
    runner.work()
    run = factories.run(study, method="speech", options={"representations": "anova", "classifiers": "gaussian"})
    assert (run.summary.exclusions, run.summary.scored) == ({"No usable recording": 1}, len(cast) - 1)
