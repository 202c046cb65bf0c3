"""Formats, channels, turns, and what can be wrong with a recording."""

import tracemalloc

import numpy as np
import pytest
from scipy import signal

from features.speech.families import FAMILY_OF
from features.speech.measures import features
from language.audio import Audio
from loquela.example.voices import RATE, wav
from studies.formats.records import Turn
from tests.features.speech.sounds import analysed, column, encoded, median, reading, vowel

FORMATS = [
    ("wav", "pcm_s24le", 96_000, None),
    ("flac", "flac", 22_050, None),
    ("mp3", "libmp3lame", 44_100, 128_000),
    ("ipod", "aac", 44_100, 128_000),
    ("ogg", "libopus", 48_000, 96_000),
]
PITCH = "Pitch (Hz), median"
every_format = pytest.mark.parametrize("coding", FORMATS, ids=lambda coding: coding[0])


def lost(found):
    """The families that have no value at all."""
    kept = {FAMILY_OF[name] for name, value in features(found).items() if not isinstance(value, str)}
    return set(FAMILY_OF.values()) - kept


@every_format
def test_every_format_gives_the_same_sentences(coding):
    plain, found = analysed(reading()), analysed(encoded(reading(), *coding))
    assert list(found["faults"]) == ["lossy"] * bool(coding[3])
    np.testing.assert_allclose(found["spans"], plain["spans"], atol=0.04)
    assert column(found, PITCH) == pytest.approx(column(plain, PITCH), rel=0.02)
    assert median(found, "Closing phase (ms)") == pytest.approx(median(plain, "Closing phase (ms)"), rel=0.1)


@every_format
def test_a_late_excerpt_is_found_without_decoding_what_comes_before(coding, tmp_path):
    (path := tmp_path / "sound").write_bytes(encoded(reading(), *coding))
    audio = Audio(lambda: path.open("rb"))
    ((whole,), (skipped,)) = (audio.excerpts([(3.8, 4.4)], skip) for skip in (0, 2.8))
    assert np.corrcoef(whole, skipped)[0, 1] > 0.97


@every_format
def test_a_truncated_file_is_reported(coding):
    content = encoded(reading(), *coding)
    found = analysed(content[: len(content) * 6 // 10])
    assert {"truncated", "unreadable"} & set(found["faults"])
    assert len(found["spans"]) < 3


@pytest.mark.parametrize(
    ("content", "fault", "words"),
    [
        (b"", "unreadable", "whatever its name says"),
        (b"participant,text\n1,hello\n" * 99, "unreadable", "whatever its name says"),
        (b"ffconcat version 1.0\nfile other.wav\n", "unreadable", "whatever its name says"),
        (wav(vowel(), rate=4000), "unreadable", "sampling rate"),
        (wav(np.zeros(0)), "short", "0.0 s"),
        (wav(vowel(seconds=0.5)), "short", "0.5 s"),
        (wav(np.zeros(3 * RATE)), "silent", "silent"),
        (wav(np.full(3 * RATE, 0.1)), "silent", "silent"),
        (wav(np.column_stack((vowel(), -vowel()))), "silent", "one channel"),
        (wav(np.random.default_rng(0).normal(0, 0.05, 3 * RATE)), "unvoiced", "voice is heard for"),
        (wav(np.eye(1, 3 * RATE, RATE)[0]), "unvoiced", "voice is heard for"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_useless_recording_gives_every_feature_its_reason(content, fault, words):
    found = analysed(content)
    assert list(found["faults"]) == [fault]
    assert words in found["faults"][fault]
    assert set(features(found).values()) == {found["faults"][fault]}


FINE = {"Glottal timing", "Glottal ratios", "Glottal spectrum", "Formant bandwidths"}
TELEPHONE = signal.butter(16, 3300, fs=RATE, output="sos")


@pytest.mark.parametrize(
    ("spoil", "fault", "families"),
    [
        (lambda x: x * 15, "clipped", FINE | {"Energy median", "Energy deviation"}),
        (lambda x: np.clip(x, -0.08, 0.08), "clipped", FINE | {"Energy median", "Energy deviation"}),
        (lambda x: x + np.random.default_rng(0).normal(0, 0.012, len(x)), "noisy", FINE | {"Teager FM"}),
        (lambda x: signal.sosfiltfilt(TELEPHONE, x), "narrow", {"Glottal timing", "Glottal ratios"}),
        (lambda x: encoded(x, "mp3", "libmp3lame", RATE, 32_000), "compressed", FINE),
    ],
)
def test_a_fault_takes_away_only_what_it_spoils(spoil, fault, families):
    found = analysed(spoil(reading()))
    assert list(found["faults"]) == [fault]
    assert lost(found) == families
    assert features(found)["Shimmer, mean; mean over sentences"] == found["faults"][fault]
    assert median(found, "Pitch (Hz)") == pytest.approx(median(analysed(reading()), "Pitch (Hz)"), rel=0.03)


def test_eight_kilohertz_supports_every_family():
    found = analysed(encoded(reading(), "wav", "pcm_s16le", 8000))
    assert (found["faults"], lost(found)) == ({}, set())


def test_a_sustained_vowel_is_one_sentence_without_a_rate():
    found = analysed(vowel(seconds=3))
    assert (len(found["spans"]), found["faults"]) == (1, {})
    assert lost(found) == {"Speaking rate", "Energy deviation"}
    assert features(found)["Pitch (Hz), mean; SD over sentences"] == "A spread needs two or more sentences."


def test_a_channel_can_be_chosen():
    stereo = np.column_stack((vowel(110), vowel(210)))
    assert [round(median(analysed(stereo, channel=side), "Pitch (Hz)")) for side in ("left", "right")] == [110, 210]
    assert round(median(analysed(vowel(110), channel="right"), "Pitch (Hz)")) == 110


INTERVIEW = np.concatenate([vowel(hertz) * gain for hertz, gain in ((220, 4), (110, 1), (220, 4), (120, 1))])


def test_only_the_participants_turns_are_measured_and_not_where_both_speak():
    turns = [Turn("A", False, 0, 1.25), Turn("B", True, 1.25, 3), Turn("A", False, 2.5, 3.75), Turn("B", True, 3.75)]
    found = analysed(INTERVIEW, turns)
    assert (found["spans"], found["faults"]) == ([(1.25, 2.5), (3.75, 5.0)], {})
    assert column(found, "Pitch (Hz), 95th percentile") == pytest.approx([110, 120], rel=0.01)


@pytest.mark.parametrize(
    ("turns", "fault", "sentences"),
    [
        ([Turn("B", True, 1.25, 2.5), Turn("B", True, 3.75, 9), Turn("B", True, 10, 12)], "overrun", 2),
        ([Turn("B", True, 10, 12)], "outside", 0),
        ([Turn("B", True, 1.25, 2.5), Turn("B", True)], "untimed", 1),
        ([Turn("A", False), Turn("B", True)], "shared", 0),
    ],
)
def test_turns_that_do_not_fit_the_recording_are_reported(turns, fault, sentences):
    found = analysed(INTERVIEW, turns)
    assert (list(found["faults"]), len(found["spans"])) == ([fault], sentences)


def test_speech_without_pauses_is_cut_into_sentences_of_bounded_length():
    spans = np.array(analysed(np.tile(vowel(), 36))["spans"])
    assert np.diff(spans).max() <= 20
    assert np.diff(spans).sum() == pytest.approx(45)


@pytest.mark.slow
def test_memory_does_not_grow_with_the_length():
    peaks = []
    for repeats in (12, 72):
        content = wav(np.tile(reading(), repeats))
        analysed(reading())
        tracemalloc.start()
        assert len(analysed(content)["spans"]) == 3 * repeats
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 3e6  # the five minutes more would take 40 MB as samples
