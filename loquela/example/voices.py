"""Synthetic voices: glottal pulses of a known shape through known resonances."""

import io
import wave
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import signal

RATE = 16_000
OVERSAMPLING = 4  # a closure is a corner, which would alias
VOWELS = ((730, 1090, 2440), (400, 2000, 2550), (530, 1840, 2480), (570, 840, 2410), (440, 1020, 2240))
HIGHER_FORMANTS = (3500, 4500, 5500, 6500, 7500)
BANDWIDTHS = (80, 100, 130, 180, 250, 300, 350, 400)


@dataclass(frozen=True)
class Speaker:
    pitch: float = 120  # Hz
    tract: float = 1  # multiplies the formants
    opening: float = 0.4  # of the cycle, from its start to the peak
    closing: float = 0.2  # of the cycle, from the peak to the closure
    melody: float = 2  # semitones
    stress: float = 3  # dB
    rate: float = 4.5  # syllables a second


def flow(hertz: Any, opening: float, closing: float) -> Any:
    """Rosenberg's pulse: half a cosine up and a quarter down. `hertz` gives the pitch at every sample."""
    phase = np.cumsum(np.repeat(hertz, OVERSAMPLING)) / (RATE * OVERSAMPLING) % 1
    rising = 0.5 - 0.5 * np.cos(np.pi * phase / opening)
    falling = np.cos(np.pi / 2 * np.minimum((phase - opening) / closing, 1))
    return signal.resample_poly(np.where(phase < opening, rising, falling), 1, OVERSAMPLING)


def radiated(flow: Any, formants: Sequence[float], tract: float = 1) -> Any:
    """The pressure at the lips, at unit power. F1 to F3 are given, and the higher formants are fixed."""
    sections = []
    for hertz, bandwidth in zip(np.array([*formants, *HIGHER_FORMANTS]) * tract, BANDWIDTHS, strict=True):
        if hertz < 0.48 * RATE:
            radius = np.exp(-np.pi * bandwidth / RATE)
            sections.append([1, 0, 0, 1, -2 * radius * np.cos(2 * np.pi * hertz / RATE), radius**2])
    pressure = signal.sosfilt(sections, np.diff(flow, prepend=0))
    return pressure / pressure.std()


def sentence(speaker: Speaker, syllables: int, rng: np.random.Generator) -> Any:
    parts = []
    for number in range(syllables):
        length = round(RATE / speaker.rate * rng.uniform(0.85, 1.15))
        sounding = round(0.75 * length)
        first, last = rng.normal(0, 0.6, 2)
        semitones = speaker.melody * (np.linspace(first, last, sounding) + 0.5 - number / syllables)
        pulses = flow(speaker.pitch * 2 ** (semitones / 12), speaker.opening, speaker.closing)
        vowel = radiated(pulses, VOWELS[rng.integers(len(VOWELS))], speaker.tract)
        loudness = 10 ** (speaker.stress * rng.uniform(-1, 1) / 20) * np.hanning(sounding) ** 0.5
        parts += [vowel * loudness, np.zeros(length - sounding)]
    return np.concatenate(parts)


def reading(speaker: Speaker, sentences: int, rng: np.random.Generator, syllables: int = 5) -> Any:
    """Sentences between pauses, over a faint noise."""
    pause = np.zeros(round(0.3 * RATE))
    speech = np.concatenate(
        [part for _ in range(sentences) for part in (pause, sentence(speaker, syllables, rng), pause)]
    )
    return 0.05 * speech + rng.normal(0, 1e-4, len(speech))


def wav(samples: Any, rate: int = RATE) -> bytes:
    """16 bits. A second axis holds channels."""
    file = io.BytesIO()
    with wave.open(file, "wb") as out:
        out.setparams((1 if samples.ndim == 1 else samples.shape[1], 2, rate, 0, "NONE", ""))
        out.writeframes(np.clip(samples * 32768, -32768, 32767).round().astype("<i2").tobytes())
    return file.getvalue()
