"""Word error, and words given to the wrong speaker, against a corrected transcript."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import permutations
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from language.recognition.words import is_filler

Spoken = list[tuple[str, str]]  # (speaker, word)
_DIGITS = "zero one two three four five six seven eight nine ten"
_SPELLINGS = {"okay": "ok", "alright": "all right", "gonna": "going to", "wanna": "want to", "kinda": "kind of"} | {
    name: str(number) for number, name in enumerate(_DIGITS.split())
}


def normalised(text: str, language: str = "en") -> list[str]:
    """Without case, punctuation or fillers, which the references keep unevenly."""
    words = re.findall(r"\w+(?:'\w+)?", text.casefold().replace("’", "'"))
    return " ".join(_SPELLINGS.get(word, word) for word in words if not is_filler(word, language)).split()


def reference_lines(path: Path) -> list[tuple[str, str]]:
    parts = re.split(r"^\s*([DP])[:;]", path.read_text(encoding="utf-8-sig"), flags=re.MULTILINE)
    return [(speaker, " ".join(text.split())) for speaker, text in zip(parts[1::2], parts[2::2], strict=True)]


def spoken(lines: Sequence[tuple[str, str]]) -> Spoken:
    return [(speaker, word) for speaker, text in lines for word in normalised(text)]


def errors(reference: Sequence[str], heard: Sequence[str]) -> int:
    return Levenshtein.distance(reference, heard)


def covered(reference: Sequence[str], heard: Sequence[str]) -> int:
    """How many of the reference's words an excerpt from the beginning covers, since the references have no times."""
    lengths = range(min(len(heard) // 2, len(reference)), min(2 * len(heard), len(reference)) + 1)
    return min(lengths, key=lambda length: errors(reference[:length], heard))


def speaker_errors(reference: Spoken, heard: Spoken) -> tuple[int, int, dict[str, str]]:
    """Words with the wrong speaker, of the words that were recognised rightly, and who is who."""
    pairs: Counter[tuple[str, str]] = Counter()
    for block in Levenshtein.opcodes([word for _, word in reference], [word for _, word in heard]):
        if block.tag == "equal":
            truths, guesses = reference[block.src_start : block.src_end], heard[block.dest_start : block.dest_end]
            pairs.update((truth[0], guess[0]) for truth, guess in zip(truths, guesses, strict=True))
    true, guessed = sorted({pair[0] for pair in pairs}), sorted({pair[1] for pair in pairs})
    matchings = [dict(zip(true, order, strict=True)) for order in permutations(guessed + [""] * len(true), len(true))]
    best = max(matchings, key=lambda matching: sum(pairs[pair] for pair in matching.items()))
    return pairs.total() - sum(pairs[pair] for pair in best.items()), pairs.total(), best
