"""Hide small counts from aggregate views, along with the counts that would give them away."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

SMALLEST_SHOWN = 5
Cell = TypeVar("Cell", bound=Hashable)


def hidden(counts: Mapping[Cell, int], sums: Iterable[Sequence[Cell]]) -> set[Cell]:
    """The cells to mask. Each of `sums` lists cells of which any one follows from the others."""
    masked = {cell for cell, count in counts.items() if 0 < count < SMALLEST_SHOWN}
    lines = list(sums)
    while exposed := next((line for line in lines if _reveals(line, masked, counts)), None):
        masked.add(min((cell for cell in exposed if cell not in masked and counts[cell]), key=counts.__getitem__))
    return masked


def _reveals(line: Sequence[Cell], masked: set[Cell], counts: Mapping[Cell, int]) -> bool:
    """One masked cell follows from the rest. So does the sum of several, and they may be too few together."""
    filled = [cell for cell in line if counts[cell]]
    covered = [counts[cell] for cell in filled if cell in masked]
    return 0 < len(covered) < len(filled) and (len(covered) == 1 or sum(covered) < SMALLEST_SHOWN)
