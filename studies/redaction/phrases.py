"""Look for listed words and phrases in a text, whatever their case and accents."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Generic, TypeVar

from studies.redaction.spans import WORD, fold

T = TypeVar("T")


def key(phrase: str) -> tuple[str, ...]:
    return tuple(map(fold, WORD.findall(phrase)))


class Words:
    """A text's words, cut only when they are first needed."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def folded(self) -> tuple[str, ...]:
        return key(self.text)

    @cached_property
    def places(self) -> list[tuple[int, int]]:
        return [match.span() for match in WORD.finditer(self.text)]


class Phrases(Generic[T]):
    """Each phrase with a value. Of two that are the same, the first counts."""

    def __init__(self, entries: Iterable[tuple[str, T]] = ()) -> None:
        self._by_first: dict[str, dict[tuple[str, ...], T]] = defaultdict(dict)
        for phrase, value in entries:
            if words := key(phrase):
                self._by_first[words[0]].setdefault(words, value)

    def find(self, words: Words) -> Iterator[tuple[int, int, T]]:
        if not self._by_first or self._by_first.keys().isdisjoint(words.folded):
            return
        for at, word in enumerate(words.folded):
            for phrase, value in self._by_first.get(word, {}).items():
                if words.folded[at : at + len(phrase)] == phrase:
                    yield words.places[at][0], words.places[at + len(phrase) - 1][1], value


def occurrences(phrase: str, text: str) -> list[tuple[int, int]]:
    return [(start, end) for start, end, _ in Phrases([(phrase, None)]).find(Words(text))]
