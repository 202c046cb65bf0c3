"""What was measured in one sentence, for drawing."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import IO

import numpy as np

from features.speech.families import Acoustics
from features.speech.signal import glottis
from features.speech.signal.signals import RATE, Floats
from features.speech.utterance import Utterance, Voice
from language.audio import Audio

COLUMNS = 1200
CYCLES = 5
_RUN_UP = 1.0  # seconds, in which a lossy decoder settles


@dataclass(frozen=True)
class Tracks:
    """Times are seconds into the recording."""

    envelope: Floats  # rows: time, lowest and highest sample, at full scale 1
    frames: Floats  # rows: time, pitch, F1, F2, F3; NaN where unvoiced
    flow: Floats  # rows: time, and the glottal flow of a few cycles from 0 to 1
    instants: Floats  # rows: the opening, peak and closing times of those cycles


def tracks(open_file: Callable[[], IO[bytes]], found: Acoustics, channel: str, sentence: int, every: int = 1) -> Tracks:
    """Of every so many frames."""
    start, end = found["spans"][sentence]
    (excerpt,) = Audio(open_file, channel).excerpts([(start, end)], skip=max(start - _RUN_UP, 0))
    utterance = Utterance(excerpt, Voice(**found["voice"]))
    pitch = utterance.pitch
    firsts = np.arange(0, len(excerpt), max(len(excerpt) // COLUMNS, RATE // 250) * every)
    envelope = [start + firsts / RATE, np.minimum.reduceat(excerpt, firsts), np.maximum.reduceat(excerpt, firsts)]
    formants = np.full((3, len(pitch.times)), np.nan)
    formants[:, pitch.voiced] = utterance.formants[:3]
    frames = np.array([start + pitch.times, pitch.hertz, *formants])[:, ::every]
    return Tracks(np.array(envelope), frames, *_loudest_cycles(utterance, start))


def _loudest_cycles(utterance: Utterance, start: float) -> tuple[Floats, Floats]:
    firsts, lengths, before, _ = utterance.cycles
    usable = (before > 0) & np.isfinite(utterance.pulses[0])
    loudness = np.where(usable, np.abs(utterance.signal[np.minimum(firsts + 8, len(utterance.signal) - 1)]), -np.inf)
    totals = np.convolve(loudness, np.ones(CYCLES), "valid") if len(firsts) >= CYCLES else np.full(1, -np.inf)
    if not np.isfinite(totals.max()):
        return np.empty((2, 0)), np.empty((3, 0))
    chosen = slice(first := int(totals.argmax()), first + CYCLES)
    parts = glottis.flows(utterance.signal, utterance.cycles[:, chosen].copy(), utterance.inverse_filtered[0])
    flow = np.cumsum(np.concatenate([np.diff(part, prepend=0) for part in parts]))
    peak, opening, closing, _ = utterance.pulses[:, chosen]
    instants = firsts[chosen] + np.array([peak - opening, peak, peak + closing])
    times = start + (firsts[first] + np.arange(lengths[chosen].sum())) / RATE
    return np.array([times, (flow - flow.min()) / np.ptp(flow)]), start + instants / RATE
