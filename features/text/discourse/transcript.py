"""A parsed text as words in sentences, which is what every discourse measure reads."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from features.extractor import Material
from features.text.words import WORD, folded
from language.annotation import Parse

CONTENT_CLASSES = frozenset({"NOUN", "PROPN", "VERB", "ADJ", "ADV"})
LONGEST_MEAN_SENTENCE = 100  # words; beyond it, the few marks that there are do not stand for sentences
LONGEST_UNIFORM_SENTENCE = 40
_FULL_STOP = re.compile(r"[.!?…。！？]+")
_JOINS_MAIN_CLAUSES = frozenset({"conj", "parataxis", "cj", "cd"})  # the last two are the German pipeline's


@dataclass(frozen=True)
class Transcript:
    """A word is a token with a letter or a digit. Sentences are ranges of word numbers."""

    sample: Material
    parse: Parse
    tokens: list[int]  # each word's token
    sentences: list[range]  # none, if the text marks no boundaries
    uniform: bool = False

    @classmethod
    def as_transcribed(cls, sample: Material) -> Self:
        """A sentence ends at a full stop, a question or exclamation mark, or the end of a line."""
        parse, tokens = sample.parse, word_tokens(sample.parse)

        def ends(token: int, following: int) -> bool:
            return any(map(_FULL_STOP.fullmatch, parse.words[token + 1 : following]))

        starts = [
            number
            for number, (token, following) in enumerate(pairwise(tokens), 1)
            if ends(token, following) or "\n" in sample.text[parse.starts[token] : parse.starts[following]]
        ]
        marked = bool(tokens) and (bool(starts) or ends(tokens[-1], len(parse.words)))
        marked = marked and len(tokens) <= LONGEST_MEAN_SENTENCE * (len(starts) + 1)
        return cls(sample, parse, tokens, _ranges([0, *starts], len(tokens)) if marked else [])

    @classmethod
    def resegmented(cls, sample: Material) -> Self:
        """Parsed anew without punctuation, capitals or line breaks. A sentence is a main clause with its dependants."""
        from language import pipeline

        bare = " ".join(WORD.findall(folded(sample.text)))
        (parse,) = pipeline.parse([bare], sample.language)
        tokens, clause = word_tokens(parse), _main_clauses(parse)
        starts: dict[int, int] = {}
        for number, token in enumerate(tokens):
            starts.setdefault(clause[token], number)
        sentences = [piece for whole in _ranges(sorted(starts.values()), len(tokens)) for piece in _cut(whole)]
        return cls(replace(sample, text=bare), parse, tokens, sentences, uniform=True)

    @cached_property
    def words(self) -> list[str]:
        return [folded(self.parse.words[token]) for token in self.tokens]

    @cached_property
    def classes(self) -> list[str]:
        return [self.parse.classes[token] for token in self.tokens]

    @cached_property
    def is_content(self) -> NDArray[np.bool_]:
        return np.array([word_class in CONTENT_CLASSES for word_class in self.classes], dtype=bool)

    @cached_property
    def types(self) -> NDArray[np.intp]:
        """A number for each word, shared by those spelled alike."""
        numbers: dict[str, int] = {}
        return np.array([numbers.setdefault(word, len(numbers)) for word in self.words], dtype=np.intp)

    def by_sentence(self, values: NDArray[np.generic]) -> NDArray[np.float64]:
        """Sums a value, or a row, for each word."""
        starts = np.array([sentence.start for sentence in self.sentences], dtype=np.intp)
        return np.add.reduceat(values, starts, dtype=float)


def word_tokens(parse: Parse) -> list[int]:
    return [number for number, token in enumerate(parse.words) if any(map(str.isalnum, token))]


def heads_first(parse: Parse) -> list[int]:
    """The tokens in an order in which each comes after its head."""
    dependants: list[list[int]] = [[] for _ in parse.heads]
    order: list[int] = []
    for token, head in enumerate(parse.heads):
        (order if head == token else dependants[head]).append(token)
    for token in order:
        order.extend(dependants[token])
    return order


def _main_clauses(parse: Parse) -> list[int]:
    """For each token, the head of its main clause: a root, or a finite verb that is coordinated with one."""
    clause, top_level = list(range(len(parse.heads))), set()
    for token in heads_first(parse):
        head = parse.heads[token]
        if head == token:
            top_level.add(token)
            continue
        if head in top_level and parse.relations[token] in _JOINS_MAIN_CLAUSES:
            top_level.add(token)
        if token not in top_level or "VerbForm=Fin" not in parse.morphology[token]:
            clause[token] = clause[head]
    return clause


def _ranges(starts: list[int], end: int) -> list[range]:
    return [range(start, stop) for start, stop in pairwise([*starts, end])]


def _cut(sentence: range) -> list[range]:
    """Into equal parts, where the parser found no boundary for too long."""
    parts = -(-len(sentence) // LONGEST_UNIFORM_SENTENCE)
    return _ranges([sentence.start + len(sentence) * part // parts for part in range(parts)], sentence.stop)
