from collections import Counter

from modeling.arrays import Names
from modeling.representations.columns import Counts, once_a_cohort
from modeling.representations.counts import TfIdf, spread_over
from modeling.representations.table import Table

LENGTHS = (3, 4, 5)


class Fragments(TfIdf):
    """TF-IDF of runs of letters within words, which joins a word's inflections and misspellings."""

    def _counts(self, table: Table) -> Counts:
        words = table[self.extractor]
        return spread_over(words, _fragments_of(words.names))


@once_a_cohort
def _fragments_of(words: Names) -> Counts:
    return Counts.of(map(_fragments, words))


def _fragments(word: str) -> dict[str, int]:
    padded = f" {word[:40]} "
    return Counter(padded[start : start + n] for n in LENGTHS for start in range(len(padded) - n + 1))
