"""Glottal closure instants, by SEDREAMS: a smoothed signal says roughly where, and the residual says exactly."""

import numpy as np
from scipy.signal import find_peaks

from features.speech.signal import linear_prediction
from features.speech.signal.praat import Pitch
from features.speech.signal.signals import HOP, RATE, Floats, Integers, band, runs

WINDOW = 1.7  # mean periods
REACH = 0.3  # of a period, on each side of where a closure is expected
ROUGH_CUT = 490  # Hz; a predictor that is fitted above it leaves the glottal pulse in its residual
EDGE = 3  # frames; the folds vibrate a little longer than Praat hears a pitch


def polarity_evidence(signal: Floats) -> float:
    """Positive if closures are peaks of the residual, as they are when the pressure has its true sign.

    The residual is skewed towards the closures, and a rough flow derivative away from them.
    """
    rough = linear_prediction.residual(signal, fitted_to=band(signal, ROUGH_CUT))
    return len(signal) * (_skewness(linear_prediction.residual(signal, signal)) - _skewness(rough))


def _skewness(values: Floats) -> float:
    squares = values * values
    return float(squares @ values / len(values) / max(squares.mean(), 1e-30) ** 1.5)


def closures(signal: Floats, pitch: Pitch) -> Integers:
    """Sample numbers. The signal is high-passed and has its true polarity."""
    residual = linear_prediction.residual(signal, signal)
    cycles = [_cycles(signal, pitch, start, end) for start, end in runs(pitch.voiced, 2 * EDGE + 1).tolist()]
    starts, periods = np.concatenate([np.empty((2, 0), np.intp), *cycles], axis=1)
    if not len(starts):
        return starts
    # Microphones shift the phase, so the closures' place in the cycle is read from the clearest ones.
    strongest = _highest(residual, starts, periods)
    turns = np.exp(2j * np.pi * (strongest - starts) / periods)
    phase = (np.angle(residual[strongest] ** 2 @ turns) / (2 * np.pi) + 0.25) % 1 - 0.25
    firsts = starts + np.round((phase - REACH) * periods).astype(np.intp)
    return np.unique(_highest(residual, firsts, np.round(2 * REACH * periods).astype(np.intp)))


def _cycles(signal: Floats, pitch: Pitch, start: int, end: int) -> Integers:
    """The minima of the mean-based signal in one voiced stretch, and the period at each."""
    voiced = start + np.flatnonzero(pitch.voiced[start:end])
    period = RATE / np.median(pitch.hertz[voiced])
    half = round(WINDOW * period / 2)
    first = max(pitch.centres[start] - EDGE * HOP, 0)
    last = min(pitch.centres[end - 1] + EDGE * HOP, len(signal))
    lead = min(first, half)
    smooth = np.convolve(signal[first - lead : last + half], np.blackman(2 * half + 1))[half + lead :][: last - first]
    minima = first + find_peaks(-smooth, distance=max(0.6 * RATE / pitch.hertz[voiced].max(), 1))[0]
    periods = np.interp(minima, pitch.centres[voiced], RATE / pitch.hertz[voiced])
    return np.array([minima, periods.round()], dtype=np.intp)


def _highest(values: Floats, firsts: Integers, lengths: Integers) -> Integers:
    offsets = np.minimum(np.arange(lengths.max()), lengths[:, None] - 1)
    places = np.clip(firsts[:, None] + offsets, 0, len(values) - 1)
    return places[np.arange(len(places)), values[places].argmax(axis=1)]
