"""Praat's voice report and its companions, with Praat's standard settings and at the recording's own sampling rate."""

import math
import re
from collections.abc import Sequence

import numpy as np
import parselmouth
from parselmouth.praat import call

from features.extractor import Row
from features.speech import quality
from features.speech.own_voice import OwnVoice
from features.speech.signal import cepstrum
from features.speech.signal.signals import Floats
from language.audio import Audio, Span
from studies.formats.records import Turn

FLOOR, CEILING = 75, 600  # Hz
MOST_SECONDS = 60  # of a long recording, taken evenly from all over it
GAP = 0.05  # seconds of silence between joined excerpts, so that no cycle spans a join
_REPORTED = {
    "pitch_mean_hz": "Mean pitch",
    "pitch_median_hz": "Median pitch",
    "pitch_sd_hz": "Standard deviation",
    "unvoiced_frames": "Fraction of locally unvoiced frames",
    "voice_breaks": "Degree of voice breaks",
    "jitter_local": "Jitter (local)",
    "jitter_absolute": "Jitter (local, absolute)",
    "jitter_rap": "Jitter (rap)",
    "jitter_ppq5": "Jitter (ppq5)",
    "shimmer_local": "Shimmer (local)",
    "shimmer_db": "Shimmer (local, dB)",
    "shimmer_apq3": "Shimmer (apq3)",
    "shimmer_apq5": "Shimmer (apq5)",
    "shimmer_apq11": "Shimmer (apq11)",
    "nhr": "Mean noise-to-harmonics ratio",
    "hnr": "Mean harmonics-to-noise ratio",
}


def of(heard: OwnVoice, turns: Sequence[Turn]) -> Row | str:
    """A short recording without timed turns is measured whole, as it would be in Praat."""
    spans = [(0.0, heard.survey.duration + 1)]
    if heard.survey.duration > MOST_SECONDS or any(turn.start is not None for turn in turns):
        spans = heard.spans[:: math.ceil(sum(end - start for start, end in heard.spans) / MOST_SECONDS)]
    sound = parselmouth.Sound(_joined(heard.audio, spans), heard.audio.coding.rate)
    pitch = sound.to_pitch_cc(pitch_floor=FLOOR, pitch_ceiling=CEILING)
    hertz = pitch.selected_array["frequency"]
    voiced = pitch.xs()[hertz > 0]
    if len(voiced) * pitch.time_step < quality.LEAST_VOICING:
        return f"The participant's voice is heard for less than {quality.LEAST_VOICING} s."
    semitones = 12 * np.log2(hertz[hertz > 0] / 100)
    measured = _report(sound, pitch) | _formants(sound, voiced) | _loudness(sound, voiced)
    measured |= {
        "pitch_mean_st": semitones.mean(),
        "pitch_sd_st": semitones.std(ddof=1),
        "pitch_range_st": np.ptp(np.percentile(semitones, [5, 95], method="hazen")),
        "cpps": cepstrum.cpps(sound),
        "voiced_seconds": len(voiced) * pitch.time_step,
    }
    return {name: float(value) if np.isfinite(value) else "Too few regular cycles" for name, value in measured.items()}


def is_compressed(heard: OwnVoice) -> bool:
    coding = heard.audio.coding
    return coding.lossy and quality.bit_rate(coding, heard.survey.duration) < quality.LEAST_BIT_RATE


def _joined(audio: Audio, spans: Sequence[Span]) -> Floats:
    rate, position = audio.coding.rate, 0
    bounds = [(round(start * rate), round(end * rate)) for start, end in spans]
    excerpts: list[list[Floats]] = [[] for _ in spans]

    def keep(channels: Floats) -> None:
        nonlocal position
        for excerpt, (first, last) in zip(excerpts, bounds, strict=True):
            if first < position + channels.shape[1] and last > position:
                excerpt.append(channels[:, max(first - position, 0) : last - position].mean(axis=0, dtype=float))
        position += channels.shape[1]

    for _ in audio.blocks(keep):
        pass
    gap = np.zeros(round(GAP * rate))
    return np.concatenate([piece for excerpt in excerpts for piece in (gap, *excerpt)][1:])


def _report(sound: parselmouth.Sound, pitch: parselmouth.Pitch) -> dict[str, float]:
    pulses = call([sound, pitch], "To PointProcess (cc)")
    text = call([sound, pitch, pulses], "Voice report", 0, 0, FLOOR, CEILING, 1.3, 1.6, 0.03, 0.45)
    numbers = dict(re.findall(r"^ +([^:\n]+): (-?\d[\d.]*(?:E-?\d+)?)", text, re.MULTILINE))
    measured = {name: float(numbers.get(line, "nan")) for name, line in _REPORTED.items()}
    return measured | {"jitter_absolute": 1e6 * measured["jitter_absolute"]}


def _formants(sound: parselmouth.Sound, times: Floats) -> dict[str, float]:
    ceiling = min(5500, sound.sampling_frequency / 2)
    track = sound.to_formant_burg(max_number_of_formants=round(10 * ceiling / 5500) / 2, maximum_formant=ceiling)
    return {f"f{n}": float(np.nanmedian([track.get_value_at_time(n, time) for time in times])) for n in (1, 2, 3)}


def _loudness(sound: parselmouth.Sound, times: Floats) -> dict[str, float]:
    intensity = sound.to_intensity()
    in_voice = np.interp(times, intensity.xs(), intensity.values[0])
    return {"intensity_mean": call(intensity, "Get mean", 0, 0, "energy"), "intensity_sd": float(in_voice.std(ddof=1))}
