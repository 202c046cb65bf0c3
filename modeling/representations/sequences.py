"""Many samples' words in their order, at four bytes a word. Taking and joining rows copies none of them."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from features.text.sequence import BREAK

END = -1  # stands after every sentence
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Corpus:
    """The words of a whole cohort. What is derived from it sees no label, so folds may share it."""

    ids: NDArray[np.int32]  # places in `names`, or END
    offsets: NDArray[np.intp]  # where each sample starts, and the last one ends
    names: NDArray[np.object_]  # in alphabetical order
    _derived: dict[Hashable, Any] = field(default_factory=dict)

    def derived(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._derived:
            self._derived[key] = compute()
        return self._derived[key]

    def numbers(self, words: NDArray[np.object_]) -> NDArray[np.intp]:
        """END for a word that nobody here uses."""
        places = np.searchsorted(self.names, words)
        listed = places < len(self.names)
        listed[listed] = self.names[places[listed]] == words[listed]
        return np.where(listed, places, END)

    def words(self, samples: Iterable[int]) -> list[str]:
        spelled = self.derived("spelled", lambda: np.append(self.names, [BREAK]))
        return [w for n in samples for w in spelled[self.ids[self.offsets[n] : self.offsets[n + 1]]].tolist()]


@dataclass(frozen=True)
class Sequences:
    corpus: Corpus
    members: sparse.csr_array  # a row for each row, with ones for the corpus's samples that it holds

    @classmethod
    def of(cls, rows: Iterable[str | None]) -> Self:
        numbers: dict[str, int] = defaultdict(count(1).__next__, {BREAK: 0})
        numbered, offsets = array("i"), array("q", [0])
        for row in rows:
            numbered.extend(map(numbers.__getitem__, f"{row or ''} {BREAK}".split()))
            offsets.append(len(numbered))
        names = sorted(numbers.keys() - {BREAK})
        ranks = np.full(len(numbers), END, dtype=np.int32)
        ranks[[numbers[name] for name in names]] = np.arange(len(names))
        ids = np.asarray(numbered)
        for part in np.array_split(ids, len(ids) // 2**20 + 1):  # in place, to spare a copy of every word
            part[:] = ranks[part]
        corpus = Corpus(ids, np.asarray(offsets), np.fromiter(names, dtype=object))
        return cls(corpus, sparse.eye_array(len(offsets) - 1, dtype=np.float32, format="csr"))

    def take(self, rows: NDArray[np.intp]) -> Self:
        return type(self)(self.corpus, self.members[rows])

    def join(self, members: sparse.csr_array) -> Self:
        joined = members @ self.members
        joined.sort_indices()
        return type(self)(self.corpus, joined)

    def __len__(self) -> int:
        return self.members.shape[0]

    @property
    def layout(self) -> tuple[Any, Any, Any]:
        """For compiled loops, in fixed types so that each is compiled once."""
        return self.corpus.offsets, self.members.indptr.astype(np.int64), self.members.indices.astype(np.int64)

    def samples(self, row: int) -> NDArray[np.int32]:
        return self.members.indices[self.members.indptr[row] : self.members.indptr[row + 1]]

    def lengths(self) -> NDArray[np.float64]:
        """How many words each row holds."""
        corpus = self.corpus

        def of_samples() -> NDArray[np.float64]:
            ends = np.searchsorted(np.flatnonzero(corpus.ids == END), corpus.offsets)
            return np.diff(corpus.offsets - ends).astype(float)

        return self.members @ corpus.derived("lengths", of_samples)
