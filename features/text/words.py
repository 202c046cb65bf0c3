"""`words`: how often each lower-cased word occurs. `ngrams`: those, and each pair of neighbours in a sentence.
`passages`: fingerprints that reveal copied text.
"""

import re
from collections import Counter
from functools import lru_cache
from itertools import pairwise

from features.extractor import Extractor, Material, Shape, Source
from language.passages import fingerprints

WORD = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*")  # a contraction or a hyphenated compound is one


def folded(text: str) -> str:
    """In lower case, and with one kind of apostrophe."""
    return text.lower().replace("’", "'")


@lru_cache(maxsize=100_000)
def _word(token: str) -> str:
    """Empty for punctuation."""
    return folded(token) if any(map(str.isalnum, token)) else ""


def word_counts(sample: Material) -> dict[str, int]:
    return dict(Counter(filter(None, map(_word, sample.tokens.words))))


def ngram_counts(sample: Material) -> dict[str, int]:
    sentences = (filter(None, map(_word, sample.tokens.words[s.start : s.stop])) for s in sample.tokens.sentences())
    return word_counts(sample) | Counter(" ".join(pair) for words in sentences for pair in pairwise(words))


WORDS = Extractor("words", Source.TOKENS, Shape.COUNTS, word_counts)
NGRAMS = Extractor("ngrams", Source.TOKENS, Shape.COUNTS, ngram_counts)
PASSAGES = Extractor("passages", Source.TEXT, Shape.ITEMS, lambda sample: fingerprints(sample.text))
