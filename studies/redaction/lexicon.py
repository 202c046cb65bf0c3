"""What a word is likely to be, out of context: from its frequency, its usual case and its vector."""

import re
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cache
from itertools import islice
from typing import Any

import numpy as np

from language import pipeline
from studies.redaction import vocabulary
from studies.redaction.vocabulary import DESCRIBED, frequency


class Standing(IntEnum):
    NUMBER = auto()
    GRAMMAR = auto()  # a function word or a filler
    UNNAMED = auto()  # may be capitalised, but names nobody: a month, a country, Cinderella
    ORDINARY = auto()
    AMBIGUOUS = auto()  # an ordinary word that is also a name
    ODD = auto()  # neither ordinary nor like a name: a brand, slang, a slip
    UNKNOWN = auto()
    FOREIGN = auto()  # unknown, and unlikely to be a slip or a made-up word of this language
    NAME = auto()


@dataclass(frozen=True)
class Word:
    standing: Standing
    role: str = ""  # female, male, surname or place
    frequency: float = 0.0


ROLES = ("female", "male", "surname", "place")
ALIKE, VERY_ALIKE = 0.42, 0.58  # cosines with the mean of a role's examples
_GRAMMAR_FREQUENCY, _FREQUENT = 5.9, 3.3
_MURMUR = re.compile(r"[aeou]*[hm]+[aeu]*[hm]*|(?:h[aeiu][nm]?){2,}h?|(?:[jk][aei]){2,}|\w*(\w)\1\1\w*")
_FREQUENT_WORDS, _MOST_REMEMBERED = 20_000, 300_000
_CONTRACTION = re.compile(
    r"(?:i|you|s?he|it|we|they|that|who|there)(?:ll|d|ve|re|s)|(?:is|are|was|were|has|have|had|[csw]h?ould)nt"
)
_DERIVED = re.compile(
    r"(?:un|non|dis|mis|over|under|hyper|hypo|neuro|anti|step)(\w{3,16})|(\w{3,16})(?:able|less|ish|er)"
)
_DIMINUTIVE = re.compile(r"(\w{3,}?(\w))\2?(?:ie|y)")
_WORDLIKE = re.compile(r"\w{4}(?:ed|ing|ly|ful|ous|ive|ion|ity|ary|tic|ist|ate|ment|i[sz]er?)s?$")
_ENDINGS = [("s", ""), ("es", ""), ("ies", "y"), ("ied", "y"), ("ier", "y"), ("ily", "y"), ("ly", ""), ("ness", "")]
_ENDINGS += [(ending, stem) for ending in ("ed", "ing", "est") for stem in ("", "e")]


class Lexicon(dict[str, Word]):
    """Maps a lower-case word to what is known of it. This one knows only frequencies."""

    def __init__(self, language: str) -> None:
        self.language = language
        self._fillers = vocabulary.words(
            language, "fillers", "spoken_words", "determiners", "digits", "numbers", "days"
        )
        self._unnamed = vocabulary.words(language, "unnamed", "months")
        self._loanwords = vocabulary.words(language, "loanwords")
        self._also_names = {word: role for role in ROLES for word in vocabulary.words(language, f"{role}_words")}
        self._names = {name.lower(): role for role in ROLES for name in vocabulary.words(language, f"{role}_examples")}
        self._stop_words = pipeline.load(language).Defaults.stop_words

    def __missing__(self, word: str) -> Word:
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        self[word] = entry = self._look_up(word)
        return entry

    def _look_up(self, word: str) -> Word:
        if any(map(str.isdigit, word)):
            return Word(Standing.NUMBER)
        used = frequency(word, self.language)
        if word in self._also_names:
            return Word(Standing.AMBIGUOUS, self._also_names[word], used)
        if word in self._names:
            return Word(Standing.NAME, self._names[word], used)
        if word in self._loanwords:
            return Word(Standing.ORDINARY, "", used)
        if word in self._unnamed:
            return Word(Standing.UNNAMED, "", used)
        stop_word = word in self._stop_words and used > 4.5
        if stop_word or word in self._fillers or used >= _GRAMMAR_FREQUENCY or word.endswith(("'t", "’t")):
            return Word(Standing.GRAMMAR, "", used)
        standing, role = self._judge(word, used)
        murmur = standing is not Standing.NAME and len(word) < 20 and _MURMUR.fullmatch(word)
        return Word(Standing.GRAMMAR if murmur else standing, role, used)

    def _judge(self, word: str, used: float) -> tuple[Standing, str]:
        return Standing.ORDINARY if used >= _FREQUENT else Standing.UNKNOWN, ""


class _VectorLexicon(Lexicon):
    def __init__(self, language: str) -> None:
        super().__init__(language)
        self._vocab: Any = pipeline.load(language).vocab
        self._frequencies = vocabulary.shares(language)
        frequent = [word for word in islice(self._frequencies, _FREQUENT_WORDS) if word.isalpha()]
        self._letters = set("".join(frequent[:5000]))
        joined = f" {' '.join(frequent)} "
        self._triples = set(zip(joined, joined[1:], joined[2:], strict=False))
        self._frequent = set(frequent)
        table = np.asarray(self._vocab.vectors.data)
        table = table - table.mean(axis=0)
        table /= np.linalg.norm(table, axis=1, keepdims=True)
        # A language's own examples, and English ones, since each language keeps foreign names apart.
        examples = [
            [row for row in map(self._row, vocabulary.ordered(source, f"{role}_examples")) if row is not None]
            for source in (language, "en")
            for role in ROLES
        ]
        medical = map(self._row, vocabulary.ordered(language, "medical_examples"))
        examples.append([row for row in medical if row is not None])
        means = np.array([table[rows].mean(axis=0) for rows in examples])
        cosines = table @ (means / np.linalg.norm(means, axis=1, keepdims=True)).T
        cosines = cosines.round(3)  # so that no processor's last digit decides a word
        cosines, remedies = cosines[:, :-1], cosines[:, -1]
        self._roles, self._likenesses = (cosines.argmax(axis=1) % len(ROLES)).tolist(), cosines.max(axis=1).tolist()
        self._medical = set(np.flatnonzero((remedies >= ALIKE) & (remedies > cosines.max(axis=1) + 0.15)).tolist())

    def _row(self, spelling: str) -> int | None:
        row: int | None = self._vocab.vectors.key2row.get(self._vocab.strings[spelling])
        return row

    def _likeness(self, word: str) -> tuple[float, str]:
        """The cosine with the nearest role's examples, and that role; no role if the word has no vector."""
        row = self._row(word.title())
        return (0, "") if row is None else (self._likenesses[row], ROLES[self._roles[row]])

    def _unseen(self, word: str, used: float) -> Standing:
        """Of a word without a vector. A name in frequent use would have one, so a frequent word is a new coinage."""
        if used >= _FREQUENT:
            return Standing.UNNAMED
        if not self._letters.issuperset(word):
            return Standing.FOREIGN
        halves = ((word[:at], word[at:]) for at in range(4, min(len(word) - 3, 20)))
        if any(self._frequent.issuperset(pair) for pair in halves) or self._is_slip(word):
            return Standing.ODD
        padded = f" {word} "
        native = self._triples.issuperset(zip(padded, padded[1:], padded[2:], strict=False))
        return Standing.UNKNOWN if native else Standing.FOREIGN

    def _is_slip(self, word: str) -> bool:
        """One letter away from a frequent word, as most typing errors and many paraphasias are."""
        if len(word) > 24:
            return False
        cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
        near = [head + tail[1:] for head, tail in cuts] + [head + tail[1::-1] + tail[2:] for head, tail in cuts]
        near += [head + letter + tail[skip:] for head, tail in cuts for letter in self._letters for skip in (0, 1)]
        return any(self._likeness(other)[0] < ALIKE for other in self._frequent.intersection(near))


class _RankedLexicon(_VectorLexicon):
    """The Spanish and Portuguese vectors list their words by frequency, each case apart."""

    def __init__(self, language: str) -> None:
        super().__init__(language)
        keys = np.fromiter(self._vocab.vectors.key2row, dtype=np.uint64)
        self._order = keys.argsort()
        self._keys = keys[self._order]

    def _rank(self, spelling: str) -> int:
        if self._row(spelling) is None:
            return 2 * len(self._keys)
        return int(self._order[self._keys.searchsorted(np.uint64(self._vocab.strings[spelling]))]) + 1

    def _judge(self, word: str, used: float) -> tuple[Standing, str]:
        likeness, role = self._likeness(word)
        if not role:
            return Standing.ORDINARY if self._row(word) is not None else self._unseen(word, used), ""
        capitalised = self._rank(word) / self._rank(word.title())  # about how many times more often it is
        if capitalised > 2.5 and likeness >= ALIKE:  # but "alegre" has a sense of its own beside "Porto Alegre"
            own_sense = self._rank(word) < 20_000 and self._likenesses[self._row(word) or 0] < ALIKE - 0.1
            return Standing.AMBIGUOUS if own_sense else Standing.NAME, role
        if (capitalised > 1 and likeness >= ALIKE) or (capitalised > 0.2 and likeness >= VERY_ALIKE):
            return Standing.AMBIGUOUS, role
        if capitalised > 2 and self._row(word.title()) not in self._medical:
            return Standing.ODD if used >= _FREQUENT or self._is_slip(word) else Standing.UNKNOWN, ""
        return Standing.ORDINARY, ""


class _EnglishLexicon(_VectorLexicon):
    """The English vectors ignore case, and so does the lemmatiser's dictionary, which holds "John" and "London".

    A name is told from an ordinary word in two ways: it is seldom inflected, and other languages use it as much.
    """

    def __init__(self, language: str) -> None:
        super().__init__(language)
        lemmatiser: Any = pipeline.load(language).get_pipe("lemmatizer")
        tables = [lemmatiser.lookups.get_table(name) for name in ("lemma_index", "lemma_exc")]
        self._dictionary = {word for table in tables for entries in table.values() for word in entries}
        self._qualities = {word for name in ("adj", "adv") for word in tables[0][name]}
        self._abroad = [vocabulary.shares(other, "small") for other in ("de", "fr", "nl", "it")]

    def _is_made_of_ordinary_words(self, word: str) -> bool:
        """Said twice, run together or made small: "choochoo", "schoolbus", "duckie"."""

        def is_ordinary(part: str, rarest: float) -> bool:
            usual = len(part) > 2 and part in self._dictionary and frequency(part, "en") >= rarest
            return usual and self[part].standing in (Standing.ORDINARY, Standing.GRAMMAR)

        if len(word) > 5 and word[: len(word) // 2] * 2 == word:
            return True
        if (small := _DIMINUTIVE.fullmatch(word)) and is_ordinary(small[1], 3.8):
            return True
        cuts = range(3, min(len(word) - 2, 20))
        return any(is_ordinary(word[:at], 4.2) and is_ordinary(word[at:], 4.2) for at in cuts)

    def _judge(self, word: str, used: float) -> tuple[Standing, str]:
        if _CONTRACTION.fullmatch(word):
            return Standing.GRAMMAR, ""
        likeness, role = self._likeness(word)
        listed = word in self._dictionary
        if not listed and likeness < VERY_ALIKE and self._is_made_of_ordinary_words(word):
            return Standing.ODD, ""
        derived = _DERIVED.fullmatch(word)
        if derived and likeness < ALIKE and self[derived[1] or derived[2]].standing is Standing.ORDINARY:
            return Standing.ORDINARY, ""
        stems = [word.removesuffix(ending) + stem for ending, stem in _ENDINGS if word.endswith(ending)]
        stems = [stem for stem in stems if len(stem) > 2 and stem in self._dictionary]
        if self._row(word) in self._medical:
            return Standing.ORDINARY if listed or stems else Standing.UNNAMED, ""
        if not listed and any(stem + "s" == word and self[stem].standing is Standing.NAME for stem in stems):
            return Standing.NAME, "surname"
        if not listed and not stems:
            if likeness >= ALIKE:
                return Standing.NAME, role
            if _WORDLIKE.search(word):  # misspelled or coined
                return Standing.ODD, ""
            if role and used >= _FREQUENT:
                return (Standing.AMBIGUOUS, role) if likeness >= ALIKE - 0.07 else (Standing.ODD, "")
            standing = self._unseen(word, used)
            if likeness >= ALIKE - 0.12:
                return Standing.UNKNOWN if standing is Standing.ODD else Standing.NAME, role
            # A word that is in print, but in no dictionary, is more often a name than a slip of the tongue.
            in_print = role and used >= 1.5 and standing is Standing.UNKNOWN and len(word) > 4
            short_name = role and used >= 2 and standing is Standing.ODD and 4 < len(word) < 7
            return Standing.FOREIGN if in_print else Standing.UNKNOWN if short_name else standing, ""
        if likeness < ALIKE - 0.07 or any(self[stem].standing is Standing.ORDINARY for stem in stems):
            return Standing.ORDINARY, ""
        forms = [word + ending for ending in ("es", "d", "ed", "ing", "ly", "er", word[-1] + "ing")]
        forms.append(word[:-1] + "ies")
        if role == "place" or likeness < VERY_ALIKE:  # "Adams" is no plural
            forms.append(word + "s")
        inflected = sum(self._frequencies.get(form, 0) for form in forms)
        own = self._frequencies.get(word, 0)
        abroad = sorted(frequencies.get(word, 0) for frequencies in self._abroad)[-2]
        if abroad > own / 8 and inflected < own / 14 and word not in self._qualities:
            return Standing.NAME, role
        if abroad > own / 8 or (used < 4.3 and inflected < own / 8):
            return Standing.AMBIGUOUS, role
        return Standing.ORDINARY, ""


@cache
def of(language: str) -> Lexicon:
    if language not in DESCRIBED:
        return Lexicon(language)
    return _EnglishLexicon(language) if language == "en" else _RankedLexicon(language)
