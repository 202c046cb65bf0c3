"""Pitch slope, energy and speaking rate of one sentence."""

import numpy as np
from scipy import ndimage
from scipy.signal import find_peaks

from features.speech.praat import Pitch
from features.speech.signals import STEP, Floats, band, decibels, frame_power, runs
from features.speech.statistics import STATISTICS, padded, statistics

SPEECH_LEVEL = 60  # dB; energy is relative to the recording's speech, which is set here to keep it positive
PAUSE = 0.25  # seconds
VOWEL_BANDS = ((250, 1000), (1500, 3500))  # Hz; the first formant's, and the next two's
SYLLABLE_WINDOWS = (800, 1280, 1920)  # samples
SYLLABLE_DIP, SYLLABLE_DEPTH = 0.2, 40  # dB: on both sides of a nucleus, and below the loudest
SYLLABLE_GAP = 0.05  # seconds
SUSTAINED, STEADY = 1.0, 3.5  # seconds of unbroken voicing, whose level mostly moves by fewer dB in 100 ms


def pitch_slopes(pitch: Pitch) -> Floats:
    """The least-squares slope of each voiced stretch, in Hz a second."""
    times = [pitch.times[stretch] - pitch.times[stretch].mean() for stretch in pitch.stretches]
    return np.array([t @ pitch.hertz[stretch] / (t @ t) for t, stretch in zip(times, pitch.stretches, strict=True)])


def energy(levels: Floats, pitch: Pitch) -> Floats:
    """The statistics of each voiced stretch's energy: their medians over the sentence, then their SDs."""
    each = statistics(padded([levels[stretch] + SPEECH_LEVEL for stretch in pitch.stretches]))
    return statistics(each.T)[:, [STATISTICS.index("median"), STATISTICS.index("SD")]].T.ravel()


def syllables(signal: Floats, pitch: Pitch) -> float:
    """How many voiced peaks of intensity there are. Any one view merges or splits some, so this is the mean of six."""
    voiced, counts = ndimage.binary_dilation(pitch.voiced, iterations=3), []
    for low, high in VOWEL_BANDS:
        passed = band(signal, low, high, steepness=4)
        for window in SYLLABLE_WINDOWS:
            level = decibels(frame_power(passed, pitch.centres, window))
            lowest = [level.max() - SYLLABLE_DEPTH]
            bounded = np.concatenate((lowest, level, lowest))
            peaks, _ = find_peaks(bounded, lowest[0], prominence=SYLLABLE_DIP, distance=round(SYLLABLE_GAP / STEP))
            counts.append(voiced[peaks - 1].sum())
    return float(np.mean(counts))


def is_sustained(levels: Floats, pitch: Pitch) -> bool:
    """One long vowel, whose tremor would pass for syllables."""
    longest = max(pitch.stretches, key=lambda stretch: stretch.stop - stretch.start)
    level = levels[longest]
    if len(level) * STEP < SUSTAINED or len(level) < pitch.voiced.sum() / 2:
        return False
    return bool(np.median(np.abs(level[10:] - level[:-10])) < STEADY)


def speaking_rates(count: float, sounding: np.ndarray) -> Floats:
    """Syllables a second from the first sounding frame to the last, with and without pauses. One syllable has none."""
    spoken = runs(sounding, round(PAUSE / STEP))
    if count < 2 or not len(spoken):
        return np.full(2, np.nan)
    return count / (STEP * np.array([spoken[-1, 1] - spoken[0, 0], np.diff(spoken).sum()]))
