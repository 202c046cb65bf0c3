"""A study's own large corpus, from which the LSA space and the n-gram model are learned."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress
from typing import Any

from features.text.word_sequences import plain_words
from language.passages import repeating
from loquela.errors import UserError
from modeling.representations.columns import Counts
from modeling.representations.discourse.lsa import Space
from modeling.representations.discourse.ngrams import NgramModel

FEWEST_PASSAGES = 20
LARGEST = 80_000_000  # bytes


class ReferenceCorpus:
    """UTF-8 text, one passage a line. What is learned from it is kept, since every fold would learn the same."""

    def __init__(self, content: bytes) -> None:
        if len(content) > LARGEST:
            raise UserError(f"A reference corpus may be {LARGEST // 10**6} MB at most. Upload a part of it.")
        try:
            text = content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise UserError("The reference corpus is not UTF-8 text. Save it as plain text in UTF-8.") from error
        self._lines = [line for line in text.splitlines() if any(map(str.isalnum, line))]
        if "\0" in text or len(self._lines) < FEWEST_PASSAGES:
            raise UserError(f"A reference corpus is plain text with {FEWEST_PASSAGES} or more passages, one a line.")
        self._spaces: dict[int, Space] = {}
        self.dropped = 0

    def without(self, prints: Sequence[Any]) -> "ReferenceCorpus":
        """Less the passages that repeat a text with these fingerprints, which would then seem unusually predictable."""
        repeats = repeating(self._lines, prints)
        if not repeats.any():
            return self
        kept = list(compress(self._lines, ~repeats))
        if len(kept) < FEWEST_PASSAGES:
            raise UserError("The reference corpus holds little but this study's own texts. Choose another, or none.")
        rest = ReferenceCorpus("\n".join(kept).encode())
        rest.dropped = int(repeats.sum())
        return rest

    def passages(self) -> Iterator[list[str]]:
        return map(plain_words, self._lines)

    @cached_property
    def ngrams(self) -> NgramModel:
        return NgramModel.of_passages(self.passages())

    def space(self, dimensions: int) -> Space:
        if dimensions not in self._spaces:
            self._spaces[dimensions] = Space(Counts.of(map(Counter, self.passages())), dimensions)
        return self._spaces[dimensions]
