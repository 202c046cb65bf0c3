"""What must be counted while both sides of a conversation are at hand, since the partner's words are never stored."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import Any

Coding = dict[str, Any]
_WORD = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*")


def codings(lines: Sequence[tuple[bool, str, Coding | None]]) -> list[Coding | None]:
    """Each turn's `coding`, from whether it is the participant's, its text, and what its reader coded.

    In a conversation, "length" is the number of its words. In a reply, "echoed" is how many of them the other side
    has just used, and "echoed_pairs" is the same for pairs of neighbours. The partner's own codes are dropped.
    """
    if all(own for own, _, _ in lines):
        return [coding for _, _, coding in lines]
    result: list[Coding | None] = []
    heard: set[str | tuple[str, str]] = set()
    for own, side in groupby(lines, key=lambda line: line[0]):
        said: set[str | tuple[str, str]] = set()
        for _, text, coding in side:
            words = _WORD.findall(text.casefold())
            pairs = list(pairwise(words))
            kept = {name: value for name, value in (coding or {}).items() if own or name == "unchecked"}
            kept["length"] = len(words)
            if heard:
                kept["echoed"] = sum(word in heard for word in words)
                kept["echoed_pairs"] = sum(pair in heard for pair in pairs)
            said.update(words, pairs)
            result.append(kept)
        heard = said
    return result
