"""The time base that all speech features share, and small operations on signals."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]

RATE = 16_000
HOP = 160  # 10 ms
FRAME = 480  # 30 ms
STEP = HOP / RATE


def decibels(power: Any) -> Any:
    return 10 * np.log10(np.maximum(power, 1e-20))


def runs(mask: NDArray[np.bool_], bridge: int = 0) -> Integers:
    """The start and end of each run of true values. Gaps shorter than `bridge` are closed."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    apart = edges[1:, 0] - edges[:-1, 1] >= bridge
    return np.column_stack(
        (edges[:, 0][np.r_[True, apart][: len(edges)]], edges[:, 1][np.r_[apart, True][: len(edges)]])
    )


def frames(signal: Floats, centres: Integers, length: int = FRAME) -> Floats:
    return sliding_window_view(np.pad(signal, length // 2), length)[centres]


def frame_power(signal: Floats, centres: Integers, length: int = FRAME) -> Floats:
    """The centres are a hop apart, so the frames are read in place."""
    window = np.hanning(length)
    framed = sliding_window_view(np.pad(signal**2, length // 2), length)[centres[0] :: HOP][: len(centres)]
    return np.einsum("fn,n->f", framed, window / window.sum())


def band(signal: Floats, low: float, high: float = np.inf, steepness: int = 8) -> Floats:
    """A Butterworth magnitude with no phase shift, which would bend the glottal pulse."""
    size = fft.next_fast_len(len(signal) + int(4 * RATE / low), real=True)
    hertz = np.maximum(fft.rfftfreq(size, 1 / RATE), 1e-3)
    response = 1 / ((1 + (low / hertz) ** steepness) * (1 + (hertz / high) ** steepness))
    return fft.irfft(fft.rfft(signal, size) * response, size)[: len(signal)]
