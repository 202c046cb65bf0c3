"""Values as people type them."""

import hashlib
import math
import re
import unicodedata
from functools import lru_cache
from string import ascii_lowercase

from studies.formats.limits import LONGEST_NAME, LONGEST_TEXT
from studies.formats.records import Unreadable, quoted

_MISSING = {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "#null!", "\\n", ".", "-", "--", "–", "—", "?"}
_MISSING |= {"unk", "nask", "asku", "navu", "._", *(f".{letter}" for letter in ascii_lowercase)}  # REDCap, Stata, SAS
_GENDERS = {
    **dict.fromkeys(("f", "w", "female", "females", "woman", "women", "girl", "fem", "femme", "weiblich"), "female"),
    **dict.fromkeys(("femenino", "femenina", "feminino", "feminina", "mujer", "mulher", "nina", "menina"), "female"),
    **dict.fromkeys(("m", "male", "males", "man", "men", "boy", "masc", "homme", "mannlich"), "male"),
    **dict.fromkeys(("h", "v", "masculino", "hombre", "homem", "varon", "nino", "menino"), "male"),
    **dict.fromkeys(("unknown", "u", "prefer not to say", "not stated", "desconocido", "desconhecido"), ""),
}
_SPLITS = {
    **dict.fromkeys(("train", "training", "dev", "development", "validation", "entrenamiento", "treino"), "train"),
    **dict.fromkeys(("test", "testing", "holdout", "prueba", "teste"), "test"),
}
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([ .,'’])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_DECIMAL = re.compile(r"[-+]?[\d.,]*?\d([.,])\d+")
_YEARS_AND_MONTHS = re.compile(
    r"(\d{1,3})(?:;(\d{1,2})?(?:[.;](\d{1,2})?)?| ?(?:y|yo|yrs?|years?(?: old)?|anos?)\.?(?: ?(\d{1,2}) ?m[a-z]*)?)"
)
_IN_UNITS = re.compile(r"([\d.,]+) ?(m(?:o|os|ths?|onths?|es|eses)?|w(?:ks?|eeks?)|semanas|d(?:ays?|ias))\.?(?: old)?")
_IN_A_YEAR = {"m": 12, "w": 365.25 / 7, "s": 365.25 / 7, "d": 365.25}
_WHOLE = re.compile(r"(\d+)[.,](?:00?|0{4,})")  # but 1.000 may be a thousand
_NEGATIVE = re.compile(r"\((\d[\d .,'’]*)\)|(\d[\d .,'’]*)-")  # as accounts and some databases write them
# Many diagnoses end in s, so only acronyms and these words for people are taken for plurals.
_PLURAL = re.compile(
    r"([A-Z][A-Z\d]+)s|(?i:(.*[ _-])?(?:(control|patient|case|adult|volunteer|carrier|sibling|relative|paciente|caso|"
    r"adulto|sano)s|(control)es))"
)
_CONTROLS = re.compile(
    r"(?:healthy[ -]?|grupo )?control(?:e?s|[eo])?(?:[ -]?group)?|"
    r"healthy(?: (?:adults|children|volunteers|subjects|participants|ageing|aging|elderly))?|"
    r"hc|td|typical(?:ly[ -]developing)?|"
    r"sanos|low|no[ -]\w+|neg(?:ative)?"
)
_UNDECODED = re.compile("[\ud800-\udfff]")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\ufeff\u2060\xad"))


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """A name without its case, accents and spacing, for matching."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(c))
    return " ".join(bare.replace("_", " ").split())


def is_missing(value: str) -> bool:
    return len(value) < 7 and value.casefold() in _MISSING


def number(value: str) -> float | None:
    """With a decimal point or comma, and perhaps in groups of three digits; None if it is no number."""
    value = _signed(unicodedata.normalize("NFKC", value).replace("−", "-").removesuffix("%").strip())
    if (grouped := _GROUPED.fullmatch(value)) and not undecided_mark(value):
        value = value.replace(grouped[1], "")
    try:
        parsed = float(value.replace(",", "."))
    except ValueError:
        return None
    return parsed if math.isfinite(parsed) and "_" not in value else None


def _signed(value: str) -> str:
    match = value[-1:] in ")-" and _NEGATIVE.fullmatch(value)
    return f"-{match[1] or match[2]}" if match else value


def undecided_mark(value: str) -> str:
    """The mark in 1,234 or 1.234, which may set off decimals or thousands."""
    return match[1] if (match := _EITHER.fullmatch(_signed(value))) else ""


def decimal_mark(value: str) -> str:
    """The decimal mark, if this number shows which it is."""
    match = len(value) < 30 and _DECIMAL.fullmatch(_signed(value))
    return match[1] if match and value.count(match[1]) == 1 and not undecided_mark(value) else ""


@lru_cache(maxsize=256)
def singular(group: str) -> str:
    """ "ADs" is "AD", and "Controls" is "control"."""
    if not (match := _PLURAL.fullmatch(group)):
        return group
    acronym, before, word = match[1], match[2], match[3] or match[4]
    return acronym or (before + word if before else word.lower())


def names_controls(group: str) -> bool:
    return bool(_CONTROLS.fullmatch(fold(group)))


def without_period(name: str) -> str:
    return name.rstrip(".") if name.count(".") == 1 else name


def whole(typed: str) -> str:
    """8.0 and 8.00 are a whole number that passed through a column of floats."""
    return match[1] if typed.endswith("0") and (match := _WHOLE.fullmatch(typed)) else typed


def gender(value: str) -> str:
    if number(value) is not None or fold(value) in ("true", "false", "yes", "no"):
        raise Unreadable(
            f"the gender {quoted(value)} is a code. Say what it means, in the mapping "
            f"(--value gender:{value[:9]}=female).",
            question=True,
        )
    return _GENDERS.get(fold(value).rstrip("."), " ".join(value.casefold().split())[:60])


def is_gender(value: str) -> bool:
    return fold(value) in _GENDERS


def age(value: str) -> float | None:
    """In years, from "71.5", "71 years", "54 months" or "7;08.15"; None if it is no age."""
    if match := _YEARS_AND_MONTHS.fullmatch(fold(value)):
        months, days = int(match[2] or match[4] or 0), int(match[3] or 0)
        years: float | None = round(int(match[1]) + months / 12 + days / 365.25, 2)
    elif (match := _IN_UNITS.fullmatch(fold(value))) and (amount := number(match[1])) is not None:
        years = round(amount / _IN_A_YEAR[match[2][0]], 2)
    else:
        years = number(value)
    return years if years is not None and 0 <= years <= 125 else None


def interviewer_code(typed: str) -> str:
    """A site's code, such as RA2, stays. A name or initials give a code that is the same wherever they are written."""
    words = re.findall(r"[^\W_]+", fold(typed))
    if len(typed) <= 16 and len(words) <= 2 and typed[-1].isdigit():
        return typed.upper()
    name = " ".join(sorted(set(words) - {"dr", "dra", "prof", "mr", "ms", "mrs"}))
    return f"I-{hashlib.sha256(name.encode()).hexdigest()[:4].upper()}"


def order(value: str) -> int:
    position = number(value)
    if position is None or position % 1 or abs(position) >= 2**31:
        raise Unreadable(f"the order {quoted(value)} is not a whole number. Correct it, or leave it empty.")
    return int(position)


def split(value: str) -> str:
    if fold(value) not in _SPLITS:
        raise Unreadable(f"the split {quoted(value)} is neither train nor test. Correct it, or leave it empty.")
    return _SPLITS[fold(value)]


def split_in(name: str) -> str:
    """The split that a folder's or a file's name speaks of, if any."""
    splits = {_SPLITS[word] for word in re.findall("[a-z]+", fold(name)) if word in _SPLITS}
    return splits.pop() if len(splits) == 1 else ""


def seconds(value: str) -> float | None:
    """From "62.5", "1:02.5" or "00:01:02,500"."""
    total = 0.0
    for part in value.split(":"):
        if (amount := number(part)) is None:
            return None
        total = total * 60 + amount
    return round(max(total, 0), 3) if math.isfinite(total) else None


def plain_spaces(value: str) -> str:
    """Without the no-break spaces of web pages, and the NULs that pad some exports."""
    return value.replace("\xa0", " ").replace("\0", "")


def text(value: str) -> str:
    if len(value) > LONGEST_TEXT:
        raise Unreadable(f"the text has more than {LONGEST_TEXT:,} characters. Split it into several samples.")
    if (value := plain_spaces(value)).isascii():
        return value
    if _UNDECODED.search(value):
        raise Unreadable("it holds bytes that are not text. Save the file again as UTF-8.")
    return unicodedata.normalize("NFC", value)


def name(value: str) -> str:
    if len(value) > LONGEST_NAME:
        raise Unreadable(f"a name or id has more than {LONGEST_NAME} characters. Look for a shifted column.")
    value = plain_spaces(value) if value.isascii() else text(value).translate(_INVISIBLE)
    return " ".join(value.split())
