"""Lexical diversity from the hypergeometric distribution, which gives exactly what vocd approaches by sampling."""

import numpy as np
from numpy.typing import NDArray

VOCD_SIZES = np.arange(35, 51)
HDD_SIZE = 42
FEWEST_WORDS = 50


def expected_ratios(frequencies: NDArray[np.intp]) -> NDArray[np.float64]:
    """The mean type/token ratio of all draws of 35, 36 … 50 words."""
    total, spectrum = frequencies.sum(), np.bincount(frequencies)
    occurring = np.flatnonzero(spectrum)
    left = total - np.arange(VOCD_SIZES[-1])
    missed = np.cumprod(np.maximum(1 - occurring[:, None] / left, 0), axis=1)[:, VOCD_SIZES - 1]
    ratios: NDArray[np.float64] = spectrum[occurring] @ (1 - missed) / VOCD_SIZES
    return ratios


def hdd(ratios: NDArray[np.float64]) -> float:
    """McCarthy and Jarvis 2007."""
    return float(ratios[HDD_SIZE - VOCD_SIZES[0]])


def vocd(ratios: NDArray[np.float64]) -> float | str:
    """The D for which the curve (D/N)(√(1 + 2N/D) − 1) fits the ratios best (McKee, Malvern and Richards 2000)."""
    if ratios[-1] > 1 - 1e-9:
        return "No word is repeated"
    # Each size has a D that fits it exactly. One step of least squares from their mean leaves next to no error.
    d = float((VOCD_SIZES * ratios**2 / (2 * (1 - ratios))).sum()) / len(VOCD_SIZES)
    root = np.sqrt(1 + 2 * VOCD_SIZES / d)
    slope = (root - 1) / VOCD_SIZES - 1 / (d * root)
    return d + float(slope @ (ratios - d / VOCD_SIZES * (root - 1)) / (slope @ slope))
