from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")
BATCH = 500


def batched(items: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    """Python has this from 3.12."""
    remaining = iter(items)
    while part := list(islice(remaining, size)):
        yield part
