"""Glottal closures against the electroglottograph, and speaking rate against syllable marks.

python -m benchmarks.speech_accuracy
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import CORPORA, read_table
from features.speech.analysis import analyse
from features.speech.families import SENTENCE_FEATURES
from features.speech.signal.signals import RATE
from features.speech.utterance import Utterance, Voice
from language.audio import Audio

# The constants were chosen on these, so the figures leave them out.
TUNING_SENTENCES = 8  # each speaker's first
TUNING_SPEAKERS = ("E03", "E08", "E09", "E10", "E11")
LONGEST_CYCLE = 0.02  # seconds; a longer gap between marks is an edge of voicing


def detected_closures(path: Path) -> tuple[np.ndarray, bool]:
    """Their times, and whether the recording was taken to be inverted."""
    opener = partial(path.open, "rb")
    found = analyse(opener)
    voice = Voice(**found["voice"])
    excerpts = zip(found["spans"], Audio(opener).excerpts(found["spans"]), strict=True)
    times = [start + Utterance(excerpt, voice).closures / RATE for (start, _), excerpt in excerpts]
    return np.concatenate(times), voice.gain < 0


def closure_scores(folder: Path, sentences: slice = slice(TUNING_SENTENCES, None)) -> dict[str, dict[str, float]]:
    """A cycle reaches halfway to the marks on each side."""
    rows, scores = read_table(folder / "manifest.csv"), {}
    for speaker in sorted({row["speaker"] for row in rows}):
        counts, errors, polarities = [], [], []
        for row in [row for row in rows if row["speaker"] == speaker][sentences]:
            marks, (times, inverted) = np.loadtxt(folder / row["gci_file"]), detected_closures(folder / row["file"])
            gaps = np.diff(marks)
            inner = (gaps[:-1] < LONGEST_CYCLE) & (gaps[1:] < LONGEST_CYCLE)
            edges = np.searchsorted(times, marks[:-1] + gaps / 2)
            counts.extend(np.diff(edges)[inner])
            once = inner & (np.diff(edges) == 1)
            errors.extend(times[edges[:-1][once]] - marks[1:-1][once])
            polarities.append(inverted == (row["polarity"] == "-1"))
        scores[speaker] = {
            "cycles": len(counts),
            "once": np.mean(np.equal(counts, 1)),
            "missed": np.mean(np.equal(counts, 0)),
            "within 0.25 ms": np.mean(np.abs(errors) <= 0.00025),
            "polarity right": np.mean(polarities),
        }
    return scores


def marked_rate(path: Path, duration: float) -> float:
    """From the first syllable to the last that the clip holds. One that the clip cuts counts by the share heard."""
    marks = [line.split() for line in path.read_text("latin-1").splitlines() if line.strip()]
    times = np.array([float(mark[0]) for mark in marks])
    spoken = np.array([any(map(str.isalpha, "".join(mark[1:]))) for mark in marks[:-1]])
    heard = np.clip((duration - times[:-1]) / np.maximum(np.diff(times), 1e-6), 0, 1)
    spoken &= heard > 0
    return heard[spoken].sum() / (min(times[1:][spoken][-1], duration) - times[:-1][spoken][0])


def rates(folder: Path, tuning: bool = False) -> Iterator[tuple[str, float, float]]:
    """Each sentence's speaker, marked rate and measured rate."""
    column = SENTENCE_FEATURES.index("Speaking rate (syllables/s)")
    for row in read_table(folder / "manifest.csv"):
        if (row["speaker"] in TUNING_SPEAKERS) == tuning:
            measured = analyse(partial((folder / row["file"]).open, "rb"))["sentences"][:, column]
            marked = marked_rate(folder / row["syllables_file"], float(row["duration_s"]))
            yield row["speaker"], marked, np.nanmean(measured) if np.isfinite(measured).any() else np.nan


def rate_scores(folder: Path, tuning: bool = False) -> dict[str, float]:
    pairs = np.array([pair for _, *pair in rates(folder, tuning)])
    marked, measured = pairs[np.isfinite(pairs[:, 1])].T
    return {
        "sentences": len(pairs),
        "with a rate": len(marked),
        "correlation": np.corrcoef(marked, measured)[0, 1],
        "mean marked": marked.mean(),
        "mean measured": measured.mean(),
    }


def main() -> None:
    scores = closure_scores(CORPORA / "glottal-closures")
    for name, tuning in (("rate", False), ("rate, on the tuning speakers", True)):
        scores[name] = rate_scores(CORPORA / "sentences-emodb", tuning)
    for name, figures in scores.items():
        print(f"{name}: " + ", ".join(f"{label} {value:.5g}" for label, value in figures.items()))


if __name__ == "__main__":
    main()
