"""`plain-words` and `trigrams`: what LSA and the n-gram model read.

They split words by one rule that needs no pipeline, so that a reference corpus is split as the samples are. Neither
looks at sentence boundaries.
"""

import re
from collections import Counter

from features.extractor import Extractor, Material, Shape, Source
from features.text.words import folded

START = "^"  # stands for the two words before the first
_UNSPACED = "\u3040-\u30ff\u4e00-\u9fff"  # in these scripts each character counts as a word
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+(?:'[^\W_]+)*")


def plain_words(text: str) -> list[str]:
    return _WORD.findall(folded(text))


def trigram_counts(sample: Material) -> dict[str, int]:
    """One trigram for each word: the word after the two before it."""
    words = [START, START, *plain_words(sample.text)]
    return dict(Counter(map(" ".join, zip(words, words[1:], words[2:], strict=False))))


PLAIN_WORDS = Extractor(
    "plain-words", Source.TEXT, Shape.COUNTS, lambda sample: dict(Counter(plain_words(sample.text)))
)
TRIGRAMS = Extractor("trigrams", Source.TEXT, Shape.COUNTS, trigram_counts)
