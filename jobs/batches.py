from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import TypeVar

T = TypeVar("T")
BATCH = 500


def batched(items: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    """Python has this from 3.12."""
    remaining = iter(items)
    while part := list(islice(remaining, size)):
        yield part


CHUNKS_WANTED = 24  # enough for smooth progress and for workers to finish together


FEWEST_SAMPLES, MOST_SAMPLES = 12, 500


def chunks(samples: Iterable[tuple[str, int]], fewest: int = FEWEST_SAMPLES) -> list[list[int]]:
    """From (language, id) pairs in language order: lists of ids, each in one language."""
    pairs = list(samples)
    size = min(max(len(pairs) // CHUNKS_WANTED + 1, fewest), MOST_SAMPLES)
    by_language = ([pk for _, pk in same] for _, same in groupby(pairs, key=lambda pair: pair[0]))
    return [ids[start : start + size] for ids in by_language for start in range(0, len(ids), size)]
