"""The example's synthetic recordings: strings of vowels that stand for a passage read aloud."""

import io
from collections.abc import Iterator
from typing import IO

import numpy as np

from loquela.example import voices
from loquela.example.people import Person

STORY = "Reading aloud"
PROMPT = "Read these five sentences aloud. (Synthetic: the recordings are generated vowels, and hold no words.)"
SENTENCES = 5


def speaker(person: Person, rng: np.random.Generator) -> voices.Speaker:
    """With a higher trait the voice is flatter and slower, and its folds close less sharply."""
    pitch, tract = (205, 1.15) if person.gender == "female" else (115, 1.0)
    flat, even, slow, lax = 0.6 * person.trait + rng.normal(0, 0.7, 4)
    return voices.Speaker(
        pitch=pitch * rng.lognormal(0, 0.1),
        tract=tract * rng.lognormal(0, 0.03),
        opening=0.4 * rng.lognormal(0, 0.08),
        closing=0.17 * np.exp(0.15 * lax),
        melody=2 * np.exp(-0.3 * flat),
        stress=3 * np.exp(-0.3 * even),
        rate=5 * np.exp(-0.08 * slow),
    )


def rows(people: list[Person]) -> list[dict[str, object]]:
    return [person.columns() | {"story": STORY, "audio": _name(person)} for person in people]


def files(people: list[Person], seed: int) -> Iterator[tuple[str, IO[bytes]]]:
    rng = np.random.default_rng(seed)
    for person in people:
        samples = voices.reading(speaker(person, rng), SENTENCES, rng, syllables=4)
        yield _name(person), io.BytesIO(voices.wav(samples * rng.uniform(0.5, 1.2)))


def _name(person: Person) -> str:
    return f"synthetic-{person.id}.wav"
