"""Values as people type them."""

import math
import re
import unicodedata
from datetime import datetime
from functools import lru_cache

from dateutil import parser

from studies.formats.records import Unreadable

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", ".", "-", "--", "?"}
_GENDERS = {
    **dict.fromkeys(
        ("f", "female", "woman", "girl", "fem", "femenino", "femenina", "feminino", "mujer", "mulher"), "female"
    ),
    **dict.fromkeys(("m", "male", "man", "boy", "masc", "masculino", "hombre", "homem", "h", "varon"), "male"),
    **dict.fromkeys(("unknown", "u", "prefer not to say", "not stated", "desconocido", "desconhecido"), ""),
}
_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test", "holdout": "test"}
_NUMERIC_DATE = re.compile(r"(\d{1,2})[/.-](\d{1,2})[/.-](\d{2}|\d{4})\b")


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """A name without its case, accents and spacing, for matching."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(c))
    return " ".join(bare.replace("_", " ").split())


def is_missing(value: str) -> bool:
    return value.casefold() in _MISSING


def number(value: str) -> float | None:
    """With a decimal point or comma; None if it is no number."""
    try:
        parsed = float(value.replace(",", "."))
    except ValueError:
        return None
    return parsed if math.isfinite(parsed) else None


def gender(value: str) -> str:
    if number(value) is not None:
        raise Unreadable(f'the gender "{value}" is a code. Say what it means, as in --value gender:{value}=female.')
    return _GENDERS.get(fold(value), " ".join(value.casefold().split())[:60])


def age(value: str) -> float:
    years = number(value)
    if years is None or not 0 <= years <= 125:
        raise Unreadable(f'the age "{value}" is not a number of years from 0 to 125. Correct it, or leave it empty.')
    return years


def order(value: str) -> int:
    position = number(value)
    if position is None or position % 1 or abs(position) >= 2**31:
        raise Unreadable(f'the order "{value}" is not a whole number. Correct it, or leave it empty.')
    return int(position)


def split(value: str) -> str:
    if fold(value) not in _SPLITS:
        raise Unreadable(f'the split "{value}" is neither train nor test. Correct it, or leave it empty.')
    return _SPLITS[fold(value)]


def date_order(value: str) -> str:
    """ "dmy" or "mdy" if this date can only be read one way; else empty."""
    if found := _NUMERIC_DATE.match(value):
        return "dmy" if int(found[1]) > 12 else "mdy" if int(found[2]) > 12 else ""
    return ""


@lru_cache(maxsize=4096)
def date(value: str, order: str) -> datetime:
    numeric = _NUMERIC_DATE.match(value)
    if numeric and not order and int(numeric[1]) != int(numeric[2]):
        raise Unreadable(f'the date "{value}" could be day first or month first. Say which, with --date-order.')
    try:
        # Whatever the value leaves out would come from the default, so two defaults expose it.
        first, second = (
            parser.parse(value, default=default, dayfirst=bool(numeric) and order == "dmy")
            for default in (datetime(2000, 1, 1), datetime(2001, 3, 2))
        )
        if first == second and 1900 <= first.year <= 2200:
            return first
    except (ValueError, OverflowError):
        pass
    raise Unreadable(f'"{value}" is not a full date. Write it as year-month-day, or leave it empty.')
