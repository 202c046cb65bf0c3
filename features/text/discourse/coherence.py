"""Coherence and tangentiality, on the pipeline's word vectors.

Only content words count. Function words are alike in every sentence, and would make long sentences look coherent.
"""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from features.extractor import Material
from features.text.discourse.family import Family, Measure, Values, mean, sd
from features.text.discourse.transcript import Transcript

WINDOW = 8  # words
_AT_ONCE = 2_000  # windows, which bounds the memory
Floats = NDArray[np.float64]


def content_vectors(text: Transcript) -> NDArray[np.float32]:
    """One row a word; zeros for function words and for words without a vector."""
    from language import pipeline

    vectors = pipeline.vectors(text.words, text.sample.language)
    vectors[~text.is_content] = 0
    return vectors


def directions(vectors: Floats) -> tuple[NDArray[np.intp], Floats]:
    """The numbers of the rows that have a direction, and those rows at unit length."""
    lengths = np.linalg.norm(vectors, axis=1)
    kept = np.flatnonzero(lengths > 1e-6)
    return kept, vectors[kept] / lengths[kept, None]


def cosines(units: Floats, order: int) -> Floats:
    """Of each row with the one `order` places on."""
    return np.einsum("ij,ij->i", units[:-order], units[order:])


def by_sentence(sample: Material) -> list[float | None]:
    """Each sentence's cosine with the last one before it that has a vector."""
    text = Transcript.as_transcribed(sample)
    if not text.sentences:
        return []
    kept, units = directions(text.by_sentence(content_vectors(text)))
    by_number = dict(zip(kept[1:].tolist(), cosines(units, 1).tolist(), strict=True))
    return [by_number.get(number) for number in range(len(text.sentences))]


@lru_cache(maxsize=256)
def _prompt_direction(prompt: str, language: str) -> Floats:
    from language import pipeline

    asked = Material(language, prompt)
    (asked.parse,) = pipeline.parse([prompt], language)
    text = Transcript.as_transcribed(asked)
    return (
        directions(content_vectors(text).sum(axis=0, keepdims=True, dtype=float))[1] if text.words else np.empty((0, 0))
    )


def _tangentiality(text: Transcript, vectors: NDArray[np.float32]) -> Values:
    keys = ("tangentiality", "prompt_similarity")
    if not text.sample.prompt.strip():
        return dict.fromkeys(keys, "The story has no prompt")
    prompt = _prompt_direction(text.sample.prompt, text.sample.language)
    if not len(prompt):
        return dict.fromkeys(keys, "The prompt has no content word with a vector")
    windows, positions, similarities = sliding_window_view(vectors, WINDOW, axis=0), [], []
    for start in range(0, len(windows), _AT_ONCE):
        kept, units = directions(windows[start : start + _AT_ONCE].sum(axis=2, dtype=float))
        positions.append(start + kept)
        similarities.append(units @ prompt[0])
    position, similarity = np.concatenate(positions), np.concatenate(similarities)
    slope = np.polyfit(position / 100, similarity, 1)[0] if len(position) > WINDOW else np.nan
    return {"tangentiality": slope, "prompt_similarity": mean(similarity)}


def _coherence(text: Transcript) -> Values:
    vectors = content_vectors(text)
    measured = dict(_tangentiality(text, vectors))
    units = directions(text.by_sentence(vectors))[1]
    for order in (1, 2):
        each = cosines(units, order)
        measured[f"coherence_{order}"], measured[f"coherence_{order}_sd"] = mean(each), sd(each)
        measured[f"coherence_{order}_min"] = each.min() if len(each) else np.nan
    return measured


def _of_order(order: int, name: str) -> tuple[Measure, ...]:
    key, title = f"coherence_{order}", f"{name}-order coherence"
    return (
        Measure(
            key,
            title,
            f"Mean cosine of sentences i and i + {order}. A sentence is the sum of its content words' vectors; "
            "one without any is passed over.",
            "Little on the text's length, but it rises with the length of the sentences.",
            sentences=order + 1,
        ),
        Measure(f"{key}_min", f"{title}, minimum", "The lowest such cosine.", "Falls with it.", sentences=order + 1),
        Measure(f"{key}_sd", f"{title}, spread", "Their standard deviation (n − 1).", sentences=order + 2),
    )


COHERENCE = Family(
    "coherence",
    "Coherence",
    "Coherence after Bedi et al. 2015; tangentiality after Elvevåg et al. 2007",
    (
        *_of_order(1, "First"),
        *_of_order(2, "Second"),
        Measure(
            "tangentiality",
            "Tangentiality",
            f"Least-squares slope, per 100 words, of the cosine between the story's prompt and each window of {WINDOW} "
            "words. Below zero, the speaker drifts from the prompt.",
            "Steeper and noisier in short texts.",
            words=20,
        ),
        Measure("prompt_similarity", "Closeness to the prompt", "The mean of the same cosines.", words=20),
    ),
    _coherence,
)
