"""Pitch and formants, from Praat."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import parselmouth
from scipy import fft

from features.speech.signal.signals import RATE, STEP, Floats, Integers, runs

LOWEST_PITCH, HIGHEST_PITCH = 50.0, 800.0
CEILING_STEP = 0.06  # seconds between the frames that the formant ceiling is chosen on
FEWEST_FRAMES = 3  # in a voiced stretch


@dataclass(frozen=True)
class Pitch:
    times: Floats
    hertz: Floats  # NaN where unvoiced

    @cached_property
    def voiced(self) -> np.ndarray:
        return ~np.isnan(self.hertz)

    @cached_property
    def centres(self) -> Integers:
        return (self.times * RATE + 0.25).astype(np.intp)

    @cached_property
    def stretches(self) -> list[slice]:
        return [slice(start, end) for start, end in runs(self.voiced).tolist() if end - start >= FEWEST_FRAMES]


def pitch(signal: Floats, floor: float, ceiling: float, step: float = STEP, octave_cost: float = 0.01) -> Pitch:
    track = parselmouth.Sound(signal, RATE).to_pitch_ac(step, floor, octave_cost=octave_cost, pitch_ceiling=ceiling)
    hertz = track.selected_array["frequency"]
    return Pitch(track.xs(), np.where(hertz > 0, hertz, np.nan))


def rough_pitch(signal: Floats) -> Pitch:
    """Over the range of all voices. So low a floor invites half the true pitch, so higher candidates are favoured."""
    return pitch(signal, LOWEST_PITCH, HIGHEST_PITCH, step=0.03, octave_cost=0.05)


def pitch_range(hertz: Floats) -> tuple[float, float]:
    """From the quartiles of a first pass with a wide range. The narrow range keeps out most octave errors."""
    lower, upper = np.percentile(hertz, [25, 75])
    return max(round(0.65 * lower), LOWEST_PITCH), round(1.9 * upper)


def formant_ceiling(signals: Sequence[Floats], tracks: Sequence[Pitch], median_pitch: float, bandwidth: float) -> float:
    """Below it lie five formants. Higher voices tend to come from shorter tracts: Praat advises 5,000 Hz for a man,
    5,500 Hz for a woman, and more for a child. Of the ceilings near that, the best has the sharpest peaks."""
    usual = np.interp(median_pitch, [120, 210, 300], [5000, 5500, 6500])

    def bluntness(ceiling: float) -> float:
        medians = [
            formants(signal, track.times[track.voiced], ceiling, bandwidth, CEILING_STEP)[3:].ravel()
            for signal, track in zip(signals, tracks, strict=True)
        ]
        return float(np.log(np.nan_to_num(np.concatenate(medians), nan=1000) + 1).mean())

    return min((float((usual * factor).round(-1)) for factor in (1, 0.9, 1.1)), key=bluntness)


def formants(signal: Floats, times: Floats, ceiling: float, bandwidth: float, step: float = STEP) -> Floats:
    """F1 to F3 and then their bandwidths, a row each. A narrow recording is searched for fewer formants."""
    top = min(ceiling, bandwidth)
    # Praat's own resampling takes longer than its analysis.
    size = fft.next_fast_len(len(signal) // 800 + 1) * 800
    kept = round(size * top / RATE)
    slower = fft.irfft(fft.rfft(signal, size)[: kept + 1], 2 * kept)
    rate = RATE * len(slower) / size
    sound = parselmouth.Sound(slower[: int(len(signal) * rate / RATE)], rate)
    formant_track = sound.to_formant_burg(step, max(round(5 * top / ceiling), 2), rate / 2)
    readers, moments = (formant_track.get_value_at_time, formant_track.get_bandwidth_at_time), times.tolist()
    return np.array([[read(number, time) for time in moments] for read in readers for number in (1, 2, 3)])
