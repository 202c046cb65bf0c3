"""Find patterns in rows of words. A pattern is two words and a slot, written `i am *`, `i * to` or `* of my`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modeling.arrays import Integers, objects
from modeling.representations.sequences import END, Corpus, Sequences

SLOT = "*"
MATCHES_AT_ONCE = 2**18


@dataclass(frozen=True)
class Matcher:
    words: Integers  # the corpus's ids of the patterns' own words
    patterns: NDArray[np.int32]  # [slot, one word, the other]: the pattern's number, or -1
    size: int

    @classmethod
    def of(cls, names: Sequence[str] | NDArray[np.object_], corpus: Corpus) -> "Matcher":
        """Words are found by name, so patterns from one cohort can be matched in another."""
        parts = [name.split() for name in names]
        words = sorted({word for part in parts for word in part} - {SLOT})
        place = {word: number for number, word in enumerate(words)}
        patterns = np.full((3, len(words), len(words)), -1, dtype=np.int32)
        for number, part in enumerate(parts):
            patterns[part.index(SLOT), *(place[word] for word in part if word != SLOT)] = number
        return cls(corpus.numbers(objects(words)), patterns, len(parts))

    @classmethod
    def every(cls, words: Integers) -> "Matcher":
        """All the patterns that these words can form."""
        size = 3 * len(words) ** 2
        return cls(words, np.arange(size, dtype=np.int32).reshape(3, len(words), len(words)), size)

    def narrowed(self, kept: Integers) -> "Matcher":
        """These of its patterns, numbered anew."""
        numbers = np.full(self.size + 1, -1, dtype=np.int32)
        numbers[kept] = np.arange(len(kept))
        return Matcher(self.words, numbers[self.patterns], len(kept))

    def names(self, numbers: Integers, corpus: Corpus) -> list[str]:
        places, words = np.argwhere(self.patterns >= 0), corpus.names[self.words]
        in_order = places[np.argsort(self.patterns[self.patterns >= 0])]
        pairs = ((slot, [words[one], words[other]]) for slot, one, other in in_order[numbers].tolist())
        return [" ".join([*pair[:slot], SLOT, *pair[slot:]]) for slot, pair in pairs]

    def matches(self, rows: Sequences, fills: NDArray[np.bool_] | None = None) -> Iterator[Any]:
        """Arrays of row, pattern and the word in the slot, for some whole rows at a time, in order."""
        from modeling.representations.patterns import word_loops

        corpus, layout = rows.corpus, rows.layout
        fixed = np.full(len(corpus.names), -1, dtype=np.int32)
        fixed[self.words[self.words != END]] = np.flatnonzero(self.words != END)
        fills = np.ones(len(fixed), dtype=bool) if fills is None else fills
        start, room = 0, MATCHES_AT_ONCE
        while start < len(rows):
            hits = np.empty((3, room), dtype=np.int64)
            stop, count = word_loops.find_matches(corpus.ids, layout, start, fixed, self.patterns, fills, hits)
            if count:
                yield hits[:, :count]
            start, room = stop, room if stop > start else 4 * room

    def counts(self, rows: Sequences) -> NDArray[np.float32]:
        """Rows × patterns."""
        counts = np.zeros((len(rows), self.size), dtype=np.float32)
        for row, pattern, _ in self.matches(rows):
            block = counts[row[0] : row[-1] + 1]
            block.ravel()[:] = np.bincount((row - row[0]) * self.size + pattern, minlength=block.size)
        return counts

    def totals(self, rows: Sequences) -> Integers:
        totals_by_block = (np.bincount(pattern, minlength=self.size) for _, pattern, _ in self.matches(rows))
        return sum(totals_by_block, np.zeros(self.size, dtype=np.intp))

    def users(self, rows: Sequences) -> Integers:
        """How many rows hold each pattern."""
        pairs = (distinct(row * self.size + pattern) for row, pattern, _ in self.matches(rows))
        users_by_block = (np.bincount(each % self.size, minlength=self.size) for each in pairs)
        return sum(users_by_block, np.zeros(self.size, dtype=np.intp))

    def fillers(self, rows: Sequences, fills: NDArray[np.bool_] | None = None) -> tuple[Integers, Integers, Integers]:
        """Each pattern with each word that stands in its slot, and how many rows hold the two together."""
        words = len(rows.corpus.names)
        filled = self.size * words
        held = [
            distinct((row - row[0]) * filled + pattern * words + word) % filled
            for row, pattern, word in self.matches(rows, fills)
        ]
        codes, users = np.unique(np.concatenate([np.empty(0, dtype=np.int64), *held]), return_counts=True)
        return codes // max(words, 1), codes % max(words, 1), users


def distinct(codes: Integers) -> Integers:
    """As `np.unique`, which hashes, and so takes several times as long as this sort."""
    ordered = np.sort(codes)
    return ordered[np.diff(ordered, prepend=-1) > 0]
