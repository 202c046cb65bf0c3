"""Conversations put together from sentences that were recorded with one microphone, and their diarisation error."""

import random
import wave
from collections.abc import Sequence
from functools import partial
from itertools import permutations
from pathlib import Path

import numpy as np
from scipy.signal import fftconvolve

from benchmarks.harness import CORPORA, read_table
from language.audio import RATE
from language.recognition.sound import Sound

Timed = list[tuple[str, float, float]]  # speaker, start, end
CASTS = {
    "two men": ("E03", "E11"),
    "two other men": ("E10", "E15"),
    "two women": ("E08", "E13"),
    "two other women": ("E14", "E16"),
    "a woman and a man": ("E09", "E12"),
    "three people": ("E08", "E14", "E15"),
    "one woman": ("E16",),
}
ECHO_SECONDS, NOISE_DB, COLLAR = 0.35, -30, 0.25


def mix(cast: Sequence[str], target: Path, seconds: float = 58) -> Timed:
    """Turns of one to three Emo-DB sentences, all at one level, in one simulated room with its noise."""
    folder, rng, noise = CORPORA / "sentences-emodb", random.Random(0), np.random.default_rng(0)
    rows = read_table(folder / "manifest.csv")
    left = {name: [row["file"] for row in rows if row["speaker"] == name] for name in cast}
    for files in left.values():
        rng.shuffle(files)
    pieces, truth, position, turn = [], [], 0.0, 0
    while position < seconds - 6 and left[speaker := cast[turn % len(cast)]]:
        for _ in range(min(rng.randint(1, 3), len(left[speaker]))):
            sound = Sound(partial((folder / left[speaker].pop()).open, "rb")).stretch(0, 20)[0]
            pieces += [0.05 * sound / sound.std(), np.zeros(round(rng.uniform(0.05, 0.6) * RATE))]
            truth.append((speaker, position, position + len(sound) / RATE))
            position += (len(pieces[-2]) + len(pieces[-1])) / RATE
        turn += 1
    times = np.arange(round(ECHO_SECONDS * RATE)) / RATE
    echo = noise.normal(size=len(times)) * 10 ** (-3 * times / ECHO_SECONDS)
    echo *= 0.5 / np.linalg.norm(echo)
    echo[0] = 1
    sound = fftconvolve(np.concatenate(pieces), echo)
    sound += noise.normal(size=len(sound)) * sound.std() * 10 ** (NOISE_DB / 20)
    write_wav(target, sound)
    return truth


def write_wav(target: Path, sound: np.ndarray) -> None:
    with wave.open(str(target), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((sound.clip(-1, 1) * 32767).astype("<i2").tobytes())


def read_rttm(path: Path) -> Timed:
    rows = [line.split() for line in path.read_text().splitlines()]
    return [(row[7], float(row[3]), float(row[3]) + float(row[4])) for row in rows]


def diarisation_error(truth: Timed, heard: Timed) -> tuple[float, float]:
    """The whole error and its part from confused speakers, as shares of the speech.

    Overlaps count. A quarter of a second on each side of a true turn's edges does not, as in NIST's evaluations.
    """
    times = np.arange(0, max(end for _, _, end in truth + heard), 0.01)

    def speaking(turns: Timed) -> np.ndarray:
        names = sorted({name for name, _, _ in turns})
        active = np.zeros((max(len(names), 4), len(times)), bool)
        for name, start, end in turns:
            active[names.index(name)] |= (times >= start) & (times < end + 0.005)
        return active

    true, guessed = speaking(truth), speaking(heard)
    edges = times[np.diff(true, axis=1, prepend=False).any(axis=0)]
    scored = np.abs(times[:, None] - edges).min(axis=1) > COLLAR
    true, guessed = true[:, scored], guessed[:, scored]
    right = max((true & guessed[list(order)]).sum() for order in permutations(range(len(guessed)), len(true)))
    counts = true.sum(axis=0), guessed.sum(axis=0)
    return (np.maximum(*counts).sum() - right) / true.sum(), (np.minimum(*counts).sum() - right) / true.sum()
