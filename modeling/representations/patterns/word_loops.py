"""Compiled loops over a corpus's words. Importing this loads numba, so it is imported where it is used.

`rows` is (offsets, pointers, samples): row r holds `samples[pointers[r]:pointers[r + 1]]`, and sample s the words from
`offsets[s]` to `offsets[s + 1]`. A negative id ends a sentence, and every sample ends with one.
"""

from typing import Any

import numpy as np
from numba import njit

compiled = njit(cache=True, nogil=True)


@compiled
def number_pairs(ids: Any, words: int, pair_at: Any, first: Any, second: Any) -> int:
    """Numbers the distinct pairs of neighbours, and returns how many there are. A counting sort replaces hashing."""
    ends = np.zeros(words + 1, np.int64)
    for place in range(len(ids) - 1):
        if ids[place] >= 0 and ids[place + 1] >= 0:
            ends[ids[place] + 1] += 1
    for word in range(words):
        ends[word + 1] += ends[word]
    places = np.zeros(ends[words], np.uint32)
    for place in range(len(ids) - 1):
        if ids[place] >= 0 and ids[place + 1] >= 0:
            places[ends[ids[place]]] = place
            ends[ids[place]] += 1
    latest, pairs, start = np.zeros(words, np.int64), 0, 0  # for each second word: its last pair's number, plus one
    for word in range(words):
        earlier = pairs
        for entry in range(start, ends[word]):
            follower = ids[places[entry] + 1]
            if latest[follower] <= earlier:
                first[pairs], second[pairs] = word, follower
                pairs += 1
                latest[follower] = pairs
            pair_at[places[entry]] = latest[follower] - 1
        start = ends[word]
    return pairs


@compiled
def count_pairs(pair_at: Any, rows: Any, found: Any) -> None:
    """Adds to each pair's row of `found`: its frequency, its rows, and the last of them plus one."""
    offsets, pointers, samples = rows
    for row in range(len(pointers) - 1):
        for entry in range(pointers[row], pointers[row + 1]):
            for place in range(offsets[samples[entry]], offsets[samples[entry] + 1]):
                pair = pair_at[place]
                if pair >= 0:
                    found[pair, 0] += 1
                    found[pair, 1] += found[pair, 2] <= row
                    found[pair, 2] = row + 1


@compiled
def count_triangles(pointers: Any, higher: Any, triangles: Any) -> None:
    """Each edge is given once, from its end of lower degree, which keeps every list of neighbours short."""
    beside = np.zeros(len(triangles), np.int64)  # 0 for other nodes; else 1, plus the triangles found through it
    for node in range(len(triangles)):
        for entry in range(pointers[node], pointers[node + 1]):
            beside[higher[entry]] = 1
        for entry in range(pointers[node], pointers[node + 1]):
            middle, closed = higher[entry], 0
            for further in range(pointers[middle], pointers[middle + 1]):
                closes = beside[higher[further]] > 0
                beside[higher[further]] += closes
                closed += closes
            triangles[node] += closed
            triangles[middle] += closed
        for entry in range(pointers[node], pointers[node + 1]):
            triangles[higher[entry]] += beside[higher[entry]] - 1
            beside[higher[entry]] = 0


@compiled
def find_matches(ids: Any, rows: Any, start: int, fixed: Any, patterns: Any, fills: Any, found: Any) -> tuple[int, int]:
    """Lists (row, pattern, word in the slot) in `found`, for whole rows from `start` while there is room.

    `fixed` numbers the patterns' own words, `patterns[slot, one, other]` is a pattern's number or negative, and `fills`
    says which words may stand in the slot. Returns the next row and the number of matches.
    """
    offsets, pointers, samples = rows
    count = 0
    for row in range(start, len(pointers) - 1):
        before = count
        for entry in range(pointers[row], pointers[row + 1]):
            for place in range(offsets[samples[entry]], offsets[samples[entry] + 1] - 3):
                if ids[place] < 0 or ids[place + 1] < 0 or ids[place + 2] < 0:
                    continue
                if count + 3 > found.shape[1]:
                    return row, before
                a, b, c = fixed[ids[place]], fixed[ids[place + 1]], fixed[ids[place + 2]]
                for slot in range(3):
                    one, other = b if slot == 0 else a, b if slot == 2 else c
                    if one >= 0 and other >= 0 and patterns[slot, one, other] >= 0 and fills[ids[place + slot]]:
                        found[0, count], found[1, count] = row, patterns[slot, one, other]
                        found[2, count] = ids[place + slot]
                        count += 1
    return len(pointers) - 1, count
