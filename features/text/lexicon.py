"""`lexicon`: a text's number of words, and how many fall in each built-in category of function words."""

import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any

from features.extractor import Definition, Extractor, Material, MeasureSet, Shape, Source, titles
from features.text.dictionary import WORDS, Dictionary
from features.text.sequence import SEQUENCE, written

CATEGORIES = {
    "first_singular": "First person singular",
    "first_plural": "First person plural",
    "second_person": "Second person",
    "third_person": "Third person",
    "impersonal": "Impersonal pronouns",
    "articles": "Articles",
    "prepositions": "Prepositions",
    "conjunctions": "Conjunctions",
    "negations": "Negations",
    "quantifiers": "Quantifiers",
    "questions": "Question words",
    "absolutist": "Absolutist words",
    "tentative": "Tentative words",
    "past": "Past tense",
    "present": "Present tense",
    "future": "Future tense",
}


@cache
def built_in() -> dict[str, Dictionary]:
    """By language."""
    lists = tomllib.loads(files(__package__).joinpath("function_words.toml").read_text("utf-8"))
    return {
        language: Dictionary(
            list(CATEGORIES), [(word.replace("_", " "), [name]) for name in CATEGORIES for word in words[name].split()]
        )
        for language, words in lists.items()
    }


def category_counts(sample: Material) -> dict[str, int]:
    """Empty in a language without built-in categories."""
    dictionary = built_in().get(sample.language)
    return dictionary.count(written(sample).split()) if dictionary else {}


def _percentages(counts: dict[str, int], categories: Iterable[str]) -> dict[str, Any]:
    if not counts.get(WORDS):
        return {WORDS: counts.get(WORDS, "no built-in categories")} | dict.fromkeys(categories, "no words")
    return {WORDS: counts[WORDS]} | {name: 100 * counts.get(name, 0) / counts[WORDS] for name in categories}


def measures_of(dictionary: Dictionary) -> MeasureSet:
    """The same set, with a study's own categories."""
    return MeasureSet(
        MEASURES.key,
        MEASURES.title,
        (SEQUENCE,),
        lambda text: _percentages(dictionary.count(text.split()), dictionary.categories),
    )


DEFINITIONS = (
    Definition(WORDS, "Words looked up", "", "The words as a dictionary splits them, of which the rest are shares."),
    *(Definition(name, title, "% of words", "From the built-in lists.") for name, title in CATEGORIES.items()),
)
LEXICON = Extractor("lexicon", Source.TOKENS, Shape.COUNTS, category_counts)
# With SEQUENCE, the job that computes this set also serves a study's own dictionary.
MEASURES = MeasureSet(
    "lexicon",
    "Word categories, in percent of words",
    (LEXICON, SEQUENCE),
    lambda counts, _: _percentages(counts, CATEGORIES),
    titles(DEFINITIONS),
    definitions=DEFINITIONS,
)
