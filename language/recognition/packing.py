"""Fill Whisper's windows with speech alone. It then has no silence to write over, and fewer windows to read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from language.audio import RATE, Span
from language.recognition.activity import FRAMES_A_SECOND, frames
from language.recognition.sound import Samples
from language.recognition.words import Word

MARGIN = 0.16  # seconds kept on each side of speech
EARLY = 0.06  # seconds by which Whisper's attention runs ahead of the sound
FULLEST = 29.6  # seconds in a window
FULL_ENOUGH = 25.0  # a window with less takes the beginning of the next stretch too


@dataclass(frozen=True)
class Window:
    spans: list[Span]  # of the recording, which it holds one after another

    @property
    def seconds(self) -> float:
        return sum(end - start for start, end in self.spans)

    def sound(self, whole: Samples) -> Samples:
        return np.concatenate([whole[round(start * RATE) : round(end * RATE)] for start, end in self.spans])

    def placed(self, word: Word) -> Word:
        """With its times in the recording. Whisper lets a word begin where the last one ended, so its end is surer."""
        starts, ends = np.array(self.spans).T
        seams = np.concatenate([[0], np.cumsum(ends - starts)])
        times = np.array([word.start, word.end]) + EARLY
        overlaps = np.minimum(seams[1:], times[1]) - np.maximum(seams[:-1], times[0])
        side = np.flatnonzero(overlaps >= min(overlaps.max(), 2 * MARGIN))[-1]
        start, end = np.clip(times - seams[side] + starts[side], *self.spans[side])
        return replace(word, start=float(start), end=float(end))


def windows(speech: Sequence[Span], sound: Samples, fullest: float = FULLEST) -> Iterator[Window]:
    """`speech` is in order, with gaps of at least twice the margin."""
    held: list[Span] = []
    for first, last in speech:
        start, end = max(first - MARGIN, 0), min(last + MARGIN, len(sound) / RATE)
        while end - start > (room := fullest - Window(held).seconds):
            spare = FULLEST - FULL_ENOUGH
            if room > spare and (not held or end - start > spare + 1):
                cut = _quietest(sound, start + max(room - spare, 1), min(start + room, end - 0.5))
                held.append((start, cut))
                start = cut
            yield Window(held)
            held = []
        held.append((start, end))
    if held:
        yield Window(held)


def _quietest(sound: Samples, start: float, end: float) -> float:
    within, step = frames(start, end), RATE // FRAMES_A_SECOND
    power = sound[within.start * step : within.stop * step].reshape(-1, step).var(axis=1)
    width = min(8, len(power))  # longer than the closure of a stop
    return (within.start + int(np.convolve(power, np.ones(width), "valid").argmin()) + width // 2) / FRAMES_A_SECOND
