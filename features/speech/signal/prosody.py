"""Pitch slope, energy and speaking rate of one sentence."""

import numpy as np

from features.speech.signal.praat import Pitch
from features.speech.signal.signals import STEP, Floats, runs
from features.speech.statistics import STATISTICS, padded, statistics

SPEECH_LEVEL = 60  # dB; energy is relative to the recording's speech, which is set here to keep it positive
PAUSE = 0.25  # seconds
SUSTAINED, STEADY = 1.0, 3.5  # seconds of unbroken voicing, whose level mostly moves by fewer dB in 100 ms


def pitch_slopes(pitch: Pitch) -> Floats:
    """The least-squares slope of each voiced stretch, in Hz a second."""
    times = [pitch.times[stretch] - pitch.times[stretch].mean() for stretch in pitch.stretches]
    return np.array([t @ pitch.hertz[stretch] / (t @ t) for t, stretch in zip(times, pitch.stretches, strict=True)])


def energy(levels: Floats, pitch: Pitch) -> Floats:
    """The statistics of each voiced stretch's energy: their medians over the sentence, then their SDs."""
    each = statistics(padded([levels[stretch] + SPEECH_LEVEL for stretch in pitch.stretches]))
    return statistics(each.T)[:, [STATISTICS.index("median"), STATISTICS.index("SD")]].T.ravel()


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
