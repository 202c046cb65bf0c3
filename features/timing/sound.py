"""The participant's pauses and syllables, from the level of the sound."""

from typing import TypedDict

import numpy as np

from features.extractor import Material
from features.speech import own_voice
from features.speech.sentences import timed
from features.speech.signal import praat, syllables
from features.speech.signal.signals import STEP, runs
from features.timing.turns import SHORTEST_PAUSE

SHORTEST_SOUND = 0.1  # seconds; anything briefer between two pauses is a click


class SoundTiming(TypedDict):
    speaking: float
    syllables: float
    pauses: list[float]


def from_sound(sample: Material) -> SoundTiming | str:
    """Or why the recording gives none."""
    heard = own_voice.find(sample)
    if isinstance(heard, str):
        return heard
    levels = heard.survey.levels
    is_sound = np.zeros(len(levels), dtype=bool)
    for start, end in heard.spans:
        frames = slice(round(start / STEP), round(end / STEP))
        is_sound[frames] = levels[frames] > heard.threshold
    stretches = runs(is_sound, round(SHORTEST_PAUSE / STEP)) * STEP
    stretches = stretches[np.diff(stretches).ravel() >= SHORTEST_SOUND]
    partners = _partners_frames(sample, len(levels))
    gaps = zip(stretches[:-1, 1].tolist(), stretches[1:, 0].tolist(), strict=True)
    pauses = [end - start for start, end in gaps if not partners[round(start / STEP) : round(end / STEP)].any()]
    count = 0.0
    for excerpt in heard.audio.excerpts(heard.spans):
        count += syllables.count(excerpt, praat.pitch(excerpt, 60, 600))
    if not count:
        return "No voice is heard in the recording."
    return SoundTiming(speaking=float(np.diff(stretches).sum()), syllables=count, pauses=pauses)


def _partners_frames(sample: Material, frames: int) -> np.ndarray:
    taken = np.zeros(frames, dtype=bool)
    for own, start, end in timed(sample.turns):
        if not own:
            taken[round(start / STEP) : round(min(end / STEP, frames))] = True
    return taken
