"""`sequence`: a text's words as they are written, in lower case and in order, with BREAK between its sentences.

"can't" and "self-harm" are one word each. An emoji is a word and punctuation is not. Mentions, links and addresses
become placeholders.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from features.extractor import Extractor, Material, Shape, Source
from features.text.words import folded
from language.annotation import Tokens

BREAK = "."
_UNSPACED = ("zh", "ja")
_PLACEHOLDERS = {
    "<link>": re.compile(r"https?://|www\."),
    "<mention>": re.compile(r"@\w"),
    "<email>": re.compile(r"[\w.+-]+@\w"),
}


class Word(NamedTuple):
    text: str
    start: int  # offsets in the text
    end: int


@lru_cache(maxsize=100_000)
def _spelling(token: str) -> str:
    """Empty for punctuation."""
    word = "".join(folded(token).split())
    for placeholder, shape in _PLACEHOLDERS.items():
        if shape.match(word):
            return placeholder
    return word if any(c.isalnum() or unicodedata.category(c) == "So" for c in word) else ""


def sentences(tokens: Tokens) -> Iterator[list[Word]]:
    """Those that hold a word."""
    for sentence in tokens.sentences():
        words: list[Word] = []
        joint, joins_at = "", -1  # where a token would carry on the last word, and what stands between them
        for place in sentence:
            token, start = tokens.words[place], tokens.starts[place]
            text, end = _spelling(token), start + len(token)
            if start == joins_at and not joint and token in ("-", "'", "’"):
                joint, joins_at = folded(token), end
            elif text:
                if start == joins_at and (text[0].isalnum() or text[0] in "'-"):
                    before = words.pop()
                    text, start = before.text + joint + text, before.start
                words.append(Word(text, start, end))
                joint, joins_at = "", end if text[-1].isalnum() and tokens.language not in _UNSPACED else -1
        if words:
            yield words


def written(sample: Material) -> str:
    return f" {BREAK} ".join(" ".join(word.text for word in words) for words in sentences(sample.tokens))


SEQUENCE = Extractor("sequence", Source.TOKENS, Shape.SEQUENCE, written)
