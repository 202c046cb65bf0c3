"""Voices of known make. The tolerances are those that docs/methods/speech.md states."""

import numpy as np
import pytest

from features.speech.families import FAMILY_OF, SENTENCE_FEATURES
from features.speech.signal import teager
from features.speech.statistics import statistics
from loquela.example import voices
from loquela.example.voices import RATE, VOWELS
from tests.features.speech.sounds import analysed, column, encoded, median, reading, vowel

TIMES = np.arange(round(1.25 * RATE)) / RATE
LOW = [(hertz, 1.0, formants) for hertz in (85, 105, 130) for formants in VOWELS[:3]]
HIGH = [(hertz, 1.15, formants) for hertz in (180, 220) for formants in VOWELS[:3]]


@pytest.mark.parametrize("hertz", [65, 120, 220, 420])
def test_pitch_and_cycle_length_are_recovered_without_knowing_the_voice(hertz):
    found = analysed(vowel(hertz))
    assert found["faults"] == {}
    assert median(found, "Pitch (Hz)") == pytest.approx(hertz, rel=0.005)
    assert column(found, "Glottal cycle (ms), mean") == pytest.approx(1000 / hertz, rel=0.01)


def test_the_slope_of_a_glide_is_recovered():
    assert median(analysed(vowel(110 + 40 * TIMES)), "Pitch slope (Hz/s)") == pytest.approx(40, rel=0.02)


@pytest.mark.parametrize(("hertz", "tract", "formants"), LOW + HIGH)
def test_formants_are_recovered(hertz, tract, formants):
    found = analysed(vowel(hertz, formants=formants, tract=tract))
    measured = [median(found, f"F{n} (Hz)") for n in (1, 2, 3)]
    assert measured[0] == pytest.approx(formants[0] * tract, rel=0.1)
    assert measured[1:] == pytest.approx(np.array(formants[1:]) * tract, rel=0.05)


@pytest.mark.parametrize(("hertz", "tract", "formants"), LOW + HIGH)
@pytest.mark.parametrize(("opening", "closing"), [(0.3, 0.1), (0.4, 0.16), (0.5, 0.25)])
def test_the_pulses_phases_and_tilt_are_recovered(hertz, tract, formants, opening, closing):
    found = analysed(vowel(hertz, opening, closing, formants, tract))
    shares = [median(found, f"{phase} phase (ms)") * hertz / 1000 for phase in ("Opening", "Closing")]
    # Where half a cosine has risen by 15%, and where a quarter has fallen by 80%.
    assert shares[0] == pytest.approx(opening * (1 - np.arccos(0.7) / np.pi), abs=0.06 if hertz < 150 else 0.15)
    assert shares[1] == pytest.approx(closing * np.arccos(0.2) * 2 / np.pi, abs=0.03 if hertz < 150 else 0.08)
    spectrum = np.abs(np.fft.rfft(voices.flow(np.full(2 * RATE, hertz), opening, closing)[RATE // 2 :][:RATE]))
    for limit, tolerance in ((1000, 2.5 if hertz < 150 else 7), (3700, 2.5)):
        harmonics = np.arange(hertz, limit + 1, hertz)
        slope = np.polyfit(np.log2(harmonics), 20 * np.log10(spectrum[harmonics]), 1)[0]
        assert median(found, f"Glottal slope to {limit} Hz (dB/octave)") == pytest.approx(slope, abs=tolerance)


@pytest.mark.parametrize(("hertz", "depth", "rate"), [(120, 0, 6), (120, 4, 6), (120, 10, 8), (220, 12, 5)])
def test_frequency_modulation_is_recovered(hertz, depth, rate):
    pitch = hertz + depth * np.sin(2 * np.pi * rate * TIMES)
    frames = np.lib.stride_tricks.sliding_window_view(pitch, 480)[::160]
    spread = np.median(np.subtract(*np.percentile(frames, [75, 25], axis=1)))
    assert median(analysed(vowel(pitch)), "Teager FM (Hz)") == pytest.approx(spread, rel=0.1, abs=0.1)


def test_energy_separation_gives_a_tones_frequency():
    assert teager.frequency(3 * np.sin(2 * np.pi * 440 * TIMES)) == pytest.approx(440)


def test_shimmer_is_the_change_in_height_from_one_pulse_to_the_next():
    heights = np.random.default_rng(0).normal(1, 0.04, 125)
    flow = voices.flow(np.full(len(TIMES), 100), 0.4, 0.16) * np.repeat(heights, RATE // 100)
    found = analysed(0.05 * voices.radiated(flow, VOWELS[2]))
    assert column(found, "Shimmer, mean") == pytest.approx(np.abs(np.diff(heights)).mean(), rel=0.25)


@pytest.mark.parametrize("rate", [3, 4.5, 6])
def test_speaking_rate_is_recovered(rate):
    found = analysed(voices.reading(voices.Speaker(rate=rate), 3, np.random.default_rng(0), syllables=12))
    assert column(found, "Speaking rate (syllables/s)").mean() == pytest.approx(rate, rel=0.1)


def test_a_pause_slows_one_rate_and_not_the_other():
    words = voices.sentence(voices.Speaker(), 5, np.random.default_rng(0)) * 0.05
    found = analysed(np.concatenate((words, np.zeros(round(0.35 * RATE)), words)))
    (with_pauses,), (without,) = (column(found, f"Speaking rate{x} (syllables/s)") for x in ("", " without pauses"))
    assert 10 / with_pauses - 10 / without == pytest.approx(0.38, abs=0.06)


@pytest.mark.parametrize("gain", [-1, 0.03, -2.7])
def test_gain_and_polarity_change_no_feature(gain):
    plain, changed = (analysed(encoded(reading() * each, "wav", "pcm_f32le")) for each in (1, gain))
    assert np.isfinite(plain["sentences"]).mean() > 0.9
    np.testing.assert_allclose(changed["sentences"], plain["sentences"], rtol=1e-3, atol=1e-3)
    assert changed["properties"]["Speech level (dBFS)"] - plain["properties"]["Speech level (dBFS)"] == pytest.approx(
        20 * np.log10(abs(gain)), abs=0.01
    )


def test_the_eight_statistics_skip_what_is_missing():
    values = np.random.default_rng(0).uniform(1, 9, 37)
    low, lower, middle, upper, high = np.percentile(values, [5, 25, 50, 75, 95])
    expected = [values.mean(), middle, values.std(ddof=1), low, high, high - low, np.log10(high / low), upper - lower]
    assert statistics(np.r_[np.nan, values, np.nan]) == pytest.approx(expected)
    assert np.isnan(statistics(values - 5)).tolist() == [False] * 6 + [True, False]
    np.testing.assert_array_equal(statistics(np.array([2.0])), [2, 2, np.nan, 2, 2, np.nan, np.nan, np.nan])


def test_there_are_ten_families_of_distinct_names():
    assert len(set(FAMILY_OF.values())) == 10
    assert len(FAMILY_OF) == 8 * len(SENTENCE_FEATURES) == 1680


@pytest.mark.corpus
@pytest.mark.slow
def test_nearly_every_real_glottal_cycle_has_exactly_one_closure(corpora):
    from benchmarks.speech_accuracy import closure_scores

    scores = closure_scores(corpora / "glottal-closures")
    assert list(scores) == ["bdl", "slt"]
    assert min(speaker["once"] for speaker in scores.values()) >= 0.96
