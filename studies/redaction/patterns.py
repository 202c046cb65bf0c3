"""Identifiers that their shape gives away, written in digits or spoken in words."""

import ipaddress
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from studies.redaction import vocabulary
from studies.redaction.spans import Span

_DAY, _YEAR = r"(?:[12]\d|3[01]|0?[1-9])", r"(?:1[89]|20)\d\d"
_TIME = r"(?:[ T]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?Z?)?"
_DOMAINS = "com|org|net|edu|gov|gob|info|io|co\\.uk|ac\\.uk|nhs\\.uk"
# Word processors and phones write these in place of a hyphen or a space.
_PLAIN_MARKS = str.maketrans(dict.fromkeys("‐‑‒–—―−﹣－·", "-") | dict.fromkeys("\xa0\u2007\u2009\u202f", " "))
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class Pattern:
    kind: str
    regex: re.Pattern[str]  # if it has a group named "it", that is the identifier
    needs: str  # "digit", a mark, or a list of words: without one in the text, the search is skipped
    check: Callable[[str], bool] = bool


def find(text: str, words: set[str], language: str) -> Iterator[Span]:
    """`words` are the text's own, in lower case."""
    text = text.translate(_PLAIN_MARKS)
    present = {"digit": bool(_DIGIT.search(text))}
    for pattern in _patterns(language):
        needs = pattern.needs
        if needs not in present:
            listed = vocabulary.words(language, *needs.split())
            present[needs] = not listed.isdisjoint(words) if listed else needs in words or needs in text
        if not present[needs]:
            continue
        for match in pattern.regex.finditer(text):
            start, end = match.span("it" if "it" in pattern.regex.groupindex else 0)
            if pattern.check(text[start:end]):
                yield Span(start, end, pattern.kind)


def _any(language: str, *lists: str) -> str:
    entries = sorted(vocabulary.words(language, *lists), key=lambda entry: (-len(entry), entry))
    return "(?:" + ("|".join(re.escape(entry).replace("\\ ", "[ '’/-]") for entry in entries) or "(?!)") + ")"


def _pattern(kind: str, regex: str, needs: str = "digit", check: Callable[[str], bool] = bool) -> Pattern:
    return Pattern(kind, re.compile(regex, re.IGNORECASE), needs, check)


@cache
def _patterns(language: str) -> list[Pattern]:
    """Where two match the same characters, the earlier names the kind."""
    return [*_contacts(), *_dates(language), *_ages(language), *_numbers(language)]


def _contacts() -> list[Pattern]:
    dot = r" (?:dot|punto|ponto) "
    spoken = rf"\b\w{{1,40}}(?:{dot}\w{{1,40}}){{0,3}} (?:at|arroba) \w{{1,40}}(?:{dot}\w{{2,20}}){{1,3}}\b"
    rest = r"[^\s<>\"]*[^\s<>\".,;:!?)\]]"
    return [
        _pattern("email", r"(?<![\w.+-])[\w.+'-]{1,64} ?@ ?[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}", "@"),
        _pattern("email", r"(?<![\w.+-])[\w.+-]{2,64}@[\w-]{2,63}", "@"),
        *(_pattern("email", spoken, word) for word in (" dot ", " arroba ")),
        _pattern("link", rf"\b(?:https?|ftp)://{rest}", "://"),
        _pattern("link", rf"\bwww\.{rest}", "www"),
        _pattern(
            "link", rf"(?<![\w@.-])(?:[\w-]{{1,63}}\.){{1,4}}(?:{_DOMAINS})\b(?:\.\w\w\b)?(?:/{rest})?", "domains"
        ),
        _pattern("link", rf"(?<![\w@.-])(?:[\w-]{{1,63}}\.){{1,4}}[a-z]{{2}}/{rest}", "/"),
        _pattern("handle", r"(?<![\w@/])@\w(?:\.?\w){1,30}", "@", lambda it: not it[1:].isdigit()),
        _pattern("handle", r"(?<![\w/])/?u/[\w-]{3,30}", "u/", lambda it: not it.endswith(("/min", "/day"))),
    ]


def _dates(language: str) -> list[Pattern]:
    numeric = [
        _pattern("date", rf"(?<![\d/.-]){_DAY} ?([/.-]){{1,2}} ?{_DAY} ?[/.-]{{1,2}} ?{_YEAR}(?!\d){_TIME}"),
        _pattern("date", rf"(?<![\w/.-]){_DAY}([/.-]){_DAY}\1\d\d(?![/.-]?\d){_TIME}"),
        _pattern("date", rf"(?<![\w/.-]){_YEAR}([/.-])\d\d?\1\d\d?(?!\d){_TIME}"),
        _pattern("date", rf"(?<![\w/.-])(?:0?[1-9]|1[0-2])/{_YEAR}\b"),
    ]
    if language not in vocabulary.DESCRIBED:
        return [
            *numeric,
            _pattern("date", rf"\b{_DAY}\.? [^\W\d]{{3,12}}\.? {_YEAR}\b|{_YEAR}[年년] ?\d\d?[月월](?: ?\d\d?[日일])?"),
        ]
    month, needs = rf"{_any(language, 'months', 'short_months')}\b", "months short_months"
    of, tens = r"(?: of | del? |[ ,./-]{1,2})", "(?:twenty|thirty|treinta y|vinte e|trinta e)"
    day = rf"(?:{_DAY}(?:st|nd|rd|th|º|°)?|(?:{tens}[ -])?{_any(language, 'days')})\b"
    year = rf"(?:(?:año |ano de )?{_YEAR}\b|{spoken_year(language)})"
    return [
        *numeric,
        _pattern("date", rf"\b{day}{of}{month}(?:\.?{of}{year}|[/-]\d\d\b)?", needs, _is_date),
        _pattern(
            "date", rf"\b{month}\.? (?:the )?{day}(?! {_any(language, 'measures')}\b)(?:,? {year})?", needs, _is_date
        ),
        _pattern("date", rf"\b{month}\.?{of}{year}", needs),
    ]


@cache
def spoken_year(language: str) -> str:
    number = _any(language, "numbers") if language == "en" else _any(language, "numbers", "days")
    return rf"\b(?:nineteen|twenty|two thousand|(?:doi?s )?mil)(?:(?: and| [ye]| oh)?[ -]{number}\b){{1,4}}"


def _is_date(text: str) -> bool:
    """Not "the first may be", "may second that", "3 out" or "dois mar"."""
    return not re.fullmatch(r"(?:\w+ (?:may|mar|march|set|out|dez|ago)|(?:may|mar|set|out|dez|ago)\.? \w+)", text) or (
        bool(re.search(r"\d(?:st|nd|rd|th)|\d march", text))
    )


def _ages(language: str) -> list[Pattern]:
    units = _any(language, "digits")
    age = rf"(?P<it>9\d|1[01]\d|{_any(language, 'great_ages')}(?:(?: and| [ye])?[ -]{units})?)"
    measure = _any(language, "measures")
    # "A hundred years ago" is nobody's age.
    not_past = r"(?<!hace )(?<!há )(?<!faz )(?<!por )(?<!unos )(?<!uns )"
    patterns = []
    for needs in ("digit", "great_ages"):
        patterns += [
            _pattern("age", rf"{not_past}(?<![\w.,]){age}(?:th|st|nd|rd)?[ -]?{_any(language, 'after_age')}\b", needs),
            _pattern(
                "age", rf"\b{_any(language, 'before_age')}:? {age}\b(?![.,]\d| ?%| ?{measure}\b| (?:per|sure))", needs
            ),
        ]
    return patterns


def _numbers(language: str) -> list[Pattern]:
    unmeasured = rf"(?! ?{_any(language, 'measures')}\b)"
    uncounted = rf"(?![.,]?\d| ?[%€$£/]){unmeasured}"
    alone = r"(?<![\w$£€])(?<![$£€] )(?<!\d[.,])"
    digit = _any(language, "digits")
    cue = rf"(?<![a-z]){_any(language, 'id_cues')}(?: (?:number|no|n|code|is|was|es|é|era|de)){{0,3}}[ .:#º°-]{{0,4}}"
    return [
        _pattern("id", r"(?<![\w.])(?:\d{1,3}\.){3}\d{1,3}(?!\.?\d)", check=_is_ip_address),
        _pattern("id", r"(?<![\w:])(?:[\da-f]{0,4}:){2,7}[\da-f]{1,4}\b", check=_is_ip_address),
        _pattern("id", r"\b(?:[\da-f]{2}[:-]){5}[\da-f]{2}\b"),  # a network card
        _pattern("id", r"\b[a-z]{2}\d\d(?: [a-z\d]{4})(?: \d{4}){1,6}(?: \d{1,3}\b)?"),  # an IBAN in groups
        _pattern("id", r"\b(?:\d{3}-\d\d-\d{4}|\d{1,3}\.\d{3}\.\d{3}(?:/\d{4})?-?(?:\d\d|-[\dk]|[a-z]))\b"),
        _pattern("id", r"\b[a-z]{2} (?:\d\d ?){3} ?[a-z]\b(?<![ai])|\b[a-z]{2}(?: \d\d){3} a\b"),  # national insurance
        _pattern("address", r"(?<![\w.-])-?\d{1,2}\.\d{4,}, ?-?\d{1,3}\.\d{4,}"),  # coordinates
        _pattern(
            "address",
            r"\b(?:[a-z]{1,2}\d[a-z\d]? \d(?!am|pm|st|nd|rd|th|mg|ml|cm|mm)[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d)\b",
        ),
        _pattern("address", r"(?<![\w.-])(?:\d{5}-\d{3,4}|\d{4}-\d{3})(?![\w-])"),  # postal codes
        _pattern("address", r"(?<![\w-])[a-z]-\d{4,5}(?= [^\W\d])", check=str.isupper),  # with the country's letter
        _pattern(
            "phone",
            rf"{alone}(?:\(?\d[\d()-]{{1,6}}/)?\+?\(?\d(?:[ ().-]{{0,3}}\d){{6,24}}"
            rf"(?: ?(?:x|ext\.? ?)\d{{1,6}}|[a-z]\b)?(?![\w%]){unmeasured}",
            check=_is_long_number,
        ),
        _pattern(
            "id",
            rf"{cue}(?P<it>[a-z]{{0,4}}-?\d(?:[ ./-]{{0,2}}\d){{2,24}}[a-z]{{0,3}})\b{unmeasured}",
        ),
        _pattern(
            "id", r"(?<![\w-])(?=(?:[a-z-]{0,12}\d){5})(?=[\d-]{0,24}[a-z])[a-z\d]+(?:-[a-z\d]+){0,6}", check=_is_code
        ),
        _pattern(
            "id",
            r"\b(?:[a-z]{3}-\d{4}|[a-z]{3}\d[a-z]\d\d|\d{4} ?[b-df-hj-np-tv-z]{3}|[a-z]{2}\d\d [a-z]{3})\b",
            check=str.isupper,
        ),
        _pattern("id", rf"{alone}\d{{5,}}\b{uncounted}", check=lambda it: not it.endswith("000") or len(it) > 8),
        _pattern(
            "phone", rf"\b{digit}(?:[ ,-]{{1,2}}{digit}\b){{6,24}}", "digits", lambda it: _is_dictated(it, language)
        ),
    ]


def _is_ip_address(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True


def _is_long_number(text: str) -> bool:
    """Not an amount, a range of years, or a row of small numbers."""
    if re.fullmatch(
        rf"{_YEAR}(?:[ .-]+{_YEAR})+|\d{{1,3}}(?:[. ]\d{{3}})*[. ]000|[1-9]\d?0{{5,}}|[\d.]+ ?[(-] ?\d+\.\d+", text
    ):
        return False
    groups = re.findall(r"\d+", text)
    return not _is_counting([int(group) for group in groups])


def _is_code(text: str) -> bool:
    return not re.fullmatch(rf"\d+(?:-\d+)?[a-z]{{1,3}}(?<!\d[a-z])|[a-z]+-{_YEAR}-\d+|\d+x\d+\w*", text.lower())


def _is_dictated(text: str, language: str) -> bool:
    order = vocabulary.ordered(language, "digits")
    spoken = [order.index(word) for word in re.findall(r"\w+", text.lower()) if word in order]
    return len(set(spoken)) > 2 and not _is_counting(spoken)


def _is_counting(numbers: list[int]) -> bool:
    """Counting up or down in even steps, as bedside tests ask, with a slip or two."""
    steps = [after - before for before, after in pairwise(numbers) if after != before]
    return len(steps) >= 3 and max(map(steps.count, set(steps))) >= 0.7 * len(steps)
