"""The ten families of features, and every feature's name."""

from typing import Any, TypedDict

from features.speech.statistics import STATISTICS


def _each(*measures: str) -> tuple[str, ...]:
    return tuple(f"{measure}, {statistic}" for measure in measures for statistic in STATISTICS)


FAMILIES = {
    "Pitch": _each("Pitch (Hz)", "Pitch slope (Hz/s)"),
    "Energy median": tuple(f"{name}, median over stretches" for name in _each("Energy (dB)")),
    "Energy deviation": tuple(f"{name}, SD over stretches" for name in _each("Energy (dB)")),
    "Speaking rate": ("Speaking rate (syllables/s)", "Speaking rate without pauses (syllables/s)"),
    "Formants": _each("F1 (Hz)", "F2 (Hz)", "F3 (Hz)"),
    "Formant bandwidths": _each("F1 bandwidth (Hz)", "F2 bandwidth (Hz)", "F3 bandwidth (Hz)"),
    "Glottal timing": _each(
        "Opening phase (ms)", "Closing phase (ms)", "Open phase (ms)", "Closed phase (ms)", "Glottal cycle (ms)"
    ),
    "Glottal ratios": _each(
        "Closing/opening phase",
        "Opening/open phase",
        "Closing/open phase",
        "Open phase/cycle",
        "Closed phase/cycle",
        "Shimmer",
    ),
    "Glottal spectrum": _each(
        "Glottal slope to 1000 Hz (dB/octave)",
        "Glottal intercept to 1000 Hz (dB)",
        "Glottal slope to 3700 Hz (dB/octave)",
        "Glottal intercept to 3700 Hz (dB)",
    ),
    "Teager FM": _each("Teager FM (Hz)"),
}
SENTENCE_FEATURES = tuple(name for names in FAMILIES.values() for name in names)


def over_sentences(feature: str, statistic: str) -> str:
    return f"{feature}; {statistic} over sentences"


# In the order of `statistics(sentences.T).ravel()`.
FAMILY_OF = {
    over_sentences(name, statistic): family
    for family, names in FAMILIES.items()
    for name in names
    for statistic in STATISTICS
}
FEATURES = tuple(FAMILY_OF)


class Acoustics(TypedDict):
    sentences: Any  # sentences × SENTENCE_FEATURES; NaN where there is no value
    spans: list[tuple[float, float]]  # seconds
    faults: dict[str, str]  # by their key in FAULTS: what to tell the user
    properties: dict[str, float]  # of the recording, apart from its speech
    voice: dict[str, float]  # the fields of `Voice`
    container: str
