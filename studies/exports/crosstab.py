"""A table of counts with its totals, masked where the reader sees only aggregates."""

from collections import Counter
from collections.abc import Hashable, Mapping
from itertools import product

from studies.exports import masking

ALL = "\0all"
Key = tuple[Hashable, ...]


def with_totals(counts: Mapping[Key, int], *, masked: bool) -> dict[Key, int | None]:
    """Every cell and every margin (`ALL` in place of a value). None stands for a masked count."""
    if not counts:
        return {}
    totals: Counter[Key] = Counter()
    for key, count in counts.items():
        for margin in product(*((value, ALL) for value in key)):
            totals[margin] += count
    lines: dict[tuple[int, Key], list[Key]] = {}
    for key in totals:
        for axis in range(len(key)):
            lines.setdefault((axis, (*key[:axis], *key[axis + 1 :])), []).append(key)
    hidden = masking.hidden(totals, lines.values()) if masked else set()
    return {key: None if key in hidden else count for key, count in totals.items()}
