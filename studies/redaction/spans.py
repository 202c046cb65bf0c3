"""A redaction is a list of spans over the original, each with its surrogate."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

# Letters and digits; "O'Brien" and "don't" are one word each. In scripts without spaces, so is each character.
WORD = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff]|(?:[OoD]['’](?=\w{3}))?(?:[^\W_ºª\u3040-\u9fff]+[\u0300-\u036f]*)+(?:['’][tT]\b)?"
)
SPELLED = "spelled"  # the role of a name that is given letter by letter

KINDS = {
    "name": "Name",
    "place": "Place",
    "address": "Address",
    "date": "Date",
    "age": "Age over 89",
    "phone": "Telephone number",
    "email": "Email address",
    "link": "Link",
    "handle": "Handle",
    "id": "Number or code",
}
REASONS = {
    "shape": "It has the shape of one.",
    "cue": "The words before it announce one.",
    "word": "This word is nearly always a name.",
    "context": "Its spelling and its place in the sentence suggest one.",
    "known": "It is in this participant's record.",
    "spread": "It is a name elsewhere in this participant's samples.",
    "listed": "It is on the study's always-redact list.",
    "decided": "It was decided in review.",
}


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    kind: str
    surrogate: str = ""
    reason: str = "shape"
    role: str = ""  # of one word of a name: female, male, surname, initial, particle or spelled
    common: bool = False  # it is also an ordinary word
    doubt: bool = False  # too weak to replace, so it is only shown to the reviewer
    term: int = 0  # the entry of the always-redact list that it matches

    def stored(self) -> dict[str, Any]:
        """The arguments that make it again."""
        return {name: value for name, value in vars(self).items() if value or name == "start"}


@lru_cache(maxsize=100_000)
def fold(word: str) -> str:
    """Without case and accents, which transcribers give or leave out at will."""
    return "".join(c for c in unicodedata.normalize("NFD", word.casefold()) if not "\u0300" <= c <= "\u036f").replace(
        "’", "'"
    )


def pieces(text: str, spans: Iterable[Span]) -> Iterator[tuple[str, Span | None]]:
    """The text in order, each piece with the span that covers it, if any."""
    position = 0
    for span in spans:
        yield text[position : span.start], None
        yield text[span.start : span.end], span
        position = span.end
    yield text[position:], None


def apply(text: str, spans: Iterable[Span]) -> str:
    return "".join(span.surrogate if span else piece for piece, span in pieces(text, spans))


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order and without overlaps. Spans that overlap become one, like the longer; of equals, like the first."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if kept and span.start < kept[-1].end:
            last = kept[-1]
            longer = max(last, span, key=lambda each: each.end - each.start)
            kept[-1] = replace(longer, start=last.start, end=max(last.end, span.end))
        else:
            kept.append(span)
    return kept


class Cover:
    """Which characters of a text lie under some span."""

    def __init__(self, length: int, spans: Iterable[Span]) -> None:
        self._under = bytearray(length)
        for span in spans:
            self._under[span.start : span.end] = b"\1" * (span.end - span.start)

    def touches(self, start: int, end: int) -> bool:
        return self._under.find(1, start, end) >= 0

    def holds(self, start: int, end: int) -> bool:
        return self._under.find(0, start, end) < 0
