"""Tell a slip of the finger from another name."""

import re

from studies.formats.values import fold

SHORTEST_WORD = 4  # a shorter word is a code, and "SLI-A" is not a slip for "SLI-B"
_WORD = re.compile(r"[^\W\d_]+|\d+|[+<>=]|-(?!\w)|(?<!\w)-(?=\d)")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")


def is_typo(one: str, other: str) -> bool:
    """Whether two names differ only in punctuation, or by one letter that is added, changed or swapped in a word."""
    first, second = _words(one), _words(other)
    if fold(one) == fold(other) or not first:
        return False
    if first == second or ("".join(first) == "".join(second) and "".join(first).isalpha()):
        return True
    differing = [(a, b) for a, b in zip(first, second, strict=False) if a != b]
    if len(first) != len(second) or len(differing) != 1:
        return False
    a, b = differing[0]
    if not (a + b).isalpha() or min(len(a), len(b)) < SHORTEST_WORD or a[0] != b[0]:  # "typical" and "atypical"
        return False
    while a and b and a[0] == b[0]:
        a, b = a[1:], b[1:]
    return a[1:] == b or a == b[1:] or a[1:] == b[1:] or (a[:2] == b[:2][::-1] and a[2:] == b[2:])


def _words(name: str) -> list[str]:
    return _WORD.findall(fold(_CAMEL.sub(" ", name)))
