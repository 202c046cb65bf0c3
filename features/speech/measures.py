"""The extractors of speech, and the second level of statistics.

`ACOUSTICS` holds the costly part, a row for each sentence, once for each choice of channel.
"""

from functools import partial
from typing import Any

import numpy as np

from features.extractor import Extractor, Material, MeasureSet, Reads, Shape, Source
from features.speech.families import FEATURES, SENTENCE_FEATURES, Acoustics
from features.speech.faults import FAULTS
from features.speech.statistics import STATISTICS, statistics

VERSION = 2
CHANNELS = {"mix": "Mean of the channels", "left": "Left", "right": "Right"}
_SPREADS = ("SD", "range", "dynamic range", "IQR")


def acoustics(sample: Material, channel: str = "mix") -> Acoustics:
    from features.speech.analysis import analyse  # loads FFmpeg, Praat and numba, which only workers need

    return analyse(sample.open_recording, sample.turns, channel, sample.recording_fault)


def features(found: Acoustics) -> dict[str, float | str]:
    """Every feature with all the sample's sentences as one observation, or the reason why it is missing."""
    values = statistics(found["sentences"].T).ravel()
    row: dict[str, float | str] = dict(zip(FEATURES, values.tolist(), strict=True))
    counts = np.isfinite(found["sentences"]).sum(axis=0).tolist()
    for column in np.flatnonzero(np.isnan(values)).tolist():
        feature, statistic = divmod(column, len(STATISTICS))
        row[FEATURES[column]] = _reason(found, SENTENCE_FEATURES[feature], STATISTICS[statistic], counts[feature])
    return row


def _reason(found: Acoustics, feature: str, statistic: str, sentences: int) -> str:
    for fault, message in found["faults"].items():
        if feature in FAULTS[fault].withholds:
            return message
    if sentences == 1 and statistic in _SPREADS:
        return "A spread needs two or more sentences."
    if sentences or "dynamic range" in feature:
        return "A dynamic range needs two or more values, and positive ones."
    if feature.startswith("Speaking rate"):
        return "No sentence has two or more syllables."
    return "No sentence has enough voiced stretches or regular cycles."


def _row(found: Acoustics) -> dict[str, Any]:
    checked = " ".join(found["faults"].values()) or 1
    return {"Sentences": len(found["spans"]), "Passed the quality checks": checked} | features(found)


ACOUSTICS = {
    channel: Extractor(
        f"acoustics-{channel}", Source.RECORDING, Shape.ITEMS, partial(acoustics, channel=channel), VERSION
    )
    for channel in CHANNELS
}
MEASURES = MeasureSet("speech", "Speech (1,680 acoustic features)", (ACOUSTICS["mix"],), _row, reads=Reads.ANY)
