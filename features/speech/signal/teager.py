"""Frequency modulation of the fundamental, by Teager's energy operator."""

import numpy as np

from features.speech.signal.praat import Pitch
from features.speech.signal.signals import FRAME, RATE, Floats, band, frames

BAND = (0.65, 1.4)  # times the voiced stretch's median pitch
_THINNED = 8  # the frequency varies slowly, so every eighth value tells its spread


def teager(x: Floats) -> Floats:
    return x[1:-1] ** 2 - x[:-2] * x[2:]


def frequency(x: Floats) -> Floats:
    """In Hz, by energy separation (DESA-1), for all but the first and last two samples."""
    of_difference = teager(np.diff(x))
    cosine = 1 - (of_difference[:-1] + of_difference[1:]) / np.maximum(4 * teager(x)[1:-1], 1e-30)
    return np.arccos(np.clip(cosine, -1, 1)) * RATE / (2 * np.pi)


def modulation(signal: Floats, pitch: Pitch) -> Floats:
    """The interquartile range of the frequency within each frame that is voiced throughout."""
    framed = []
    for stretch in pitch.stretches:
        centres, median = pitch.centres[stretch], float(np.median(pitch.hertz[stretch]))
        first = max(centres[0] - 2 * FRAME, 0)
        fundamental = band(signal[first : centres[-1] + 2 * FRAME], BAND[0] * median, BAND[1] * median, steepness=30)
        framed.append(frames(frequency(fundamental), centres[1:-1] - first - 2)[:, ::_THINNED])
    lower, upper = np.percentile(np.concatenate(framed), [25, 75], axis=1)
    return upper - lower
