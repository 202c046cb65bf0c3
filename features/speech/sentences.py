"""Where a recording's sentences are: the participant's timed turns, or else what lies between pauses."""

from collections.abc import Iterator, Sequence

import numpy as np

from features.speech.signal.signals import STEP, Floats, runs
from language.audio import Span
from studies.formats.records import Turn

SENTENCE_PAUSE = 0.5  # seconds
SHORTEST, LONGEST = 0.2, 20.0
MARGIN = 0.06  # kept on each side, so that the first and last frames are whole


def speech_threshold(levels: Floats) -> float:
    """30 dB below the loud frames, which leaves out breaths, or up to 15 dB higher if the background calls for it."""
    background, loud = np.percentile(levels, [2, 99.5])
    return float(np.clip(background + 6, loud - 30, loud - 15))


def timed(turns: Sequence[Turn]) -> list[tuple[bool, float, float]]:
    """Whether each timed turn is the participant's, and its span. One without an end lasts until the next."""
    started = sorted(((turn.start, turn) for turn in turns if turn.start is not None), key=lambda pair: pair[0])
    nexts = [start for start, _ in started[1:]] + [np.inf]
    return [
        (turn.own, max(start, 0), following if turn.end is None else turn.end)
        for (start, turn), following in zip(started, nexts, strict=False)
    ]


def sentences(levels: Floats, turns: Sequence[Turn]) -> tuple[list[Span], float]:
    """The spans, in order and apart, and the level above which a frame counts as speech."""
    times = timed(turns)
    free, end_of_all = np.ones(len(levels), dtype=bool), len(levels) * STEP
    spans = [(own, *(round(min(max(t, 0), end_of_all) / STEP) for t in (start, end))) for own, start, end in times]
    for own, start, end in spans:
        free[start:end] &= own  # where both speak, the voice is not the participant's alone
    owned = [(start, end) for own, start, end in spans if own]
    parts = []
    for start, end in owned or [(0, len(levels))]:
        parts += [(start + first, start + last) for first, last in runs(free[start:end]).tolist()]
        free[start:end] = False
    if not parts:
        return [], speech_threshold(levels)
    threshold = speech_threshold(np.concatenate([levels[start:end] for start, end in parts]))
    found: list[tuple[int, int]] = []
    for start, end in sorted(parts):
        whole = bool(owned) and (end - start) * STEP <= LONGEST
        for first, last in runs(levels[start:end] > threshold, end if whole else round(SENTENCE_PAUSE / STEP)).tolist():
            if (last - first) * STEP >= SHORTEST:
                margin = round(MARGIN / STEP)
                found += _cut(levels, max(start + first - margin, start), min(start + last + margin, end))
    return [(first * STEP, last * STEP) for first, last in found], threshold


def _cut(levels: Floats, start: int, end: int) -> Iterator[tuple[int, int]]:
    """What is too long is cut where it is quietest."""
    longest = round(LONGEST / STEP)
    while end - start > longest:
        earliest = start + longest // 4
        place = earliest + int(np.argmin(levels[earliest : min(start + longest, end - longest // 4)]))
        yield start, place
        start = place
    yield start, end
