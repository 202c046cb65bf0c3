"""From the tallies of one or more samples to the measures that clinicians report."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from features.extractor import (
    UNCHECKED,
    UNMARKED,
    Definition,
    Extractor,
    Material,
    MeasureSet,
    Row,
    Shape,
    Source,
    Use,
    ratio,
)
from features.text.language_sample import vocabulary
from features.text.language_sample.tally import NO_SCHEME, Tally, is_tagged, number_of, tally

BY_CODE = "errors:"  # starts the name of each error code's column
_NO_WORDS, _NO_UTTERANCES = "No words", "No complete and intelligible utterance"
_PER_100 = "per 100 words"
DEFINITIONS = (
    Definition("utterances", "Utterances", "", "The fully intelligible utterances, over which MLU is taken."),
    Definition("mlu_morphemes", "MLU in morphemes", "", "Mean length of utterance, without mazes."),
    Definition("mlu_words", "MLU in words", "", "Mean length of utterance. A contraction is one word."),
    Definition("total_words", "Total words", "", "Words outside mazes, as CLAN's FREQ or SALT counts them."),
    Definition("different_words", "Different words", "", "Different word forms, or different roots in SALT."),
    Definition("different_words_50", "Different words in the first 50", "", "It does not grow with the sample."),
    Definition("different_words_100", "Different words in the first 100", "", "It does not grow with the sample."),
    Definition("vocd", "Vocabulary diversity (vocd's D)", "", "Fitted to all possible draws of 35 to 50 words."),
    Definition("hdd", "Vocabulary diversity (HD-D)", "", "The expected type/token ratio of 42 words drawn at random."),
    Definition("maze_words", "Maze words", "% of words", "Fillers and repeated or revised words, among all words."),
    Definition("intelligibility", "Intelligible utterances", "%", "Utterances with no unintelligible stretch."),
    Definition("errors", "Errors", _PER_100, "Error codes of every kind. Each code also has a column of its own."),
    Definition("omitted_words", "Omitted words", _PER_100, "Words marked with 0 in CHAT, or with * in SALT."),
    Definition("omitted_morphemes", "Omitted bound morphemes", _PER_100, "[* m:0…] in CHAT, or /* in SALT."),
    Definition("verbs_per_utterance", "Verbs per utterance", "", "Main verbs and copulas, without auxiliaries."),
    Definition("clauses_per_utterance", "Clauses per utterance", "", "Finite clauses, or SALT's [SI] codes."),
    Definition("words_per_minute", "Words per minute", "", "Over the timed utterances, or SALT's elapsed time."),
    Definition("morpheme_scheme", "Morpheme scheme", "", "MLUs in morphemes compare only within a scheme.", Use.TEXT),
)
_TITLES = {definition.name: definition.title for definition in DEFINITIONS}
_BY_UTTERANCE = ("utterances", "mlu_morphemes", "mlu_words", "verbs_per_utterance", "clauses_per_utterance")
_ERRORS = ("errors", "omitted_words", "omitted_morphemes")


def row(tallies: Sequence[Tally], without_postcodes: Collection[str] = ()) -> Row:
    unwanted = {number_of(code.strip(" []+").casefold()) for code in without_postcodes}
    parts = [part for each in tallies for part in each["parts"] if unwanted.isdisjoint(part["postcodes"])]
    counts: Counter[str] = Counter()
    errors: Counter[str] = Counter()
    for part in parts:
        counts.update(part["counts"])
        errors.update(part["errors"])
    spoken, tagged = counts["spoken_words"], counts["tagged_utterances"]
    schemes = sorted({each["scheme"] for each in tallies})
    measured: Row = {
        "utterances": counts["utterances"],
        "mlu_morphemes": ratio(counts["morphemes"], tagged, _NO_UTTERANCES),
        "mlu_words": ratio(counts["analysed_words"], counts["utterances"], _NO_UTTERANCES),
        **_vocabulary(np.frombuffer(b"".join(part["words"] for part in parts), dtype=np.uint32)),
        "maze_words": ratio(counts["maze_words"], spoken + counts["maze_words"], _NO_WORDS, 100),
        "intelligibility": ratio(counts["intelligible_utterances"], counts["verbal_utterances"], _NO_WORDS, 100),
        "errors": ratio(errors.total(), spoken, _NO_WORDS, 100),
        "omitted_words": ratio(counts["omitted_words"], spoken, _NO_WORDS, 100),
        "omitted_morphemes": ratio(counts["omitted_morphemes"], spoken, _NO_WORDS, 100),
        "verbs_per_utterance": ratio(counts["verbs"], tagged, _NO_UTTERANCES),
        "clauses_per_utterance": ratio(counts["clauses"], tagged, _NO_UTTERANCES),
        "words_per_minute": ratio(counts["timed_words"], counts["seconds"], "The transcript has no times", 60),
        "morpheme_scheme": " and ".join(schemes),
    }
    if len(schemes) > 1:
        measured["mlu_morphemes"] = "The samples count morphemes in different ways"
    elif schemes == [NO_SCHEME]:
        measured["mlu_morphemes"] = "Outside English, morphemes need a MOR tier or SALT's marks"
    measured |= _withheld(tallies)
    if not isinstance(measured["errors"], str):
        measured |= {BY_CODE + code: 100 * count / spoken for code, count in sorted(errors.items())}
    return measured


def _vocabulary(words: np.ndarray) -> Row:
    _, firsts, frequencies = np.unique(words, return_index=True, return_counts=True)
    measured: Row = {"total_words": len(words), "different_words": len(firsts)}
    for size in (50, 100):
        measured[f"different_words_{size}"] = (
            int((firsts < size).sum()) if len(words) >= size else f"Needs {size} words"
        )
    if len(words) < vocabulary.FEWEST_WORDS:
        return measured | dict.fromkeys(("vocd", "hdd"), f"Needs {vocabulary.FEWEST_WORDS} words")
    ratios = vocabulary.expected_ratios(frequencies)
    return measured | {"vocd": vocabulary.vocd(ratios), "hdd": vocabulary.hdd(ratios)}


def _withheld(tallies: Sequence[Tally]) -> dict[str, str]:
    """Why these transcripts cannot give some of the measures."""
    reasons, marked = {}, {kind for each in tallies for kind in each["marked"]}
    if "mazes" not in marked:
        reasons["maze_words"] = UNMARKED
    if "errors" not in marked:
        reasons |= dict.fromkeys(_ERRORS, UNMARKED)
    from_codes = ("maze_words", "intelligibility", *_ERRORS)
    if not all(each["coded"] for each in tallies):
        reasons |= dict.fromkeys(from_codes, "Needs the codes of CHAT or SALT")
    if not all(each["segmented"] for each in tallies):
        reasons |= dict.fromkeys(_BY_UTTERANCE, "No utterance boundaries are marked")
    if any(each["unchecked"] for each in tallies):
        reasons |= dict.fromkeys((*from_codes, *_BY_UTTERANCE), UNCHECKED)
    return reasons


def fill_in_error_codes(rows: Collection[Row]) -> None:
    """A code that occurs in some rows is 0 in the others that count errors."""
    if "morpheme_scheme" not in next(iter(rows), {}):
        return
    names = sorted({name for each in rows for name in each if name.startswith(BY_CODE)})
    for each in rows:
        absent = each["errors"] if isinstance(each["errors"], str) else 0.0
        each.update({name: each.pop(name, absent) for name in names})


def label(name: str) -> str:
    return _TITLES.get(name) or f"Errors coded {name.removeprefix(BY_CODE)}, {_PER_100}"


def _compute(sample: Material) -> dict[str, Any]:
    counted = tally(sample)
    return {"row": row([counted]), "tally": counted}


def _pool(values: Iterable[dict[str, Any]], without_postcodes: Collection[str] = ()) -> Row:
    return row([value["tally"] for value in values], without_postcodes)


@lru_cache(maxsize=16)
def without(postcodes: frozenset[str]) -> MeasureSet:
    """The same set, leaving out the utterances that have any of these postcodes or SALT codes."""
    return replace(MEASURES, row=lambda value: _pool([value], postcodes), pool=lambda values: _pool(values, postcodes))


LANGUAGE_SAMPLE = Extractor("language-sample", Source.PARSE, Shape.ITEMS, _compute, text_suffices=is_tagged)
MEASURES = MeasureSet(
    "language-sample",
    "Language sample",
    (LANGUAGE_SAMPLE,),
    lambda value: dict(value["row"]),
    label,
    definitions=DEFINITIONS,
    pool=_pool,
)
