"""Postal addresses and named institutions: found by a telling word, and then followed to both ends."""

import re
from collections.abc import Iterator

from studies.redaction import vocabulary
from studies.redaction.lexicon import Standing
from studies.redaction.reading import Reading
from studies.redaction.spans import Cover, Span

STREETS = ("streets_before", "streets_after", "loose_streets")
_TELLING = (*STREETS, "units", "address_cues", "corners", "institutions", "institutions_after", "military_post")
_NAMELIKE = (Standing.NAME, Standing.FOREIGN, Standing.UNKNOWN, Standing.ODD)
_JOIN = re.compile(r"[ ,()/#°ºª'’–-]*(?:\r?\n[ ,]*){0,2}")
_YEAR = re.compile(r"(?:19|20)\d\d")
_POSTAL = re.compile(r"\d{5}(?<!000)(?:\d{3}|\d)?\b|[a-z]{1,2}\d[a-z\d]? ?\d[a-z][a-z\d]\b")
_HOUSE_NUMBER = re.compile(r"\d{1,5}[a-z]?")
_LONGEST = 24  # words in either direction


def find(reading: Reading, taken: Cover) -> Iterator[Span]:
    telling = vocabulary.last_words(reading.language, *_TELLING)
    done = -1
    for at, (lower, word) in enumerate(zip(reading.lower, reading.words, strict=True)):
        if at <= done or not (lower in telling or word.standing is Standing.NUMBER):
            continue
        walk = _Walk(reading, taken)
        if not walk.free(at):
            continue
        if (
            core := walk.spoken(at)
            or walk.street(at)
            or walk.numbered(at)
            or walk.housed(at)
            or walk.announced(at)
            or walk.posted(at)
        ):
            first, done = max(walk.back(core[0]), done + 1), walk.on(core[1])
            if rest := walk.posted(core[1]):
                done = max(done, walk.on(rest[1]))
            yield Span(reading.starts[first], reading.end(done), "address")
        elif core := walk.institution(at):
            first, done = max(core[0], done + 1), core[1]
            yield Span(reading.starts[first], reading.end(done), "address", reason="cue")


class _Walk:
    """Positions are word numbers. A core is the first and last word of what is surely an address."""

    def __init__(self, reading: Reading, taken: Cover) -> None:
        self.reading, self.taken = reading, taken

    def free(self, at: int) -> bool:
        r = self.reading
        return 0 <= at < len(r) and not self.taken.touches(r.starts[at], r.end(at))

    def joined(self, at: int) -> bool:
        """Whether an address can run on from the word before to this one."""
        r = self.reading
        if not (self.free(at) and self.free(at - 1)):
            return False
        gap = r.gap(at)
        if "." in gap:
            word = r.lower[at - 1]
            short = len(word) <= 4 and r.standing(at - 1) is not Standing.NUMBER
            known = short and (r.among(at - 1, *STREETS, "units", "abbreviated_titles") or len(word) == 1)
            guessed = short and r.words[at - 1].frequency < 4.5 and r.standing(at) is not Standing.GRAMMAR
            opens = r.among(at - 1, "streets_before") or (known and r.standing(at) is not Standing.GRAMMAR)
            unit = r.among(at, "units") and r.standing(at) is not Standing.GRAMMAR
            if not (
                unit or ("\n" not in gap and (opens or guessed or self.number(at) or gap[:2] == ".º" or gap == "."))
            ):
                return False
            gap = gap.replace(".", "", 1)
        return bool(_JOIN.fullmatch(gap)) and not (r.is_label(at) and not self.number(at))

    def number(self, at: int) -> bool:
        """One that counts nothing."""
        r = self.reading
        if r.standing(at) is not Standing.NUMBER:
            return r.lower[at : at + 2] == ["s", "n"] and r.gap(at + 1) == "/"  # "without a number"
        after = r.gap(at + 1)
        measured = r.among(at + 1, "measures") and after in (" ", "-") and len(r.lower[at + 1]) > 1
        unit = r.lower[at].lstrip("0123456789")
        return not (measured or "%" in after or (len(unit) > 1 and unit in vocabulary.words(r.language, "measures")))

    def namelike(self, at: int) -> bool:
        r = self.reading
        if r.standing(at) in (Standing.AMBIGUOUS, Standing.UNNAMED):
            return r.words[at].frequency < 5.3 or r.capitalised(at)
        return r.standing(at) in _NAMELIKE or (r.standing(at) is Standing.ORDINARY and r.capitalised(at))

    def content(self, at: int) -> bool:
        r = self.reading
        return r.standing(at) not in (Standing.GRAMMAR, Standing.NUMBER) or r.among(at, "days")

    def _number_after(self, at: int, reach: int) -> int | None:
        for other in range(at + 1, at + reach + 1):
            if not self.joined(other):
                break
            if self.number(other):
                return other
            r = self.reading
            small = r.among(other, "particles", "units", "numbers", "days") or len(r.lower[other]) == 1
            small = small or (other == at + 1 and r.words[other].frequency < 5.8)  # "calle Mayor"
            if not (self.content(other) or small or r.capitalised(other)):
                break
        return None

    def street(self, at: int) -> tuple[int, int] | None:
        r = self.reading
        loose = r.among(at, "loose_streets") or (r.among(at, "doubtful_streets") and r.gap(at + 1) == " ")
        if r.among(at, "streets_before") or (r.among(at, "loose_streets") and r.language != "en"):
            if r.lower[at] == "c" and "/" not in r.gap(at + 1):
                return None
            number = self._number_after(at, 8)
            between = range(at + 1, number or at + 4)
            named = [other for other in between if self.namelike(other)]
            # "c/ Sol 3", "calle 45 # 12", "avenida 7 nº 36", "largo dos flamingos, 54"
            marked = number and (
                "/" in r.gap(at + 1)
                or (self.joined(number + 1) and (self.number(number + 1) or r.among(number + 1, "units")))
                or (between and r.gap(number) == ", ")
            )
            if number and (named or (not loose and between) or marked):
                return at, number
            close = named and all(self.joined(other) for other in range(at + 1, named[0] + 1))
            if close and all(r.among(other, "particles") for other in range(at + 1, named[0])):
                sure = r.standing(named[0]) is Standing.NAME or r.capitalised(named[0])
                return (at, named[0]) if sure else None
        if r.among(at, "streets_after", "loose_streets") and self.joined(at):
            for first in range(at - 1, at - 5, -1):
                if self.number(first):
                    proper = any(map(self.namelike, range(first + 1, at)))
                    ordinal = r.lower[first].endswith(("st", "nd", "rd", "th"))
                    located = r.lower[first - 1 : first] == ["at"] or self.number(first - 1)
                    plain = (located or r.among(at, "streets_after")) and (first < at - 1 or ordinal)
                    return (first, at) if proper or plain or self._houses(first) else None
                if not (self.content(first) and self.joined(first + 1)):
                    break
            if r.gap(at) == " " and r.among(at, "streets_after") and self.content(at - 1):
                rare = r.words[at - 1].frequency < 4.3 and r.lower[at - 2 : at - 1] in (["on"], ["in"], ["at"])
                proper = r.standing(at - 1) >= Standing.UNKNOWN or r.capitalised(at - 1)
                if (proper and (not loose or r.capitalised(at) or self.number(at + 1))) or (rare and not loose):
                    return at - 1, at + self.number(at + 1)
        return None

    def spoken(self, at: int) -> tuple[int, int] | None:
        """A street whose house number is in words: "twenty two larkspur lane", "calle mayor veintidós"."""
        r = self.reading
        step = -1 if r.language == "en" else 1
        if not r.among(at, "loose_streets", "streets_after" if step < 0 else "streets_before") or len(r.lower[at]) < 3:
            return None
        name: list[int] = []
        place = at + step
        while len(name) < 5 and self._runs_on(place, step) and not self._is_number_word(place):
            name.append(place)
            place += step
        if not (name and self._runs_on(place, step) and self._is_number_word(place)):
            return None
        if not all(self.content(word) or r.among(word, "particles", "units") or step == 1 for word in name):
            return None
        is_article = r.among(place, "determiners")  # "um" and "una" are far more often that than a number
        while self._runs_on(place + step, step):
            if self._is_number_word(place + step):
                place += step
            elif r.among(place + step, "conjunctions") and self._is_number_word(place + 2 * step):
                place += 2 * step
            else:
                break
        first, last = min(at, place), max(at, place)
        located = (
            r.follows(first, "address_cues") or r.follows(first - 1, "address_cues") or "número" in r.lower[first:last]
        )
        located = located or r.lower[first - 1 : first] in (["at"], ["number"])
        proper = any(
            self.namelike(word) or r.words[word].frequency < 3.5 for word in name if not r.among(word, *STREETS)
        )
        counts = r.among(last + 1, "measures") and step == 1
        return (
            (first, last)
            if (located or (proper and not is_article)) and not counts and self.content(max(name) if step < 0 else at)
            else None
        )

    def _runs_on(self, at: int, step: int) -> bool:
        return self.joined(max(at, at - step))

    def _is_number_word(self, at: int) -> bool:
        return self.reading.among(at, *vocabulary.number_lists(self.reading.language))

    def housed(self, at: int) -> tuple[int, int] | None:
        """A number beside a capitalised name, where a place is expected: "at 141 Kerr Burgs", "to Via Lunga, 7"."""
        r = self.reading
        if not self.number(at) or not _HOUSE_NUMBER.fullmatch(r.lower[at]) or _YEAR.fullmatch(r.lower[at]):
            return None
        for step in (1, -1):
            number = at + step if r.gap(max(at, at + step)) in ("/", "-") and self.number(at + step) else at
            name = []
            for word in range(number + step, number + 6 * step, step):
                if not (self._runs_on(word, step) and (r.spellings[word].istitle() or r.among(word, "particles"))):
                    break
                name.append(word)
            ends = sorted([at, *name[-1:]])
            proper = any(r.standing(word) >= Standing.AMBIGUOUS for word in name)
            cued = r.among(ends[0] - 1, "house_cues") or (r.among(ends[0] - 1, *STREETS) and step < 0)
            if proper and cued and r.standing(name[-1]) is not Standing.GRAMMAR:
                return ends[0], ends[1]
        return None

    def _houses(self, at: int) -> bool:
        """Whether a number follows a word that could only be a street's name."""
        r = self.reading
        return r.gap(at) == " " and r.standing(at - 1) >= Standing.UNKNOWN and len(r.lower[at - 1]) > 3

    def numbered(self, at: int) -> tuple[int, int] | None:
        r = self.reading
        if r.among(at, "military_post") and self.number(at + 2):
            return at, at + 2
        if not self.number(at) or not self.joined(at):
            return None
        if self._is_postal(at) and self.joined(at + 1) and r.standing(at + 1) >= Standing.AMBIGUOUS:
            return at, at + 1
        if r.lower[at] == "s" or (
            r.gap(at).startswith(("º", "°")) and r.lower[at - 1] == "n" and self.namelike(at - 2)
        ):
            return at - 1, at
        between = r.gap(at) == r.gap(at - 1) == " " and r.standing(at - 1) >= Standing.AMBIGUOUS
        if between and len(r.lower[at - 1]) > 3 and self.number(at - 2) and len(r.lower[at - 2]) > 3:
            return at - 2, at
        if r.among(at - 1, "sure_units"):
            return at - 1, at
        if r.lower[at - 1].endswith(vocabulary.ordered(r.language, "street_endings")) and self.namelike(at - 1):
            return at - 1, at
        if self._houses(at) and r.lower[at].isdigit():
            first = at - 1
            while first > at - 4 and self.joined(first) and self.namelike(first - 1):
                first -= 1
            numbered = self.joined(first) and self.number(first - 1) and len(r.lower[first - 1]) > 2
            if numbered or (
                r.lower[first - 1 : first] in (["at"], ["on"], ["to"]) and not _YEAR.fullmatch(r.lower[at])
            ):
                return first, at
        return None

    def posted(self, at: int) -> tuple[int, int] | None:
        """From a house number to a postal code, over a few parts of any wording."""
        r, parted = self.reading, False
        if not (self.number(at) and self.joined(at + 1)):
            return None
        for other in range(at + 2, at + 12):
            if not self.joined(other):
                break
            parted = parted or "," in r.gap(other) or "\n" in r.gap(other)
            if parted and self._is_postal(other) and any(map(self.namelike, range(at + 1, other))):
                return at, other
            if r.standing(other) is Standing.GRAMMAR and len(r.lower[other]) > 3:
                break
        return None

    def _is_postal(self, at: int) -> bool:
        r = self.reading
        return self.number(at) and bool(_POSTAL.match(" ".join(r.lower[at : at + 2])))

    def announced(self, at: int) -> tuple[int, int] | None:
        r = self.reading
        if not self.free(at + 1):
            return None
        if r.follows(at + 1, "corners"):
            joins = [other for other in range(at + 2, at + 8) if r.among(other, "conjunctions")]
            if joins and self.free(joins[0] + 1):
                words = [*range(at + 1, joins[0]), joins[0] + 1]
                if any(r.standing(w) is Standing.NAME or r.among(w, *STREETS[:2]) or self.number(w) for w in words):
                    last = joins[0] + 1
                    last += self.joined(last + 1) and r.gap(last + 1) == " " and self.content(last + 1)
                    return max(at - 1 - r.among(at - 2, "determiners"), 0), last
        if r.follows(at + 1, "address_cues"):
            labelled = r.is_label(at)
            line = next((other for other in range(at + 2, at + 16) if "\n" in r.gap(other) or r.is_label(other)), 0)
            if labelled and line and all(map(self.free, range(at + 1, line))) and not r.is_label(at + 1):
                return at + 1, line - 1
            number = at + 1 if self.number(at + 1) else self._number_after(at + 1, 7)
            if number and (labelled or (self.content(at + 1) and any(map(self.namelike, range(at + 1, number))))):
                return at + 1, number
            if number == at + 1 and self.joined(at + 2) and self.content(at + 2):
                return at + 1, at + 2
        return None

    def institution(self, at: int) -> tuple[int, int] | None:
        r, first, last = self.reading, at, at
        while r.among(at, "institutions_after") and first > at - 4 and r.gap(first) == " " and self.free(first - 1):
            written = r.capitalised(at) and r.capitalised(first - 1) and self.content(first - 1)
            if not (written or (r.standing(first - 1) is Standing.NAME and r.words[first - 1].role == "place")):
                break
            first -= 1
        if r.among(at, "institutions"):
            for other in range(at + 1, at + 8):
                if r.gap(other) not in (" ", "-") or not self.free(other):
                    break
                if r.standing(other) is Standing.NAME or (r.capitalised(other) and self.content(other)):
                    last = other
                elif not r.among(other, "particles"):
                    break
        return (first, last) if first < last else None

    def on(self, last: int) -> int:
        """The last word of the address. Up to two plain words are passed over on the way to a surer one."""
        r, plain = self.reading, 0
        for at in range(last + 1, last + _LONGEST):
            if not self.joined(at):
                break
            after_number = self.number(at - 1) or r.among(at - 1, "units")
            code = len(r.lower[at]) <= 3 and (r.spellings[at].isupper() or r.standing(at) is not Standing.GRAMMAR)
            code = code and r.spellings[at] != "I"
            letter = len(r.lower[at]) == 1 and after_number and (r.gap(at + 1) != " " or self.number(at + 1))
            letter = letter or (r.lower[at] == "n" and r.gap(at) == "/")
            letter = letter or (len(r.lower[at]) == 2 and r.gap(at).strip() == "/")  # a Brazilian state
            unit = r.among(at, *STREETS, "units") and (r.standing(at) is not Standing.GRAMMAR or r.gap(at + 1) != " ")
            if self.number(at) or self.namelike(at) or unit or letter or (code and not plain):
                last, plain = at, 0
            elif r.among(at, "particles", "units") or (self.content(at) and plain < 3):
                plain += not r.among(at, "particles", "units")
                if (
                    self.content(at)
                    and at - last <= 2
                    and r.gap(at + 1).strip(" ")[:1] in ("\n", ",", ".")
                    and (r.gap(last + 1) != " " or r.words[at].frequency < 5.1)
                ):
                    last, plain = at, 0  # a short part of its own, such as a town's line
            elif not (len(r.lower[at]) == 2 and r.gap(at) != " " and self.number(at + 1)):  # a state: "or 97201"
                break
        return last

    def back(self, first: int) -> int:
        r = self.reading
        for at in range(first - 1, first - _LONGEST, -1):
            opened = r.among(first, "streets_before") and not (self.number(at) or r.among(first, "streets_after"))
            if opened or not self.joined(at + 1) or "\n\n" in r.gap(at + 1):
                break
            same_line = "\n" not in r.gap(at + 1) or r.among(first, "units")
            street = r.among(at, "streets_before", "loose_streets") and r.language != "en"
            if (
                self.number(at)
                or street
                or (same_line and self._part_before(at, first))
                or (self.number(first) and at == first - 1 and r.gap(first) == ", " and self.content(at))
            ):
                first = at
            elif not (same_line and first - at < 4 and (self.content(at) or r.among(at, "particles"))):
                break
        return first

    def _part_before(self, at: int, first: int) -> bool:
        r = self.reading
        if r.among(at, "address_cues", "institutions"):
            return False
        if r.among(at, "units", "streets_after"):
            return r.standing(at) is not Standing.GRAMMAR or len(r.lower[at]) == 1
        return self.namelike(at) and (at >= first - 2 or r.among(at + 1, "particles") or r.among(first, "units"))
