"""Stand-ins that keep a sentence's grammar: a name for a name, a place for a place."""

import random
import re
from dataclasses import replace

from studies.redaction.spans import Passage, Span

_WORDS = {
    "en": {
        "name": ("Alex", "Jordan", "Morgan", "Taylor", "Casey", "Jamie", "Robin", "Riley", "Cameron", "Avery"),
        "place": ("Fairview", "Riverton", "Springfield", "Ashford", "Milton", "Oakville", "Kingston", "Clayton"),
    },
    "es": {
        "name": ("Ariel", "Guadalupe", "Noa", "Álex", "René", "Andrea", "Cruz", "Dani", "Gabi", "Trinidad"),
        "place": ("Villanueva", "Miraflores", "Valverde", "Bellavista", "Monteverde", "Villafranca", "Altamira"),
    },
    "pt": {
        "name": ("Ariel", "Darci", "Juraci", "Valdeci", "Alex", "Dani", "Gabi", "Iraci", "Jaci", "Nadir"),
        "place": ("Planalto", "Primavera", "Miranda", "Valença", "Laranjal", "Alvorada", "Cascavel"),
    },
}
_FIXED = {"email": "someone@example.org", "link": "https://example.org", "handle": "@someone"}


def with_surrogates(passage: Passage, spans: list[Span], language: str) -> list[Span]:
    return [replace(span, surrogate=_surrogate(passage, span, language)) for span in spans]


def _surrogate(passage: Passage, span: Span, language: str) -> str:
    original = passage.text[span.start : span.end]
    if span.kind in _FIXED:
        return _FIXED[span.kind]
    if span.kind == "date":
        return "2000-01-01"
    choices = _WORDS.get(language, _WORDS["en"]).get(span.kind)
    if choices is None:
        return re.sub(r"[^\W\d]", "X", re.sub(r"\d", "0", original))
    others = [choice for choice in choices if choice.casefold() not in original.casefold()] or ["X"]
    chosen = random.Random(f"{passage.seed}:{original.casefold()}").choice(others)
    return chosen.lower() if original.islower() else chosen
