"""One text cut into words, with what the lexicon knows of each."""

import re
import unicodedata

from studies.redaction import vocabulary
from studies.redaction.lexicon import Lexicon, Standing, Word
from studies.redaction.spans import WORD

_SENTENCE_BREAK = re.compile(r"[.!?¿¡\n:;\"“«…#*•]|\s[-–—'‘(]|\(")
_LONGEST_CUE = 4
_PHRASES = {"unnamed": Word(Standing.UNNAMED), "compound_places": Word(Standing.NAME, "place", 4.0)}


class Reading:
    def __init__(self, text: str, lexicon: Lexicon) -> None:
        self.text, self.language = text, lexicon.language
        matches = list(WORD.finditer(text))
        self.spellings: list[str] = list(map(re.Match.group, matches))
        self.starts = list(map(re.Match.start, matches))
        self.lower = list(map(str.lower, self.spellings))
        if not unicodedata.is_normalized("NFC", text):
            self.lower = [unicodedata.normalize("NFC", word) for word in self.lower]
        self.caseless = self.spellings == self.lower
        self.words = [lexicon[word] for word in self.lower]
        self.distinct = set(self.lower)
        for name, meaning in _PHRASES.items():
            for phrase in vocabulary.phrases(self.language, name):
                if phrase[-1] in self.distinct:
                    self._read_as(phrase, meaning)

    def __len__(self) -> int:
        return len(self.words)

    def _read_as(self, phrase: list[str], meaning: Word) -> None:
        for at, word in enumerate(self.lower):
            if word == phrase[0] and self.lower[at : at + len(phrase)] == phrase:
                self.words[at : at + len(phrase)] = [meaning] * len(phrase)

    def end(self, at: int) -> int:
        return self.starts[at] + len(self.spellings[at])

    def gap(self, at: int) -> str:
        """What stands between this word and the one before it. The text's ends count as line breaks."""
        return self.text[self.end(at - 1) : self.starts[at]] if 0 < at < len(self.words) else "\n"

    def standing(self, at: int) -> Standing:
        return self.words[at].standing if 0 <= at < len(self.words) else Standing.GRAMMAR

    def among(self, at: int, *lists: str) -> bool:
        return 0 <= at < len(self.words) and self.lower[at] in vocabulary.words(self.language, *lists)

    def follows(self, at: int, *lists: str) -> bool:
        """Whether the words before this one end with an entry of these lists."""
        entries = vocabulary.words(self.language, *lists)
        return any(" ".join(self.lower[first:at]) in entries for first in range(max(at - _LONGEST_CUE, 0), at))

    def opens_sentence(self, at: int) -> bool:
        gap = self.gap(at)
        return gap != " " and bool(_SENTENCE_BREAK.search(gap)) and not self.follows_abbreviation(at)

    def follows_abbreviation(self, at: int) -> bool:
        if self.gap(at).rstrip(" ") != ".":
            return False
        before = self.lower[at - 1]
        short = len(before) <= 4 and self.among(at - 1, "abbreviated_titles", "streets_before")
        return short or (len(before) == 1 and before != "i" and before.isalpha())

    def capitalised(self, at: int) -> bool:
        """Where no rule of spelling asks for it."""
        return self.spellings[at].istitle() and len(self.lower[at]) > 1 and not self.opens_sentence(at)

    def is_label(self, at: int) -> bool:
        return self.text.startswith(":", self.end(at))
