"""`words`: how often each lower-cased word occurs. `passages`: fingerprints that reveal copied text."""

from collections import Counter

from features.extractor import Extractor, Material, Shape, Source
from language.passages import fingerprints


def word_counts(sample: Material) -> dict[str, int]:
    counts = Counter(word.lower().replace("’", "'") for word in sample.tokens.words)
    return {word: count for word, count in counts.items() if any(map(str.isalnum, word))}


WORDS = Extractor("words", Source.TOKENS, Shape.COUNTS, word_counts)
PASSAGES = Extractor("passages", Source.TEXT, Shape.ITEMS, lambda sample: fingerprints(sample.text))
