"""The glottal flow: the phases of each cycle, their ratios, and the tilt of its spectrum."""

import numpy as np
from scipy import fft

from features.speech.signal.linear_prediction import LEAK, TRACT_ORDER, compiled, inverse_filter
from features.speech.signal.praat import Pitch
from features.speech.signal.signals import FRAME, HOP, RATE, Floats, Integers, decibels

OPENING, CLOSING = 0.15, 0.8  # of the flow's rise, and of its fall
IRREGULAR = 0.25  # a cycle that differs from the pitch period by more is a missed or a false closure
TILT_LIMITS = (1000, 3700)  # Hz
_SPECTRUM = 1024
_MARGIN = 2 * RATE // 50 + TRACT_ORDER  # two of the longest periods


def cycles(closures: Integers, pitch: Pitch) -> Integers:
    """Rows: each regular cycle's first sample, its length, that of the one before (or 0), and its voiced frame."""
    starts, lengths = closures[:-1], np.diff(closures)
    frame = np.clip(np.round((starts + lengths / 2 - pitch.centres[0]) / HOP).astype(np.intp), 0, len(pitch.times) - 1)
    regular = np.abs(lengths * pitch.hertz[frame] / RATE - 1) < IRREGULAR
    before = np.r_[0, lengths * regular][:-1]
    return np.array([starts, lengths, before, (np.cumsum(pitch.voiced) - 1)[frame]], dtype=np.intp)[:, regular].copy()


@compiled
def _flow(signal: Floats, start: int, length: int, tract: Floats) -> Floats:
    """One cycle from closure to closure, and a quarter more. A leaky integral would tilt the closed phase towards the
    opening threshold, so this one is exact. The signal is high-passed, and does not drift."""
    flow = np.empty(length + length // 4)
    inverse_filter(signal, start, tract, flow)
    for n in range(1, len(flow)):
        flow[n] += flow[n - 1]
    return flow


@compiled
def _crossing(flow: Floats, peak: int, stop: int, share: float) -> tuple[float, float]:
    """How far from the peak, towards `stop`, the flow has lost this share of its drop; and that drop.

    The drop is to the lowest mean over part of a cycle, since what is left of the first formant ripples the floor.
    """
    step, width = 1 if stop > peak else -1, min(max(len(flow) // 8, 1), abs(stop - peak))
    lowest, total = flow[peak], 0.0
    for n in range(1, abs(stop - peak) + 1):
        total += flow[peak + step * n] - (flow[peak + step * (n - width)] if n > width else 0)
        lowest = min(lowest, total / width) if n >= width else lowest
    level = flow[peak] - share * (flow[peak] - lowest)
    for n in range(peak + step, stop + step, step):
        if flow[n] < level:
            return abs(n - peak) - (level - flow[n]) / (flow[n - step] - flow[n]), flow[peak] - lowest
    return np.nan, np.nan


@compiled
def _pulse(flow: Floats, length: int) -> tuple[int, float, float, float]:
    """The peak's place, the opening and closing phases in samples, and the height."""
    peak = 1
    for n in range(2, length):
        if flow[n] > flow[peak]:
            peak = n
    closing, height = _crossing(flow, peak, len(flow) - 1, CLOSING)
    return peak, _crossing(flow, peak, 0, 1 - OPENING)[0], closing, height


@compiled
def _pulses(signal: Floats, cycles: Integers, tracts: Floats, out: Floats) -> None:
    for number in range(cycles.shape[1]):
        start, length, before, tract = (
            cycles[0, number],
            cycles[1, number],
            cycles[2, number],
            tracts[cycles[3, number]],
        )
        peak, opening, closing, height = _pulse(_flow(signal, _MARGIN + start, length, tract), length)
        # Through the same filter, since each frame's has a gain of its own.
        earlier = _pulse(_flow(signal, _MARGIN + start - before, before, tract), before)[3] if before else np.nan
        out[0, number], out[1, number], out[2, number] = peak, opening, closing
        out[3, number] = 2 * abs(height - earlier) / (height + earlier)


def pulses(signal: Floats, cycles: Integers, tracts: Floats) -> Floats:
    """Rows: each cycle's peak, opening phase and closing phase, all in samples, and its shimmer."""
    out = np.empty((4, cycles.shape[1]))
    _pulses(np.pad(signal, _MARGIN), cycles, tracts, out)
    plausible = (out[1] >= 1) & (out[2] > 0) & (out[1] + out[2] < cycles[1])
    out[:, ~plausible] = np.nan
    return out


def flows(signal: Floats, cycles: Integers, tracts: Floats) -> list[Floats]:
    """Each cycle's flow, as `pulses` measures it."""
    wide = np.pad(signal, _MARGIN)
    return [
        _flow(wide, _MARGIN + start, length, tracts[frame])[:length] for start, length, _, frame in cycles.T.tolist()
    ]


def timing_and_ratios(pulses: Floats, lengths: Integers) -> Floats:
    """A row for each measure of the families "Glottal timing" and "Glottal ratios"."""
    opening, closing, cycle = np.array([pulses[1], pulses[2], lengths]) * 1000 / RATE
    opened = opening + closing
    closed = cycle - opened
    ratios = (closing / opening, opening / opened, closing / opened, opened / cycle, closed / cycle)
    return np.array([opening, closing, opened, closed, opened + closed, *ratios, pulses[3]])


def tilt(derivatives: Floats, hertz: Floats) -> Floats:
    """Rows: slope and intercept up to each limit, for each frame.

    The line runs through the harmonics, in dB of their summed power against octaves above the strongest. The valleys
    between them would measure the noise.
    """
    integrator = np.abs(fft.rfft([1, -LEAK], _SPECTRUM)) ** -2
    spectrum = fft.rfft(derivatives * np.hanning(FRAME), _SPECTRUM)
    power = (spectrum.real**2 + spectrum.imag**2) * integrator
    numbers = np.arange(1, int(TILT_LIMITS[-1] / hertz.min()) + 1)
    frequencies = hertz[:, None] * numbers
    harmonics = np.zeros(frequencies.shape)
    _harmonics(power, hertz * _SPECTRUM / RATE, harmonics)
    harmonics[frequencies > TILT_LIMITS[-1]] = 0
    level = decibels(harmonics / np.maximum(harmonics.sum(axis=1, keepdims=True), 1e-30))
    octaves = np.log2(numbers / numbers[harmonics.argmax(axis=1)][:, None])
    lines = []
    for limit in TILT_LIMITS:
        used = (octaves >= 0) & (frequencies <= limit)
        count = np.where(used.sum(axis=1) > 1, used.sum(axis=1), np.nan)
        x, y = (octaves * used).sum(axis=1) / count, (level * used).sum(axis=1) / count
        centred = (octaves - x[:, None]) * used
        slope = (centred * level).sum(axis=1) / (centred**2).sum(axis=1)
        lines += [slope, y - slope * x]
    return np.array(lines)


@compiled
def _harmonics(power: Floats, spacing: Floats, out: Floats) -> None:
    for frame in range(len(out)):
        for harmonic in range(out.shape[1]):
            first, last = (harmonic + 0.7) * spacing[frame], (harmonic + 1.3) * spacing[frame]
            for place in range(int(first + 0.5), min(int(last + 1.5), power.shape[1])):
                out[frame, harmonic] = max(out[frame, harmonic], power[frame, place])
