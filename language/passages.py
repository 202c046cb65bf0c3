"""Tell which people share a substantial stretch of text."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

WINDOW = 12  # words
KEEP_ONE_IN = 4
# Two texts are linked by about 30 words in a row if those are a third of the shorter, and by about 100 in any case.
# People who retell one story share phrases, so a sentence or two must not do.
FEWEST_SHARED, ALWAYS_ENOUGH = 5, 22
WHOLE_TEXT_WORDS = 15
# Text that more people than this share was set for them to read, or is a template.
MOST_SHARERS = 8
_WORD = re.compile(r"\w+")


def fingerprints(text: str) -> NDArray[np.int64]:
    """Hashes of a sample of the text's word windows. The one negative hash is of the whole text."""
    words = _numbered(text)
    if len(words) < WHOLE_TEXT_WORDS:
        return np.empty(0, dtype=np.int64)
    windows, whole = _windows(words), -1 - int(words @ _powers(len(words)) >> np.uint64(8))
    return np.append(np.unique(windows[windows % KEEP_ONE_IN == 0]).astype(np.int64), whole)


def repeating(passages: Sequence[str], prints: Sequence[NDArray[np.int64]]) -> NDArray[np.bool_]:
    """Which passages hold a stretch of a text with these fingerprints, even one that runs on over short passages."""
    numbered = [_numbered(passage) for passage in passages]
    words, owner = np.concatenate(numbered), np.repeat(np.arange(len(passages)), list(map(len, numbered)))
    repeats = np.zeros(len(passages), dtype=bool)
    if prints and len(words) >= WINDOW:
        starts = np.flatnonzero(np.isin(_windows(words).astype(np.int64), np.concatenate(prints)))
        repeats[owner[starts[:, None] + np.arange(WINDOW)]] = True
    return repeats


def _numbered(text: str) -> NDArray[np.uint64]:
    return np.array([zlib.crc32(word.encode()) for word in _WORD.findall(text.casefold())], dtype=np.uint64)


def _powers(count: int) -> NDArray[np.uint64]:
    return np.cumprod(np.full(count, 0x9E3779B97F4A7C15, dtype=np.uint64), dtype=np.uint64)


def _windows(words: NDArray[np.uint64]) -> NDArray[Any]:
    return np.lib.stride_tricks.sliding_window_view(words, WINDOW) @ _powers(WINDOW) >> np.uint64(8)


def sharing(texts: Iterable[tuple[int, NDArray[np.int64]]]) -> list[tuple[int, int]]:
    """From (person, fingerprints) for each text, the pairs of people who share a passage."""
    given = [(person, prints) for person, prints in texts if len(prints)]
    if not given:
        return []
    people, sizes = [person for person, _ in given], [len(prints) for _, prints in given]
    hashes = np.concatenate([prints for _, prints in given])
    _, inverse, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    repeated = counts[inverse] > 1
    holders: dict[int, dict[int, int]] = defaultdict(dict)  # for each person, one text that holds the hash
    numbers = np.repeat(np.arange(len(given)), sizes)
    for value, text in zip(hashes[repeated].tolist(), numbers[repeated].tolist(), strict=True):
        holders[value].setdefault(people[text], text)
    shared: Counter[tuple[int, int]] = Counter()
    for value, sharers in holders.items():
        if len(sharers) <= MOST_SHARERS:
            for pair in combinations(sharers.values(), 2):
                shared[pair] += ALWAYS_ENOUGH if value < 0 else 1
    enough = {pair: min(max(min(sizes[n] for n in pair) / 3, FEWEST_SHARED), ALWAYS_ENOUGH) for pair in shared}
    linked = ((people[a], people[b]) for (a, b), count in shared.items() if count >= enough[a, b])
    return sorted({(min(pair), max(pair)) for pair in linked})
