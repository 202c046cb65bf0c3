"""What can be wrong with a recording, and which features each fault takes away."""

from collections.abc import Sequence
from dataclasses import dataclass

from features.speech.families import FAMILIES, SENTENCE_FEATURES
from studies.formats.records import RECORDING_FAULTS, Turn, hides_another_voice


@dataclass(frozen=True)
class Fault:
    title: str
    withholds: frozenset[str] = frozenset()  # sentence features


def _of(*families: str) -> frozenset[str]:
    return frozenset(name for family in families for name in FAMILIES[family])


_ALL = frozenset(SENTENCE_FEATURES)
_PULSE = _of("Glottal timing", "Glottal ratios")
_FINE = _PULSE | _of("Glottal spectrum", "Formant bandwidths")
_HIGH = frozenset(name for name in _ALL if name.startswith("F3") or "3700" in name)

FAULTS = {
    "unreadable": Fault("Cannot be decoded", _ALL),
    "silent": Fault("Silent", _ALL),
    "short": Fault("Too short", _ALL),
    "unvoiced": Fault("Too little voicing", _ALL),
    "outside": Fault("No turn of the participant lies within it", _ALL),
    "shared": Fault("Holds another voice", _ALL),
    "refused": Fault("Found faulty at import", _ALL),
    "truncated": Fault("Cut short or damaged"),
    "overrun": Fault("Transcript runs past its end"),
    "untimed": Fault("Turns without times"),
    "clipped": Fault("Clipped", _FINE | _of("Energy median", "Energy deviation")),
    "noisy": Fault("Noisy", _FINE | _of("Teager FM")),
    "narrow": Fault("Narrow band", _PULSE | _HIGH),
    "lossy": Fault("Lossy coding"),
    "compressed": Fault("Lossy coding at a low bit rate", _FINE),
}


def at_import(recording_fault: str, turns: Sequence[Turn]) -> dict[str, str]:
    """What rules a recording out before it is opened, with what to tell the user."""
    if recording_fault == "shared" or hides_another_voice(turns):
        return {"shared": "It holds another voice, and nothing says when. Add a transcript with times."}
    if recording_fault:
        cause = RECORDING_FAULTS.get(recording_fault, recording_fault).lower()
        return {"refused": f"The import found the recording faulty ({cause}). Upload another."}
    return {}


def lost_families(fault: str) -> list[str]:
    """Those that lose some or all of their features."""
    return [family for family, names in FAMILIES.items() if not FAULTS[fault].withholds.isdisjoint(names)]
