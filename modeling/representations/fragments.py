from collections import Counter

from scipy import sparse

from modeling.representations.columns import Counts
from modeling.representations.counts import TfIdf
from modeling.representations.table import Names, Table

LENGTHS = (3, 4, 5)
_last: list[tuple[Names, Counts]] = []  # every fold of a run has the same words


class Fragments(TfIdf):
    """TF-IDF of runs of letters within words, which joins a word's inflections and misspellings."""

    def _counts(self, table: Table) -> Counts:
        words = table[self.extractor]
        if not _last or _last[0][0] is not words.names:
            _last[:] = [(words.names, Counts.of(map(_fragments, words.names)))]
        within = _last[0][1]
        return Counts(sparse.csr_array(words.matrix @ within.matrix), within.names)


def _fragments(word: str) -> dict[str, int]:
    padded = f" {word[:40]} "
    return Counter(padded[start : start + n] for n in LENGTHS for start in range(len(padded) - n + 1))
