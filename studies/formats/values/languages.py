"""Notice a text that is not in the language it will be analysed in."""

import re
from functools import cache
from itertools import chain, islice

from language.catalogue import NAMES, LanguageError, code_of

FEWEST_WORDS = 15
COMMON_WORDS = 200  # these make up about half of any running text
_UNSPACED = {"zh", "ja", "ko"}
_WORD = re.compile(r"[^\W\d_]+")


def other_than(expected: str, text: str) -> str:
    """The language whose commonest words fit the text's opening far better than the expected one's, if there is one."""
    words = text[:500].casefold().split()
    if len(words) < FEWEST_WORDS or expected in _UNSPACED or _share(words, expected) > 0.4:
        return ""
    words = list(dict.fromkeys(_WORD.findall(text[:3000].casefold())))  # once each, so that no filler decides
    if len(words) < FEWEST_WORDS or (own := _share(words, expected)) > 0.3:
        return ""
    share, code = max((_share(words, code), code) for code in NAMES if code not in _UNSPACED)
    return code if share > max(0.2, 1.7 * own) and (share - own) * len(words) >= 4 else ""


def contradicts(stated: tuple[str, ...], expected: str) -> bool:
    """Whether a header names languages, and the expected one is not among them."""
    return bool(stated) and expected not in map(_code, stated)


@cache
def _code(spelling: str) -> str:
    try:
        return code_of(spelling[:40])
    except LanguageError:
        return ""


def _share(words: list[str], code: str) -> float:
    return sum(map(_commonest(code).__contains__, words)) / len(words)


@cache
def _commonest(code: str) -> frozenset[str]:
    from wordfreq import available_languages, read_cBpack  # its own readers keep each whole list in memory

    by_frequency = read_cBpack(available_languages("small")[{"hr": "sh"}.get(code, code)])
    return frozenset(islice(chain.from_iterable(by_frequency), COMMON_WORDS))
