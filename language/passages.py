"""Tell which people share a substantial stretch of text."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

WINDOW = 12  # words
KEEP_ONE_IN = 4
SHARED_WINDOWS = 5  # of those kept: about 30 words in a row
WHOLE_TEXT_WORDS = 15
# Text that more people than this share was set for them to read, or is a template.
MOST_SHARERS = 8
_WORD = re.compile(r"\w+")


def fingerprints(text: str) -> NDArray[np.int64]:
    """Hashes of a sample of the text's word windows. The one negative hash is of the whole text."""
    words = np.array([zlib.crc32(word.encode()) for word in _WORD.findall(text.casefold())], dtype=np.uint64)
    if len(words) < WHOLE_TEXT_WORDS:
        return np.empty(0, dtype=np.int64)
    powers = np.cumprod(np.full(len(words), 0x9E3779B97F4A7C15, dtype=np.uint64))
    windows = np.lib.stride_tricks.sliding_window_view(words, WINDOW) @ powers[:WINDOW] >> np.uint64(8)
    whole = -1 - int(words @ powers >> np.uint64(8))
    return np.append(np.unique(windows[windows % KEEP_ONE_IN == 0]).astype(np.int64), whole)


def sharing(texts: Iterable[tuple[int, NDArray[np.int64]]]) -> list[tuple[int, int]]:
    """From (person, fingerprints) for each text, the pairs of people who share a passage."""
    given = list(texts)
    if not given:
        return []
    hashes = np.concatenate([prints for _, prints in given])
    people = np.repeat([person for person, _ in given], [len(prints) for _, prints in given])
    _, inverse, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    repeated = counts[inverse] > 1
    owners: dict[int, set[int]] = defaultdict(set)
    for value, person in zip(hashes[repeated].tolist(), people[repeated].tolist(), strict=True):
        owners[value].add(person)
    shared: Counter[tuple[int, int]] = Counter()
    for value, sharers in owners.items():
        if len(sharers) <= MOST_SHARERS:
            for pair in combinations(sorted(sharers), 2):
                shared[pair] += SHARED_WINDOWS if value < 0 else 1
    return sorted(pair for pair, count in shared.items() if count >= SHARED_WINDOWS)
