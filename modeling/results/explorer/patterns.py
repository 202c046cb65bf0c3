"""A run's lists of patterns, searched and sorted for a reader."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from features.text.words import folded

Entry = dict[str, Any]


@dataclass(frozen=True)
class Order:
    title: str  # that of the column which it sorts by
    key: Callable[[Entry], Any]


ORDERS = {
    "score": Order("Attention", lambda entry: -entry["score"]),
    "ratio": Order("Contrast", lambda entry: (not entry["alone"], -(entry["ratio"] or 0))),
    "uf": Order("Used by", lambda entry: -entry["uf"]),
    "folds": Order("Folds", lambda entry: -entry["folds"]),
    "cgf": Order("This gender's part", lambda entry: -entry["cgf"]),
    "name": Order("Pattern, A to Z", lambda entry: entry["name"].lstrip("* ")),
}


def matching(entries: list[Entry], search: str, order: str) -> list[Entry]:
    return sorted((entry for entry in entries if _has(entry, search)), key=ORDERS[order].key)


def _has(entry: Entry, search: str) -> bool:
    """Whether the pattern, as it is or with a usual word in its slot, has words that begin as typed."""
    typed = " ".join(folded(search).split())
    forms = [entry["name"], *(entry["name"].replace("*", filler["word"]) for filler in entry["fillers"])]
    return any(f" {typed}" in f" {form}" for form in forms)
