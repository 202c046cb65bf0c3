"""`reading`: what a pretrained language model makes of a text, as sums over the text's pieces.

From them follow the mean and the spread of its hidden states, and four measures of surprisal in bits a piece:
`surprisal`, `surprisal_spread`, `surprising_share` and `expected_share`.
"""

from typing import Any

import numpy as np

from features.extractor import UNCHECKED, Extractor, Material, MeasureSet, Shape, Source
from language import causal_model

SURPRISING, EXPECTED = 12, 1  # bits: a chance below 1 in 4,096, and above 1 in 2
SURPRISAL = {
    "surprisal": "Mean surprisal",
    "surprisal_spread": "Spread of surprisal",
    "surprising_share": "Share of very surprising words",
    "expected_share": "Share of fully expected words",
}
FEWEST_PIECES = 10
_STATES_START = 5


def sums(sample: Material) -> Any:
    """Sums, so that a person's long texts count for more than their short ones. Empty if there is nothing to read."""
    reading = causal_model.read(sample.text) if sample.language in causal_model.LANGUAGES else None
    if reading is None:
        return []
    bits, pieces = reading.surprisal, len(reading.surprisal)
    states = reading.states / np.linalg.norm(reading.states, axis=1, keepdims=True)
    counts: Any = [pieces, bits.sum(), bits @ bits, (bits > SURPRISING).sum(), (bits < EXPECTED).sum()]
    return np.concatenate((counts, states.sum(axis=0), pieces * states.std(axis=0)), dtype=np.float32)


def states(summed: Any) -> tuple[Any, Any]:
    """From rows of sums: the states' mean, and their spread within a text."""
    mean, spread = np.hsplit(summed[:, _STATES_START:] / summed[:, :1], 2)
    return mean, spread


def surprisal(summed: Any) -> Any:
    """From rows of sums: a column for each of `SURPRISAL`."""
    mean, square, surprising, expected = (summed[:, 1:_STATES_START] / summed[:, :1]).T
    return np.column_stack((mean, np.sqrt(np.maximum(square - mean**2, 0)), surprising, expected))


def _row(summed: Any, unchecked: bool = False) -> dict[str, Any]:
    if unchecked:  # a recogniser writes what its own language model expects
        return dict.fromkeys(SURPRISAL, UNCHECKED)
    if not len(summed):
        return dict.fromkeys(SURPRISAL, "The language model does not read this language")
    if summed[0] < FEWEST_PIECES:
        return dict.fromkeys(SURPRISAL, "The text is too short")
    return dict(zip(SURPRISAL, surprisal(np.asarray(summed, dtype=float)[None])[0].tolist(), strict=True))


READING = Extractor("reading", Source.TEXT, Shape.VECTOR, sums, model_version=lambda _: causal_model.VERSION)
IS_UNCHECKED = Extractor("is-unchecked", Source.TEXT, Shape.ITEMS, lambda sample: sample.unchecked)
MEASURES = MeasureSet(
    "surprisal", "Surprisal under a language model", (READING, IS_UNCHECKED), _row, lambda name: SURPRISAL[name]
)
