"""Stand-ins that keep a sentence's grammar: a woman's name for a woman's name, a date for a date, word for word.

They follow from the seed and from the order in which identifiers appear, never from the identifiers themselves, so
nothing about an original can be worked out from its surrogate.
"""

import random
import re
import string
from collections import Counter
from collections.abc import Iterable
from functools import partial

from studies.redaction import patterns, vocabulary
from studies.redaction.spans import SPELLED, WORD, Span, fold

_CONTACTS = {"email": "person{}@example.org", "link": "https://example.org/{}", "handle": "@person{}"}
_KEPT_IN_ADDRESSES = ("units", "particles", "conjunctions", "determiners", "institutions", "institutions_after")
_PIECE = re.compile(r"\d+(?:st|nd|rd|th)?|[^\W\d_]+")


class Surrogates:
    """One person's. The same original gets the same surrogate each time, and different ones differ while any last."""

    def __init__(self, seed: str, real_names: Iterable[str]) -> None:
        self._seed, self._real = seed, set(real_names)
        self._chosen: dict[tuple[str, str], str] = {}
        self._numbers: dict[str, int] = {}
        self._used: Counter[str] = Counter()

    def of(self, original: str, span: Span, language: str) -> str:
        if span.role == "particle":
            return original
        if span.role == SPELLED:
            letters = WORD.findall(original)
            name = self._name("".join(letter for letter in letters if len(letter) == 1), "name", "surname", language)
            return _cased(WORD.split(original)[1].join(name), original)
        if span.kind in ("name", "place"):
            if span.role == "initial":
                return _cased("BCDGHJKLMNPRT"[_below(13, self._rng(original))], original)
            return _cased(self._name(original, span.kind, span.role, language), original)
        if span.kind == "age":
            spoken = vocabulary.ordered(language, "great_ages")
            return _cased(spoken[0], original) if spoken and not original[0].isdigit() else "90"
        if span.kind in _CONTACTS:
            stand_in = _CONTACTS[span.kind].format(self._number(original)) + "\n" * original.count("\n")
            return stand_in if "@" in original else stand_in.removeprefix("@")
        rng = self._rng(original)
        years = vocabulary.ordered(language, "year_surrogates") if span.kind == "date" else ()
        if years and (year := re.search(patterns.spoken_year(language) + "$", original, re.IGNORECASE)):
            before = self.of(original[: year.start()], span, language)
            return before + _cased(years[0], year[0])
        replace = self._date_piece if span.kind == "date" else self._code_piece
        if span.kind == "address":
            replace = partial(self._address_piece, _street_type(original, language))
        return _PIECE.sub(lambda piece: _cased(replace(piece[0].lower(), rng, language), piece[0]), original)

    def _number(self, original: str) -> int:
        return self._numbers.setdefault("".join(WORD.findall(fold(original))), len(self._numbers) + 1)

    def _rng(self, original: str) -> random.Random:
        return random.Random(f"{self._seed}:{self._number(original)}")

    def _name(self, original: str, kind: str, role: str, language: str) -> str:
        key = (kind, fold(original))
        if key not in self._chosen:
            source = language if language in vocabulary.DESCRIBED else "en"
            if kind == "place":
                pool = f"{role}_place" if vocabulary.ordered(source, f"{role}_place_surrogates") else "place"
            else:
                pool = role or ("female" if key[1].endswith("a") else "male")
            # Sorted by random numbers, as only `random()` is promised to stay the same in every Python.
            rng = random.Random(f"{self._seed}:{pool}")
            choices = sorted(vocabulary.ordered(source, f"{pool}_surrogates"), key=lambda _: rng.random())
            choices = [choice for choice in choices if fold(choice) not in self._real] or ["Doe"]
            self._chosen[key] = choices[self._used[pool] % len(choices)]
            self._used[pool] += 1
        return self._chosen[key]

    def _date_piece(self, piece: str, rng: random.Random, language: str) -> str:
        if piece[0].isdigit():
            if len(piece) == 4 and piece.isdigit():
                return str(2000 + _below(20, rng))
            return f"{10 + _below(3, rng)}{'' if piece.isdigit() else 'th'}"  # valid as a day, a month or an hour
        # Of the days, the fifth to the ninth: each is one word, and needs no agreement.
        for name, usable in (("months", slice(None)), ("short_months", slice(None)), ("days", slice(4, 9))):
            if piece in vocabulary.words(language, name):
                choices = vocabulary.ordered(language, name)[usable]
                return choices[_below(len(choices), rng)]
        if piece in ("twenty", "thirty"):
            return "twenty"
        # Short words only join a date's parts; but where months are not listed, one may be a month: "Mai".
        joins = len(piece) < (4 if language in vocabulary.DESCRIBED else 2)
        return piece if joins else self._code_piece(piece, rng, language)

    def _address_piece(self, street_type: str, piece: str, rng: random.Random, language: str) -> str:
        if piece in (street_type, "º", "ª", "corner", "of") or piece in vocabulary.words(language, *_KEPT_IN_ADDRESSES):
            return piece
        if piece in vocabulary.words(language, *vocabulary.number_lists(language)):
            return vocabulary.ordered(language, "digits")[2 + _below(8, rng)]
        if piece[0].isdigit() or len(piece) < 3:
            return self._code_piece(piece, rng, language)
        return self._name(piece, "place", "", language)

    def _code_piece(self, piece: str, rng: random.Random, language: str) -> str:
        if piece in (digits := vocabulary.ordered(language, "digits")):
            return digits[2 + _below(8, rng)]
        alphabets = (string.digits[1:] if character.isdigit() else string.ascii_lowercase for character in piece)
        return "".join(alphabet[_below(len(alphabet), rng)] for alphabet in alphabets)


def _street_type(address: str, language: str) -> str:
    """Only one stays, since in "Park Lane" the other is the street's name."""
    types = vocabulary.words(language, "streets_before", "streets_after", "loose_streets")
    street_words: list[str] = [word for word in WORD.findall(address.lower()) if word in types]
    return street_words[-1 if language == "en" else 0] if street_words else ""


def _below(count: int, rng: random.Random) -> int:
    return int(rng.random() * count)


def _cased(surrogate: str, original: str) -> str:
    if original.islower():
        return surrogate.lower()
    return surrogate.upper() if original.isupper() else surrogate[:1].upper() + surrogate[1:]
