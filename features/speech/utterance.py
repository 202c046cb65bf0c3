"""One sentence of a known voice: its tracks, and the first level of statistics."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from features.speech.signal import closures, glottis, linear_prediction, praat, prosody, syllables, teager
from features.speech.signal.signals import Floats, Integers, band, decibels, frame_power
from features.speech.statistics import padded, statistics

HIGH_PASS = 70  # Hz; lower for a voice whose fundamental it would weaken


@dataclass(frozen=True)
class Voice:
    """What is fitted to a recording before its sentences are measured."""

    pitch_floor: float
    pitch_ceiling: float
    formant_ceiling: float
    bandwidth: float
    high_pass: float
    gain: float  # brings the speech to unit power, and is negative if the recording is inverted
    threshold: float  # dB after the gain, above which a frame is speech

    @classmethod
    def fit(cls, excerpts: Iterable[Floats], level: float, threshold: float, bandwidth: float) -> "Voice | None":
        """None if nothing is voiced. `level` and `threshold` are in dB of full scale."""
        gain = 10 ** (-level / 20)
        signals = [gain * (excerpt - excerpt.mean()) for excerpt in excerpts]
        tracks = [praat.rough_pitch(signal) for signal in signals]
        hertz = np.concatenate([track.hertz[track.voiced] for track in tracks])
        if not len(hertz):
            return None
        median = float(np.median(hertz))
        high_pass = min(HIGH_PASS, round(0.55 * median))
        upright = sum(closures.polarity_evidence(band(signal, high_pass)) for signal in signals) >= 0
        ranges = (*praat.pitch_range(hertz), praat.formant_ceiling(signals, tracks, median, bandwidth))
        return cls(*ranges, bandwidth, high_pass, gain if upright else -gain, threshold - level)


class Utterance:
    def __init__(self, excerpt: Floats, voice: Voice) -> None:
        self.voice = voice
        self.raw = voice.gain * (excerpt - excerpt.mean())
        self.signal = band(self.raw, voice.high_pass)
        self.pitch = praat.pitch(self.raw, voice.pitch_floor, voice.pitch_ceiling)

    @cached_property
    def formants(self) -> Floats:
        times = self.pitch.times[self.pitch.voiced]
        return praat.formants(self.raw, times, self.voice.formant_ceiling, self.voice.bandwidth)

    @cached_property
    def closures(self) -> Integers:
        return closures.closures(self.signal, self.pitch)

    @cached_property
    def cycles(self) -> Integers:
        return glottis.cycles(self.closures, self.pitch)

    @cached_property
    def inverse_filtered(self) -> tuple[Floats, Floats]:
        return linear_prediction.tracts(self.signal, self.pitch.centres[self.pitch.voiced])

    @cached_property
    def pulses(self) -> Floats:
        return glottis.pulses(self.signal, self.cycles, self.inverse_filtered[0])

    def features(self) -> Floats:
        """In the order of `SENTENCE_FEATURES`. The sentence has a voiced stretch."""
        pitch, signal = self.pitch, self.signal
        hertz, levels = pitch.hertz[pitch.voiced], decibels(frame_power(signal, pitch.centres))
        tracks = [
            hertz,
            prosody.pitch_slopes(pitch),
            *self.formants,
            *glottis.timing_and_ratios(self.pulses, self.cycles[1]),
            *glottis.tilt(self.inverse_filtered[1], hertz),
            teager.modulation(signal, pitch),
        ]
        summary = statistics(padded(tracks))
        spoken = 1 if prosody.is_sustained(levels, pitch) else syllables.count(signal, pitch)
        rates = prosody.speaking_rates(spoken, levels > self.voice.threshold)
        return np.concatenate((summary[:2].ravel(), prosody.energy(levels, pitch), rates, summary[2:].ravel()))
