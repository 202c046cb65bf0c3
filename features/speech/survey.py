"""One pass over a whole recording: its level every 10 ms, its spectrum, and how much of it is clipped."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from features.speech.signal.signals import HOP, RATE, Floats, decibels
from language.audio import Audio

SIZE = 4 * HOP
HERTZ = fft.rfftfreq(SIZE, 1 / RATE)
QUIETEST, LOUDEST = -140, 20  # dB of full scale
CLIFF = 32  # dB within half a kilohertz; a vowel's own spectrum can lose 25


@dataclass(frozen=True)
class Survey:
    levels: Floats  # dB of full scale, smoothed over 30 ms
    spectra: Floats  # the summed power spectra of the frames at each whole level from QUIETEST up
    counts: Floats  # of those frames
    duration: float
    peak: float
    offset: float
    clipped: float  # seconds

    def bandwidth(self, rate: int) -> float:
        """Where the spectrum falls off a cliff and stays down, as it does after resampling or a telephone line."""
        level, per_khz = decibels(self.spectra.sum(axis=0)), round(1000 / HERTZ[1])
        edges = np.arange(5 * per_khz // 2, len(level) - per_khz // 2)
        before = np.median(sliding_window_view(level, per_khz)[edges - per_khz], axis=1)
        beyond = np.maximum.accumulate(level[::-1])[::-1]
        steep = np.flatnonzero(before - beyond[edges + per_khz // 2] > CLIFF)
        if not len(steep):
            return min(rate, RATE) / 2
        return min(rate / 2, float(HERTZ[np.flatnonzero(level >= before[steep[0]] - CLIFF / 2)[-1]]))

    def spectrum_below(self, level: float) -> Floats | None:
        rows = slice(max(int(level) - QUIETEST, 0))
        return self.spectra[rows].sum(axis=0) / count if (count := self.counts[rows].sum()) else None


def survey(audio: Audio) -> Survey:
    peaks: list[tuple[float, float]] = []

    def inspect(channels: Any) -> None:
        size = np.abs(channels)
        peak, middle = float(size.max()), channels[:, 1:-1]
        flat = (middle == channels[:, :-2]) & (middle == channels[:, 2:]) & (size[:, 1:-1] > 0.9 * peak)
        # Lossy coding leaves no flat tops, but what was at full scale stays there.
        peaks.append((peak, max(flat.sum(), (size >= 0.999).sum() if audio.coding.lossy else 0) / len(channels)))

    spectra, counts = np.zeros((LOUDEST - QUIETEST, len(HERTZ))), np.zeros(LOUDEST - QUIETEST)
    powers, rest, length, total = [np.empty(0, np.float32)], np.empty(0), 0, 0.0
    window = np.blackman(SIZE)
    for _, block in audio.blocks(inspect):
        length, total, rest = length + len(block), total + block.sum(), np.concatenate((rest, block))
        whole, rest = np.split(rest, [len(rest) // SIZE * SIZE])
        framed = whole.reshape(-1, SIZE)
        framed = framed - framed.mean(axis=1, keepdims=True)
        powers.append((framed.reshape(-1, HOP) ** 2).mean(axis=1).astype(np.float32))
        rows = np.clip(decibels((framed**2).mean(axis=1)), QUIETEST, LOUDEST - 1).astype(np.intp) - QUIETEST
        np.add.at(spectra, rows, np.abs(fft.rfft(framed * window)) ** 2 / (window**2).sum())
        np.add.at(counts, rows, 1)
    peak = max((each for each, _ in peaks), default=0.0)
    clipped = sum(count for each, count in peaks if each >= 0.9 * peak) / audio.coding.rate
    levels = decibels(ndimage.convolve1d(np.concatenate(powers), np.full(3, 1 / 3)))
    return Survey(levels, spectra, counts, length / RATE, peak, total / max(length, 1), clipped)
