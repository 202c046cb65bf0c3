"""`word-list`: a verbal fluency task, such as naming animals or words that start with P."""

import re
from itertools import pairwise

import numpy as np

from features.extractor import (
    Definition,
    Extractor,
    Material,
    MeasureSet,
    Reads,
    Row,
    Shape,
    Source,
    averaged,
    ratio,
    titles,
)
from features.text.discourse.surface import HAVE_FREQUENCIES
from features.text.language_sample.tally import spoken_words

DEFINITIONS = (
    Definition("items", "Items", "", "Everything that was named, with repetitions. Intrusions are not told apart."),
    Definition("different_items", "Different items", "", "The usual score. A plural counts as its singular."),
    Definition("repetitions", "Repetitions", "", "Items that had been named before."),
    Definition("frequency", "Word frequency", "Zipf", "Mean over different items. 3 is once in a million words."),
    Definition("semantic_similarity", "Semantic similarity of neighbours", "", "Mean cosine of their word vectors."),
    Definition(
        "semantic_order",
        "Semantic similarity beyond chance",
        "",
        "How much more alike neighbours are than any two of the same items.",
    ),
    Definition(
        "semantic_cluster_size",
        "Semantic cluster size",
        "",
        "Items after the first, in runs of neighbours that are more alike than the list's average pair.",
    ),
    Definition("semantic_switches", "Semantic switches", "", "Moves from one such cluster, or lone item, to the next."),
    Definition("phonemic_similarity", "Phonemic similarity of neighbours", "", "1 − edit distance, from the spelling."),
    Definition(
        "phonemic_cluster_size",
        "Phonemic cluster size",
        "",
        "Items after the first, in runs that share their first two or last three letters, or differ in one.",
    ),
    Definition("phonemic_switches", "Phonemic switches", "", "Moves from one such cluster, or lone item, to the next."),
)
LONGEST_ITEM = 3  # words, as in "great white shark"
PROSE = 0.25  # the share of function words, apart from articles and "and", above which a text is no list
_SEPARATOR = re.compile(r"[,;.?!…\n/|]+")
_START_A_REMARK = {"i", "let", "oh", "yo", "no", "eu", "não"}
_JOINERS = {
    "en": {"a", "an", "the", "and", "or"},
    "es": {"el", "la", "los", "las", "un", "una", "y", "e", "o"},
    "pt": {"o", "a", "os", "as", "um", "uma", "e", "ou"},
}


def items_of(text: str, language: str, function_words: set[str]) -> list[str] | None:
    """None for prose. Where punctuation parts the items, one may have several words, and a remark is none."""
    joiners = _JOINERS.get(language, set())
    chunks = [spoken_words(chunk, language) for chunk in _SEPARATOR.split(text)]
    chunks = [words for chunk in chunks if (words := [word for word in chunk if word not in joiners])]

    def grammatical(words: list[str]) -> int:
        return sum(word.partition("'")[0] in function_words or word.endswith("n't") for word in words)

    if sum(grammatical(words) for words in chunks if len(words) > 1) > PROSE * sum(map(len, chunks)):
        return None
    is_punctuated = len(chunks) > 2 and np.median([len(words) for words in chunks]) < 2
    items = []
    for words in chunks:
        if not is_punctuated or len(words) == 1:
            items += words
        elif 2 * grammatical(words) <= len(words) and words[0].partition("'")[0] not in _START_A_REMARK:
            items += [" ".join(words)] if len(words) <= LONGEST_ITEM else words
    return items


def measures(sample: Material) -> Row:
    from language import pipeline

    names = [definition.name for definition in DEFINITIONS]
    items = items_of(sample.text, sample.language, pipeline.load(sample.language).Defaults.stop_words)
    if items is None:
        return dict.fromkeys(names, "It reads like prose, not like a list of words")
    named = set(items)
    different = {item for item in named if not any(item.endswith(s) and item[: -len(s)] in named for s in ("s", "es"))}
    row: Row = dict.fromkeys(names, "Needs 3 items")
    row |= {"items": len(items), "different_items": len(different), "repetitions": len(items) - len(different)}
    if len(items) >= 3:
        vectors = np.array([pipeline.vectors(item.split(), sample.language).sum(axis=0) for item in items], dtype=float)
        row |= _semantic(vectors) | _phonemic(items) | {"frequency": _frequency(different, sample.language)}
    return row


def _frequency(items: set[str], language: str) -> float | str:
    from wordfreq import zipf_frequency

    if language not in HAVE_FREQUENCIES:
        return "No frequencies are known for this language"
    return float(np.mean([zipf_frequency(item, language, minimum=1) for item in sorted(items)]))


def _semantic(vectors: np.ndarray) -> Row:
    """Clusters after Linz et al. 2017. An item without a vector is passed over."""
    lengths = np.linalg.norm(vectors, axis=1)
    units = vectors[lengths > 0] / lengths[lengths > 0, None]
    if (count := len(units)) < 3:
        return {each.name: "Needs 3 items with word vectors" for each in DEFINITIONS if "semantic" in each.name}
    neighbours = np.einsum("ij,ij->i", units[:-1], units[1:])
    any_two = ((units.sum(axis=0) ** 2).sum() - count) / (count * (count - 1))
    similarity = float(neighbours.mean())
    row = {"semantic_similarity": similarity, "semantic_order": similarity - float(any_two)}
    return row | _clusters("semantic", (neighbours > any_two).tolist())


def _phonemic(items: list[str]) -> Row:
    """Clusters after Troyer et al. 1997, as far as spelling shows them."""
    pairs = list(pairwise(item.replace(" ", "")[:40] for item in items))
    distances = [_edit_distance(*pair) for pair in pairs]
    similarity = [1 - distance / max(map(len, pair)) for pair, distance in zip(pairs, distances, strict=True)]
    linked = [a[:2] == b[:2] or a[-3:] == b[-3:] or d <= 1 for (a, b), d in zip(pairs, distances, strict=True)]
    return {"phonemic_similarity": float(np.mean(similarity))} | _clusters("phonemic", linked)


def _clusters(kind: str, linked: list[bool]) -> Row:
    switches = linked.count(False)
    return {f"{kind}_cluster_size": ratio(linked.count(True), switches + 1, ""), f"{kind}_switches": switches}


def _edit_distance(first: str, second: str) -> int:
    above = list(range(len(second) + 1))
    for number, letter in enumerate(first, 1):
        row = [number]
        for place, other in enumerate(second):
            row.append(min(row[-1] + 1, above[place + 1] + 1, above[place] + (letter != other)))
        above = row
    return above[-1]


WORD_LIST = Extractor("word-list", Source.TOKENS, Shape.ITEMS, measures)
MEASURES = MeasureSet(
    "word-list",
    "Word lists (verbal fluency)",
    (WORD_LIST,),
    label=titles(DEFINITIONS),
    reads=Reads.WORD_LISTS,
    definitions=DEFINITIONS,
    pool=averaged,
)
