"""Identifiers that their shape gives away."""

import re
from collections.abc import Iterator

from studies.redaction.spans import Span

PATTERNS = {
    "email": re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+"),
    "link": re.compile(r"(?i)\b(?:https?://|www\.)[^\s<>\"]*[^\s<>\".,;:!?)]"),
    "handle": re.compile(r"(?<![\w@/])(?:@|/?u/)\w{2,30}"),
    "date": re.compile(r"\b(?:\d{1,2}[/.-]\d{1,2}[/.-](?:\d{4}|\d{2})|\d{4}-\d\d-\d\d)\b"),
    "phone": re.compile(r"(?<![\w,.])(?!\d{4}\s?-\s?\d{4}\b(?<=(?:19|20)\d\d))\+?\(?\d(?:[ ().-]{0,2}\d){6,15}\b"),
    "id": re.compile(r"\b(?=(?:[A-Za-z-]{0,8}\d){5})[A-Za-z]{1,4}-?\d[\w-]*"),
}


def find(text: str) -> Iterator[Span]:
    for kind, pattern in PATTERNS.items():
        for match in pattern.finditer(text):
            yield Span(match.start(), match.end(), kind)
