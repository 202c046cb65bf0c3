"""The word lists in words/, and how often a word is used."""

import math
import tomllib
from functools import cache
from pathlib import Path

# These have cues and word lists of their own. Other languages rely on the recogniser and on patterns.
DESCRIBED = ("en", "es", "pt")
_FOLDER = Path(__file__).parent / "words"


@cache
def _file(name: str) -> dict[str, str]:
    return tomllib.loads((_FOLDER / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def ordered(language: str, name: str) -> tuple[str, ...]:
    files = ["common", language] if language in DESCRIBED else ["common"]
    return tuple(entry.replace("_", " ") for file in files for entry in _file(file).get(name, "").split())


@cache
def words(language: str, *names: str) -> frozenset[str]:
    return frozenset(entry for name in names for entry in ordered(language, name))


@cache
def last_words(language: str, *names: str) -> frozenset[str]:
    return frozenset(entry.split()[-1] for entry in words(language, *names))


@cache
def phrases(language: str, name: str) -> list[list[str]]:
    """The entries of more than one word."""
    return [entry.split() for entry in ordered(language, name) if " " in entry]


def number_lists(language: str) -> tuple[str, ...]:
    """The lists that hold numbers in words. English names its days by ordinals, and the others by numbers."""
    return ("digits", "numbers") if language == "en" else ("digits", "numbers", "days")


def frequency(word: str, language: str) -> float:
    """On the Zipf scale: 3 is once in a million words, and 6 once in a thousand."""
    share = shares(language).get(word.casefold())
    return round(math.log10(share) + 9, 2) if share else 0.0


@cache
def shares(language: str, size: str = "best") -> dict[str, float]:
    """Each word's share of running text, the most frequent first."""
    from wordfreq import get_frequency_dict

    frequencies: dict[str, float] = get_frequency_dict({"hr": "sh"}.get(language, language), size)
    return frequencies
