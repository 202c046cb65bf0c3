"""The voice measures beside a Praat script that opens the file itself."""

import io
import json
from functools import partial

import numpy as np
import parselmouth
import pytest

from features.extractor import Material
from features.speech import voice
from loquela.example import voices
from studies.formats.records import Turn
from tests.features.speech.sounds import encoded, vowel

SCRIPT = """
sound = Read from file: {path}
pitch = To Pitch (cc): 0, 75, 15, "no", 0.03, 0.45, 0.01, 0.35, 0.14, 600
pitch_mean_st = Get mean: 0, 0, "semitones re 100 Hz"
pitch_sd_st = Get standard deviation: 0, 0, "semitones"
low = Get quantile: 0, 0, 0.05, "semitones re 100 Hz"
high = Get quantile: 0, 0, 0.95, "semitones re 100 Hz"
pitch_range_st = high - low
selectObject: sound, pitch
pulses = To PointProcess (cc)
jitter_local = Get jitter (local): 0, 0, 0.8 / 600, 1.25 / 75, 1.3
jitter_local *= 100
selectObject: sound, pitch, pulses
report$ = Voice report: 0, 0, 75, 600, 1.3, 1.6, 0.03, 0.45
pitch_median_hz = extractNumber (report$, "Median pitch: ")
jitter_ppq5 = 100 * extractNumber (report$, "Jitter (ppq5): ")
shimmer_local = 100 * extractNumber (report$, "Shimmer (local): ")
shimmer_apq11 = 100 * extractNumber (report$, "Shimmer (apq11): ")
hnr = extractNumber (report$, "Mean harmonics-to-noise ratio: ")
selectObject: sound
To Intensity: 100, 0, "yes"
intensity_mean = Get mean: 0, 0, "energy"
selectObject: sound
To Formant (burg): 0, 5, 5500, 0.025, 50
f1 = Get quantile: 1, 0, 0, "hertz", 0.5
selectObject: sound
To PowerCepstrogram: 60, 0.002, 5000, 50
cpps = Get CPPS: "no", 0.01, 0.001, 60, 330, 0.05, "Parabolic", 0.001, 0, "Straight", "Robust"
"""


def measured(open_file, turns=()):
    sample = Material("en", turns=list(turns))
    sample.open_recording = open_file
    return voice.measures(sample)


def assert_equals_praat(path):
    _, theirs = parselmouth.praat.run(SCRIPT.format(path=json.dumps(str(path))), return_variables=True)
    ours = measured(partial(path.open, "rb"))
    assert ours["f1"] == pytest.approx(theirs.pop("f1"), rel=0.02)  # Praat's median takes in unvoiced frames
    shared = sorted(ours.keys() & theirs.keys())
    assert len(shared) == 11
    assert [ours[name] for name in shared] == pytest.approx([theirs[name] for name in shared], abs=0.001)


def test_a_held_vowel_gives_praats_values(tmp_path):
    wavering = 120 + 4 * np.sin(np.linspace(0, 30, round(1.25 * voices.RATE)))
    (path := tmp_path / "a.flac").write_bytes(encoded(vowel(wavering), "flac", "flac", 44_100))
    assert_equals_praat(path)


def test_only_the_participants_turns_are_measured():
    content = voices.wav(np.concatenate([vowel(220), vowel(110)]))
    turns = [Turn("I", False, 0, 1.25), Turn("P", True, 1.25, 2.5)]
    row = measured(lambda: io.BytesIO(content), turns)
    assert (row["pitch_mean_hz"], row["pitch_range_st"]) == pytest.approx((110, 0), abs=0.3)
    assert "another voice" in measured(lambda: io.BytesIO(content), [Turn("I", False), Turn("P", True)])["hnr"]


@pytest.mark.corpus
@pytest.mark.slow
def test_real_vowels_give_praats_values(corpora):
    paths = sorted((corpora / "vowels-als" / "audio").iterdir())[::5]
    assert len(paths) > 20
    for path in paths:
        assert_equals_praat(path)
