"""Lexical diversity: the type/token ratio, and two measures that are built not to fall with length."""

from collections.abc import Sequence

from features.text.discourse.family import Family, Measure, Values
from features.text.discourse.transcript import Transcript

WINDOW = 50
FACTOR_RATIO = 0.72


def mattr(words: Sequence[str], window: int = WINDOW) -> float:
    """Each word adds a type to those windows that hold it and not its previous occurrence."""
    windows, previous, types = len(words) - window + 1, dict[str, int](), 0
    for place, word in enumerate(words):
        first = max(place - window + 1, previous.get(word, -1) + 1)
        types += max(min(place, windows - 1) - first + 1, 0)
        previous[word] = place
    return types / (windows * window)


def _factors(words: Sequence[str]) -> float:
    """Stretches over which the ratio falls to the threshold. The remainder counts by how far it has fallen."""
    whole, length, seen = 0, 0, set()
    for word in words:
        seen.add(word)
        length += 1
        if len(seen) / length <= FACTOR_RATIO:
            whole, length, seen = whole + 1, 0, set()
    return whole + ((1 - len(seen) / length) / (1 - FACTOR_RATIO) if length else 0)


def mtld(words: Sequence[str]) -> float | str:
    forward, backward = _factors(words), _factors(words[::-1])
    return (len(words) / forward + len(words) / backward) / 2 if forward else "No word is repeated"


def _diversity(text: Transcript) -> Values:
    measured = {"type_token_ratio": len(set(text.words)) / len(text.words)}
    return measured if len(text.words) < WINDOW else {**measured, "mattr": mattr(text.words), "mtld": mtld(text.words)}


DIVERSITY = Family(
    "diversity",
    "Lexical diversity",
    "MATTR after Covington and McFall 2010; MTLD after McCarthy and Jarvis 2010",
    (
        Measure(
            "type_token_ratio", "Type/token ratio", "Distinct lower-cased words ÷ words.", "Falls steeply with it."
        ),
        Measure("mattr", "MATTR", f"Mean type/token ratio over all windows of {WINDOW} words.", words=WINDOW),
        Measure(
            "mtld",
            "MTLD",
            f"Mean length of the stretches over which the type/token ratio falls to {FACTOR_RATIO}, read both ways.",
            "Little, but unstable in texts not much longer than its own value.",
            words=WINDOW,
        ),
    ),
    _diversity,
)
