"""What is counted in one sample. Tallies add up over samples, and hold no word: only numbers that stand for them."""

import re
import zlib
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, chain, groupby, pairwise
from typing import Any, TypedDict

from features.extractor import Material
from features.text.discourse.fluency import FILLED_PAUSES
from features.text.discourse.transcript import Transcript
from features.text.language_sample import grammar
from features.text.words import WORD, folded

MOR, UD, SALT, ESTIMATED, NO_SCHEME = "CLAN (MOR)", "UD tags", "SALT", "Estimated", "None"
# A code is the transcriber's free text. Only those that CHAT or SALT define may become the name of a column.
_PARTS = (
    r"[a-z]|ur|uk|per|der|gc|pro|pre|det|sw|base|irr|sub|vsg|vun|allo|ret|rep|(?:0|=|\+\+?)?(?:ed|en|3?s|'s|s'|ing)"
)
_STANDARD_CODE = re.compile(rf"[psnmdf](?::(?:{_PARTS})){{0,3}}|E[A-Z]|EMORPH|EARG|EPRONOUN|ELEXICAL|ECONJ")
_UTTERANCE_ERRORS = frozenset({"gram", "jar", "es", "per", "cir"})


class Part(TypedDict):
    """A run of utterances with the same postcodes."""

    postcodes: list[int]
    counts: dict[str, float]
    errors: dict[str, int]  # by code
    words: bytes  # 32 bits each


class Tally(TypedDict):
    scheme: str  # how the morphemes were counted
    coded: bool  # in CHAT or SALT
    marked: list[str]
    unchecked: bool
    segmented: bool
    parts: list[Part]


class _Utterance:
    __slots__ = ("codes", "seconds", "tokens", "words")

    def __init__(self, codes: dict[str, Any], tokens: range = range(0)) -> None:
        self.codes = codes  # the fields of studies.formats.transcripts.chat_and_salt.Codes
        self.words: list[str] = codes.get("words", "").split()
        self.tokens = tokens  # of the parse
        self.seconds = 0.0


@lru_cache(maxsize=200_000)
def number_of(word: str) -> int:
    return zlib.crc32(folded(word).encode())


def is_tagged(sample: Material) -> bool:
    """Whether it has %mor, and so needs no parse."""
    return _about_the_file(sample) is not None and any("mor" in (turn.coding or {}) for turn in sample.turns)


def tally(sample: Material) -> Tally:
    about = _about_the_file(sample)
    scheme = ESTIMATED
    if about is None:
        utterances, segmented = _plain_utterances(sample)
    else:
        tagged = is_tagged(sample)
        utterances, segmented = list(_coded_utterances(sample, parsed=not tagged)), True
        if tagged:
            scheme = UD if grammar.is_ud(each.codes.get("mor", "") for each in utterances) else MOR
        elif about["convention"] == SALT:
            scheme = SALT
    runs = groupby(utterances, key=lambda utterance: utterance.codes.get("postcodes", []))
    parts = [_part(postcodes, list(run), scheme, sample) for postcodes, run in runs]
    _time(parts, sample, about)
    if scheme in (UD, ESTIMATED) and sample.language != "en":
        scheme = NO_SCHEME
    marked = about["marked"] if about else []
    return Tally(
        scheme=scheme, coded=bool(about), marked=marked, unchecked=sample.unchecked, segmented=segmented, parts=parts
    )


def _about_the_file(sample: Material) -> dict[str, Any] | None:
    """None if the transcript is not coded, or if its text has been edited so that the codes no longer fit it."""
    own = [turn for turn in sample.turns if turn.own]
    if not own or not own[0].coding or len(own) != sample.text.count("\n") + 1:
        return None
    if any(turn.marks is None for turn in own):  # a line that was rewritten has lost its codes
        return None
    return own[0].coding.get("file")


def _coded_utterances(sample: Material, *, parsed: bool) -> Iterator[_Utterance]:
    starts = [0, *accumulate(len(line) + 1 for line in sample.text.split("\n"))] if parsed else []
    for number, turn in enumerate(turn for turn in sample.turns if turn.own):
        codes = turn.coding or {}
        utterance = _Utterance(codes)
        if turn.start is not None and turn.end is not None:
            utterance.seconds = turn.end - turn.start
        if parsed:
            first, last = (bisect_left(sample.parse.starts, start) for start in starts[number : number + 2])
            utterance.tokens = range(first, last)
        yield utterance
        yield from map(_Utterance, codes.get("wordless", ()))


def _plain_utterances(sample: Material) -> tuple[list[_Utterance], bool]:
    """Its sentences, and whether it marks any."""
    text = Transcript.as_transcribed(sample)
    utterances = []
    for sentence in text.sentences or ([range(len(text.tokens))] if text.tokens else []):
        first, last = text.tokens[sentence[0]], text.tokens[sentence[-1]]
        start, end = text.parse.starts[first], text.parse.starts[last] + len(text.parse.words[last])
        words = spoken_words(sample.text[start:end], sample.language)
        utterances.append(_Utterance({"words": " ".join(words)}, range(first, last + 1)))
    return utterances, bool(text.sentences)


def spoken_words(text: str, language: str) -> list[str]:
    """Without fillers."""
    filler = re.compile(FILLED_PAUSES.get(language, ""))
    return [word for word in WORD.findall(folded(text)) if not filler.fullmatch(word)]


def _part(postcodes: list[str], utterances: list[_Utterance], scheme: str, sample: Material) -> Part:
    verbal = [each for each in utterances if each.words or "unintelligible" in each.codes]
    intelligible = [each for each in verbal if "unintelligible" not in each.codes]
    analysed = [] if "mlue" in postcodes else intelligible
    if scheme == SALT:
        analysed = [each for each in analysed if "incomplete" not in each.codes]
    structures = [_grammar(each, scheme, sample) for each in analysed]
    tagged = [each for each, structure in zip(analysed, structures, strict=True) if structure.morphemes]
    timed = [each for each in verbal if each.seconds > 0]
    counts = {
        "verbal_utterances": len(verbal),
        "intelligible_utterances": len(intelligible),
        "utterances": len(analysed) - _completions(utterances) if analysed else 0,
        "tagged_utterances": len(tagged) - _completions(tagged),
        "spoken_words": sum(len(each.words) for each in verbal),
        "analysed_words": sum(len(each.words) for each in analysed),
        "timed_words": sum(len(each.words) for each in timed),
        "seconds": sum(each.seconds for each in timed),
    }
    counts |= dict(zip(grammar.Grammar._fields, map(sum, zip(*structures, strict=True)), strict=False))
    for name in ("maze_words", "omitted_words", "omitted_morphemes"):
        counts[name] = sum(each.codes[name] for each in utterances if name in each.codes)
    coded = (each.codes for each in utterances if postcodes or "errors" in each.codes)
    # SALT takes its counts of words from the utterances that it analyses. CLAN does so for MLU alone.
    vocabulary = chain.from_iterable(each.words for each in (analysed if scheme == SALT else verbal))
    return Part(
        postcodes=[number_of(code) for code in postcodes],
        counts=counts,
        errors=dict(Counter(chain.from_iterable(map(_error_codes, coded)))),
        words=array("I", map(number_of, vocabulary)).tobytes(),
    )


def _completions(utterances: list[_Utterance]) -> int:
    """How many finish the broken-off one before them, and so are one utterance with it."""
    return sum(
        "incomplete" in first.codes and "unintelligible" not in first.codes | second.codes
        for first, second in pairwise(utterances)
        if "completes" in second.codes
    )


def _grammar(utterance: _Utterance, scheme: str, sample: Material) -> grammar.Grammar:
    """Without morphemes, if the utterance lacks the %mor tier that the others have."""
    codes, words = utterance.codes, len(utterance.words)
    if scheme == MOR:
        return grammar.of_mor(codes.get("mor", ""))
    if scheme == UD:
        return grammar.of_ud(codes.get("mor", ""))
    bound, verbs, clauses = grammar.of_parse(sample.parse, utterance.tokens)
    if scheme == SALT:
        return grammar.Grammar(words + codes.get("bound_morphemes", 0), verbs, codes.get("clauses", clauses))
    return grammar.Grammar(words + bound, verbs, clauses)


def _error_codes(codes: dict[str, Any]) -> list[str]:
    named = [code if _STANDARD_CODE.fullmatch(code) else "other" for code in codes.get("errors", ())]
    return named + [code for code in codes.get("postcodes", ()) if code in _UTTERANCE_ERRORS]


def _time(parts: list[Part], sample: Material, about: dict[str, Any] | None) -> None:
    """CHAT times each utterance. SALT times the whole transcript, and a plain one has the times of its turns."""
    if about and about["convention"] == SALT:
        words = sum(part["counts"].get(name, 0) for part in parts for name in ("spoken_words", "maze_words"))
        seconds = about["elapsed"] or 0
    elif about is None:
        own, words, seconds = [turn for turn in sample.turns if turn.own], 0, 0
        for turn, line in zip(own, sample.text.split("\n"), strict=False):
            if turn.start is not None and turn.end is not None and turn.end > turn.start:
                words, seconds = words + len(spoken_words(line, sample.language)), seconds + turn.end - turn.start
    else:
        return
    for part in parts:
        part["counts"] |= {"timed_words": 0, "seconds": 0}
    parts.append(Part(postcodes=[], counts={"timed_words": words, "seconds": seconds}, errors={}, words=b""))
