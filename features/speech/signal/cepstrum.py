"""Smoothed cepstral peak prominence (CPPS), set as for the published cut-offs (Murton, Hillman and Mehta 2020).

Praat makes the cepstrogram. Its "Get CPPS" takes longer than the rest of a voice report, so that is done here, and the
tests compare the two.
"""

import numpy as np
import parselmouth
from parselmouth.praat import call
from scipy import ndimage

from features.speech.signal.signals import Floats

FRAME_STEP, TOP = 0.002, 5000  # seconds, and Hz; so a bin is 0.1 ms of quefrency
PEAK_BINS = np.arange(31, 167)  # from 330 Hz down to 60 Hz
# Means of the straight lines between values: over 10 ms of frames, and over 1 ms of the spans between bins.
OVER_FRAMES, OVER_SPANS = np.array([1, 7, 8, 8, 8, 7, 1.0]), np.ones(10)
FRAMES_AT_ONCE = 200


def cpps(sound: parselmouth.Sound) -> float:
    """In dB."""
    power = call(call(sound, "To PowerCepstrogram", 60, FRAME_STEP, TOP, 50), "To Matrix").values
    frames = _smoothed(power, OVER_FRAMES, np.ones(power.shape[1])).T
    prominences = [_prominences(part) for part in np.array_split(frames, len(frames) // FRAMES_AT_ONCE + 1)]
    return float(np.concatenate(prominences).mean())


def _smoothed(rows: Floats, window: Floats, present: Floats) -> Floats:
    smoothed = ndimage.correlate1d(rows, window, mode="constant")
    smoothed /= ndimage.correlate1d(present, window, mode="constant")
    return smoothed


def _prominences(frames: Floats) -> Floats:
    """How far each frame's highest peak rises above its trend."""
    spans = np.zeros(frames.shape)
    spans[:, :-1] = (frames[:, :-1] + frames[:, 1:]) / 2
    levels = 10 * np.log10(_smoothed(spans, OVER_SPANS, np.append(np.ones(frames.shape[1] - 1), 0)) + 1e-30)
    # Theil's incomplete method pairs each bin of the first half with one of the second.
    half = levels.shape[1] // 2
    slope = np.median(levels[:, -half:] - levels[:, :half], axis=1) / (levels.shape[1] - half)
    intercept = np.median(levels - slope[:, None] * np.arange(levels.shape[1]), axis=1)
    place, height = _highest_peak(levels)
    return height - intercept - slope * place


def _highest_peak(levels: Floats) -> tuple[Floats, Floats]:
    """The top of a parabola through a local maximum and its neighbours, or else an end of the range."""
    before, own, after = (levels[:, PEAK_BINS + step] for step in (-1, 0, 1))
    is_peak = (own > before) & (own >= after)
    shift = np.divide(after - before, 2 * (2 * own - before - after), out=np.zeros_like(own), where=is_peak)
    is_peak[:, [0, -1]] = True
    heights = np.where(is_peak, own + shift * (after - before) / 4, -np.inf)
    best = np.arange(len(levels)), heights.argmax(axis=1)
    return (PEAK_BINS + shift)[best], heights[best]
