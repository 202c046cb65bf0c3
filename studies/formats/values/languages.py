"""Ask about a text that is not in the language it will be analysed in."""

import re
from collections import Counter
from functools import cache
from itertools import chain, islice

from language.catalogue import NAMES, LanguageError, code_of
from studies.formats.records import Problem, Record, quoted
from studies.formats.values.mapping import Mapping, Understanding

DETECTED = "detected"  # the mapping's name for the answers: which language to use for texts that look like each
POSTS_OF_A_TIMELINE = 2
FEWEST_WORDS = 15
COMMON_WORDS = 200  # these make up about half of any running text
_UNSPACED = {"zh", "ja", "ko"}
_WORD = re.compile(r"[^\W\d_]+")


class Check:
    """For one pass over an import's records."""

    def __init__(self, mapping: Mapping, understood: Understanding) -> None:
        self._answers, self._understood = mapping.meanings(DETECTED), understood
        self._posts = Counter[tuple[str, str]]()  # of each person, in the expected language

    def problem(self, record: Record, expected: str) -> Problem | None:
        """A question keeps the text out. If the mapping answers it, the record gets that language instead."""
        if record.language or not record.text:
            return None
        writer = (record.site, record.participant)
        is_post = not (record.story or record.visit or record.turns) and bool(record.date or record.order)
        if seen := other_than(expected, record.text):
            finding = f"the text looks like {NAMES[seen]}"
        elif contradicts(record.stated_languages, expected) and not _reads_as(expected, record.text):
            seen = _code(record.stated_languages[0]) or "other"
            finding = f"the header says {quoted(record.stated_languages[0])}"
        else:
            if is_post:
                self._posts[writer] += 1
            return None
        record.language = _code(self._answers.get(seen, ""))
        self._understood.saw(DETECTED, seen, record.language or None)
        if record.language:
            return None
        answers = " or ".join(f"{DETECTED}:{seen}={code}" for code in (seen, expected) if code in NAMES)
        remedy = f"in a language column or in the mapping (--value {answers})."
        # People switch languages for a post now and then, which says nothing against their timeline's language.
        if is_post and self._posts[writer] >= POSTS_OF_A_TIMELINE:
            kept = f"{finding}, and is analysed as {NAMES[expected]} with its writer's other posts. Say otherwise"
            return record.problem(f"{kept} {remedy}", notice=True)
        asked = f"{finding}, and its site's language is {NAMES[expected]}. Say which language to analyse it in,"
        return Problem(record.file, record.line, f"{asked} {remedy}", question=True)


def _reads_as(code: str, text: str) -> bool:
    words = _WORD.findall(text[:3000].casefold())
    return len(words) >= FEWEST_WORDS and code not in _UNSPACED and _share(words, code) > 0.4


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
