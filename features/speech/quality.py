"""A recording's properties apart from its speech, and the faults that they reveal."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from features.speech.sentences import timed
from features.speech.signal.signals import STEP, decibels
from features.speech.survey import HERTZ, Survey
from language.audio import Coding
from studies.formats.records import Turn

Found = Iterator[tuple[str, str]]  # a key of FAULTS, and what to tell the user

SHORTEST = 1.0  # seconds
SILENCE = -80  # dB of full scale
LEAST_VOICING = 0.25  # seconds
MOST_CLIPPED = 0.002  # of the speech
LEAST_SNR = 15  # dB
LEAST_UNVOICED = 0.3  # seconds, to tell the noise from
LEAST_BANDWIDTH = 3700  # Hz
LEAST_BIT_RATE = 60  # kbit/s a channel
SLACK = 0.25  # seconds by which lengths may disagree
BACKGROUND_BANDS = (0, 100, 200, 400, 800, 1600, 3200, 6400, 8000)


def properties(coding: Coding, survey: Survey) -> dict[str, float]:
    return {
        "Duration (s)": survey.duration,
        "Sampling rate (Hz)": coding.rate,
        "Channels": coding.channels,
        "Lossy": float(coding.lossy),
        "Bandwidth (Hz)": survey.bandwidth(coding.rate),
        "Peak (dBFS)": float(decibels(survey.peak**2)),
        "Offset from zero": survey.offset,
    }


def background(survey: Survey, threshold: float, voiceless: np.ndarray) -> dict[str, float]:
    """The noise floor and the spectrum of what is not speech, where the recording has any."""
    levels = {}
    if voiceless.sum() * STEP >= LEAST_UNVOICED:
        levels["Noise floor (dBFS)"] = float(np.percentile(survey.levels[voiceless], 10))
    if (spectrum := survey.spectrum_below(threshold)) is not None:
        for low, high in pairwise(BACKGROUND_BANDS):
            power = spectrum[(low <= HERTZ) & (high > HERTZ)].mean()
            levels[f"Background at {low} to {high} Hz (dB)"] = float(decibels(power))
    return levels


def bit_rate(coding: Coding, duration: float) -> float:
    """In kbit/s a channel."""
    return coding.size * 8 / 1000 / duration / coding.channels


def of_the_file(coding: Coding, survey: Survey) -> Found:
    # An MP3 without a header declares a length that is guessed from its first frames.
    slack = SLACK + 0.1 * survey.duration * (coding.codec == "mp3")
    if coding.damaged or coding.declared > survey.duration + slack:
        yield "truncated", f"The file is cut short or damaged after {survey.duration:.1f} s. Upload a whole copy."
    if survey.duration < SHORTEST:
        yield "short", f"It lasts {survey.duration:.1f} s, and at least {SHORTEST:.0f} s is needed."
    elif survey.levels.max() < SILENCE:
        advice = "Try one channel alone." if coding.channels > 1 else "Check the microphone and the export."
        yield "silent", f"It is silent. {advice}"


def of_the_turns(turns: Sequence[Turn], duration: float) -> Found:
    times = [(start, end) for own, start, end in timed(turns) if own]
    if late := sum(start >= duration or duration + SLACK < end < np.inf for start, end in times):
        where = f"{late} of the participant's {len(times)} turns run past the recording's end at {duration:.1f} s"
        fault = "outside" if all(start >= duration for start, _ in times) else "overrun"
        yield fault, f"{where}. Check that the transcript belongs to this recording."
    if times and (untimed := sum(turn.own for turn in turns) - len(times)):
        yield "untimed", f"{untimed} of the participant's turns have no times, and are left out."


def of_the_sound(coding: Coding, found: dict[str, float]) -> Found:
    if found["Clipped share"] > MOST_CLIPPED:
        yield "clipped", f"{found['Clipped share']:.1%} of the speech is clipped. Record at a lower gain."
    if (ratio := found["Speech level (dBFS)"] - found.get("Noise floor (dBFS)", -np.inf)) < LEAST_SNR:
        yield "noisy", f"The speech is only {ratio:.1f} dB above the noise, and {LEAST_SNR} dB are needed."
    if found["Bandwidth (Hz)"] < LEAST_BANDWIDTH:
        yield "narrow", f"It holds no sound above {found['Bandwidth (Hz)']:,.0f} Hz, as over a telephone."
    if coding.lossy:
        rate = bit_rate(coding, found["Duration (s)"])
        fault = "compressed" if rate < LEAST_BIT_RATE else "lossy"
        yield fault, f"Its coding is lossy ({coding.codec}, {rate:.0f} kbit/s a channel). Prefer WAV or FLAC."
