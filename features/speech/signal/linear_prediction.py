"""Linear prediction: the residual, and the vocal tract by iterative adaptive inverse filtering (IAIF)."""

import numpy as np
from numba import njit

from features.speech.signal.signals import FRAME, HOP, RATE, Floats, Integers

TRACT_ORDER, GLOTTIS_ORDER = RATE // 1000 + 4, RATE // 2000
LEAK = 0.99
compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})


@compiled
def inverse_filter(signal: Floats, start: int, coefficients: Floats, out: Floats) -> None:
    """Fills `out` from `start` on. The signal must reach back by the filter's order."""
    for n in range(len(out)):
        out[n] = 0
    for lag in range(len(coefficients)):
        weight, earlier = coefficients[lag], signal[start - lag :]
        for n in range(len(out)):
            out[n] += weight * earlier[n]


@compiled
def _fit(frame: Floats, window: Floats, coefficients: Floats) -> None:
    """Levinson's recursion on the windowed frame's autocorrelation."""
    order = len(coefficients) - 1
    windowed, correlation = np.empty(len(frame)), np.empty(order + 1)
    for n in range(len(frame)):
        windowed[n] = frame[n] * window[n]
    for lag in range(order + 1):
        later, total = windowed[lag:], 0.0
        for n in range(len(later)):
            total += windowed[n] * later[n]
        correlation[lag], coefficients[lag] = total, 0
    error, coefficients[0] = correlation[0] * (1 + 1e-9) + 1e-30, 1  # the floor keeps an empty band solvable
    for step in range(1, order + 1):
        reflection = 0.0
        for lag in range(step):
            reflection -= coefficients[lag] * correlation[step - lag] / error
        for lag in range(step // 2 + 1):
            low, high = coefficients[lag], coefficients[step - lag]
            coefficients[lag], coefficients[step - lag] = low + reflection * high, high + reflection * low
        error *= 1 - reflection**2


@compiled
def _integrate(values: Floats) -> None:
    for n in range(1, len(values)):
        values[n] += LEAK * values[n - 1]


@compiled
def _residual(signal: Floats, fitted_to: Floats, window: Floats, out: Floats) -> None:
    coefficients = np.empty(TRACT_ORDER + 1)
    for start in range(0, len(out), HOP // 2):
        first = FRAME + start + HOP // 4 - FRAME // 2
        _fit(fitted_to[first : first + FRAME], window, coefficients)
        inverse_filter(signal, FRAME + start, coefficients, out[start : start + HOP // 2])


@compiled
def _tracts(signal: Floats, starts: Integers, window: Floats, tracts: Floats, derivatives: Floats) -> None:
    tilt, glottis, work = np.empty(2), np.empty(GLOTTIS_ORDER + 1), np.empty(FRAME)
    for number, start in enumerate(starts):
        tract = tracts[number]
        _fit(signal[start : start + FRAME], window, tilt)
        inverse_filter(signal, start, tilt, work)
        _fit(work, window, tract)
        inverse_filter(signal, start, tract, work)
        _integrate(work)
        _fit(work, window, glottis)
        inverse_filter(signal, start, glottis, work)
        _integrate(work)
        _fit(work, window, tract)
        inverse_filter(signal, start, tract, derivatives[number])


def residual(signal: Floats, fitted_to: Floats) -> Floats:
    out = np.empty(len(signal))
    _residual(np.pad(signal, FRAME), np.pad(fitted_to, FRAME), np.hanning(FRAME), out)
    return out


def tracts(signal: Floats, centres: Integers) -> tuple[Floats, Floats]:
    """For each frame, the filter that undoes the vocal tract, and what it leaves: the glottal flow's derivative."""
    filters, derivatives = np.empty((len(centres), TRACT_ORDER + 1)), np.empty((len(centres), FRAME))
    _tracts(np.pad(signal, FRAME), centres + FRAME // 2, np.hanning(FRAME), filters, derivatives)
    return filters, derivatives
