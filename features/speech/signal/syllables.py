"""Count a sentence's syllables as voiced peaks of intensity.

Any one view of the sound merges or splits some syllables, so the count is the mean of several.
"""

import numpy as np
from scipy import fft, ndimage
from scipy.signal import find_peaks

from features.speech.signal.praat import Pitch
from features.speech.signal.signals import RATE, STEP, Floats, band, decibels, frame_power, frames

VOWEL_BANDS = ((250, 1000), (1500, 3500))  # Hz; the first formant's, and the next two's
WINDOWS = (800, 1280, 1920)  # samples
DIP, DEPTH = 0.2, 40  # dB: on both sides of a nucleus, and below the loudest
GAP = 0.05  # seconds
NARROW_BANDS, LOW_BANDS = 16, 6  # on the mel scale from 100 to 5,000 Hz; the low ones reach about 1,100 Hz
_FRAME, _PADDED = 400, 512  # samples


def _triangles() -> Floats:
    hertz = np.append(fft.rfftfreq(_PADDED, 1 / RATE), [100, 5000])
    *mel, low, high = np.log1p(hertz / 700)
    centres, step = np.linspace(low, high, NARROW_BANDS + 2, retstep=True)
    return np.clip(1 - np.abs(np.array(mel)[:, None] - centres[1:-1]) / step, 0, 1)


_NARROW = _triangles()


def count(signal: Floats, pitch: Pitch) -> float:
    voiced = ndimage.binary_dilation(pitch.voiced, iterations=3)

    def peaks(level: Floats, lowest: float, dip: float, gap: int = 1) -> int:
        found, _ = find_peaks(np.concatenate(([lowest], level, [lowest])), lowest, prominence=dip, distance=gap)
        return voiced[found - 1].sum()

    def in_each(levels: Floats, dip: float) -> float:
        return float(np.mean([peaks(level, levels.min(), dip) for level in levels.T]))

    passed = (band(signal, low, high, steepness=4) for low, high in VOWEL_BANDS)
    wide = [decibels(frame_power(each, pitch.centres, window)) for each in passed for window in WINDOWS]
    narrow = np.abs(fft.rfft(frames(signal, pitch.centres, _FRAME) * np.hanning(_FRAME), _PADDED)) ** 2 @ _NARROW
    views = (
        float(np.mean([peaks(level, level.max() - DEPTH, DIP, round(GAP / STEP)) for level in wide])),
        in_each(_levels(narrow, depth=45, blur=2), 0.5),
        in_each(_levels(narrow, depth=25, blur=1)[:, :LOW_BANDS], 0.5),
        in_each(_levels(narrow, depth=25, blur=2)[:, :LOW_BANDS].mean(axis=1, keepdims=True), 0.3),
    )
    return float(np.mean(views))


def _levels(power: Floats, depth: float, blur: float) -> Floats:
    """In dB, levelled off at `depth` below the loudest, and smoothed over `blur` frames."""
    return ndimage.gaussian_filter1d(decibels(power + power.max() * 10 ** (-depth / 10)), blur, axis=0)
