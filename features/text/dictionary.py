"""Dictionaries of word categories in the LIWC format: category numbers between two lines of %, then the entries."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from features.text.sequence import BREAK
from features.text.words import folded
from loquela.errors import UserError

WORDS = "words"  # the count that the categories are shares of
MOST_CATEGORIES = 1000
_CATEGORY = re.compile(r"(\d+)\s+(\S.*)")
_CONDITION = re.compile(r"(?<=\s)[(<][^()<>]*[)>]\s*\d+\s*/")  # "(02 134)125/464" means 464, unless a context holds
_ENTRY = re.compile(r"(\S.*?)\s*\t\s*(\d+(?:\s+\d+)*)|(\S.*?)\s+(\d+(?:\s+\d+)*)")


class Dictionary:
    """An entry is a word, a stem that ends in *, or several of these. Only the closest entry counts: a phrase before
    its words, a whole word before a stem, and a longer stem before a shorter one."""

    def __init__(self, categories: Sequence[str], entries: Iterable[tuple[str, Iterable[str]]]) -> None:
        self.categories = list(categories)
        self._words: dict[str, set[str]] = {}
        self._phrases: dict[str, dict[tuple[str, ...], set[str]]] = {}  # by their first word
        for entry, names in entries:
            first, *rest = folded(entry).split()
            if rest:
                self._phrases.setdefault(first, {}).setdefault(tuple(rest), set()).update(names)
            else:
                self._words.setdefault(first, set()).update(names)
        known = self._words.keys() | self._phrases.keys()
        self._only = None if any(word.endswith("*") for word in known) else known  # without stems, nothing else fits
        self._entries = lru_cache(maxsize=500_000)(self._closest_first)

    def count(self, words: Sequence[str]) -> dict[str, int]:
        """Of the words of a `sequence`: how many there are, and how often each category occurs."""
        left = Counter(words)
        counts = Counter({WORDS: len(words) - left.pop(BREAK, 0)})
        listed = list(left) if self._only is None else sorted(self._only.intersection(left))
        openers = {word for word in listed if self._entries(word)[1]}
        free = 0
        for place in [place for place, word in enumerate(words) if word in openers]:
            if place < free:
                continue
            for rest, names in self._entries(words[place])[1]:
                following = words[place + 1 : place + 1 + len(rest)]
                if len(following) == len(rest) and all(map(_fits, rest, following)):
                    free = place + 1 + len(rest)
                    left.subtract(words[place:free])
                    counts.update(names)
                    break
        for word in listed:
            if left[word] > 0:
                for name in self._entries(word)[0]:
                    counts[name] += left[word]
        return dict(counts)

    def _closest_first(self, word: str) -> tuple[Iterable[str], list[tuple[tuple[str, ...], set[str]]]]:
        """The word's own categories, and the phrases that it may open."""
        spellings = [word, *(word[:length] + "*" for length in range(min(len(word), 60), 0, -1))]
        phrases = [phrase for spelling in spellings for phrase in self._phrases.get(spelling, {}).items()]
        own = next((self._words[spelling] for spelling in spellings if spelling in self._words), ())
        return own, sorted(phrases, key=lambda phrase: -len(phrase[0]))


def _fits(entry: str, word: str) -> bool:
    return word != BREAK and (word.startswith(entry[:-1]) if entry.endswith("*") else word == entry)


def read(content: bytes) -> Dictionary:
    try:
        lines = [(n, line.strip()) for n, line in enumerate(content.decode("utf-8-sig").splitlines(), 1)]
    except UnicodeDecodeError:
        raise UserError("The dictionary is not UTF-8 text. Save it as UTF-8.") from None
    lines = [(number, line) for number, line in lines if line]
    marks = [place for place, (_, line) in enumerate(lines) if line == "%"]
    if len(marks) < 2 or marks[0]:
        raise UserError("A dictionary opens with a line of %, its numbered categories and another line of %.")
    categories = _categories(lines[1 : marks[1]])
    entries = [_entry(number, line, categories) for number, line in lines[marks[1] + 1 :]]
    if not entries:
        raise UserError("The dictionary has no words after its second line of %.")
    return Dictionary(list(categories.values()), entries)


def _categories(lines: list[tuple[int, str]]) -> dict[int, str]:
    if len(lines) > MOST_CATEGORIES:
        raise UserError(f"The dictionary has more than {MOST_CATEGORIES:,} categories.")
    categories: dict[int, str] = {}
    for number, line in lines:
        if not (match := _CATEGORY.fullmatch(line)) or len(match[1]) > 9:
            raise UserError(f"Dictionary, line {number}: a category is a number and a name, such as 12 sadness.")
        if int(match[1]) in categories:
            raise UserError(f"Dictionary, line {number}: the number {int(match[1])} already names a category.")
        name = " ".join(match[2].split())
        categories[int(match[1])] = f"{name} ({match[1]})" if name in (WORDS, *categories.values()) else name
    return categories


def _entry(number: int, line: str, categories: dict[int, str]) -> tuple[str, list[str]]:
    match = len(line) <= 5000 and _ENTRY.fullmatch(_CONDITION.sub("", line))
    if not match:
        raise UserError(f"Dictionary, line {number}: an entry is a word followed by the numbers of its categories.")
    listed = [int(each) for each in (match[2] or match[4]).split()]
    if unknown := [each for each in listed if each not in categories]:
        raise UserError(
            f"Dictionary, line {number}: no category has the number {unknown[0]}. Add it between the % lines."
        )
    return match[1] or match[3], [categories[each] for each in listed]
