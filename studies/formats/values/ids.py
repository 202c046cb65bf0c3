"""When two spellings of a site's id are the same id."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, islice, product

_NUMBER = re.compile(r"([1-9]\d{0,2}(?:,\d{3})+|\d+)(?:[.,]0+)?")
_PART = re.compile(r"\d+|[^\W\d_]+")
_SEPARATORS = "-_ ./"
_MOST_SPELLINGS = 5000


@lru_cache(maxsize=4096)
def canonical(typed: str) -> str:
    """An id without what a spreadsheet, a file's name or a typist changes: 007 is 7.0, and P-01 is p_1.

    Erasures keep only a hash of this, so a change here would let erased people back in.
    """
    bare = "".join(c for c in unicodedata.normalize("NFKD", typed.casefold()) if not unicodedata.combining(c))
    words: list[str] = []
    for are_digits, parts in groupby(_parts(bare), key=str.isdecimal):
        if are_digits:
            words += parts
        else:
            words.append("".join(parts))
    return " ".join(words) or typed


def is_within(typed: str, name: str) -> bool:
    """Whether the id is a part of a longer name, such as a file's path."""
    wanted, parts = canonical(typed), _parts(name.casefold())
    runs = (parts[start : start + length] for start in range(len(parts)) for length in range(1, 9))
    return any(canonical(" ".join(run)) == wanted for run in runs)


def spellings(typed: str) -> Iterator[str]:
    """The usual ways to write the same id, to try against a hash of which the exact spelling is unknown."""
    parts = _parts(typed.casefold())
    choices = []
    for place, part in enumerate(parts, start=1):
        if part.isdecimal():
            widest = 12 if place == len(parts) else 4
            choices.append(list(dict.fromkeys(part.zfill(width) for width in range(1, widest + 1))))
        else:
            choices.append([part, *(part[:cut] + mark + part[cut:] for cut in range(1, len(part)) for mark in "-_")])
    written = (spelling for padded in product(*choices) for spelling in _joined(padded))
    yield from islice(written, _MOST_SPELLINGS)


def _parts(text: str) -> list[str]:
    """Runs of letters, and numbers without their leading zeros."""
    if number := _NUMBER.fullmatch(text.strip()):
        text = number[1].replace(",", "")
    return [part.lstrip("0") or "0" for part in _PART.findall(text)]


def _joined(parts: tuple[str, ...]) -> Iterator[str]:
    if len(parts) == 1:
        yield from (parts[0] + ending for ending in ("", ".0", ".00"))
        return
    for separator in _SEPARATORS if parts else "":
        for gaps in product((separator, ""), repeat=len(parts) - 1):
            pairs = list(zip(gaps, parts[:-1], parts[1:], strict=True))
            # Without a separator, 1-23 would become another person's 123.
            if all(gap or not (before + after).isdecimal() for gap, before, after in pairs):
                yield parts[0] + "".join(gap + after for gap, _, after in pairs)
