"""`tag-sequences`: how often each word class occurs, alone and in runs of two and three within a sentence.

Verbs and pronouns keep their form, so "him go" and "he goes" differ. The start and end of a sentence count as classes.
"""

from collections import Counter
from functools import lru_cache

from features.extractor import Extractor, Material, Shape, Source

START, END = "START", "END"
LONGEST = 3
_WITH_FORM = ("VERB", "AUX", "PRON")
_FORMS = ("Case", "Mood", "Person", "Tense", "VerbForm")


@lru_cache(maxsize=4096)
def _tag(word_class: str, morphology: str) -> str:
    if word_class not in _WITH_FORM:
        return word_class
    stated = (feature.partition("=") for feature in morphology.split("|"))
    return ".".join([word_class, *(value for name, _, value in stated if name in _FORMS)])


def sequence_counts(sample: Material) -> dict[str, int]:
    parse, counts = sample.parse, Counter[str]()
    for sentence in parse.sentences():
        if words := [_tag(parse.classes[n], parse.morphology[n]) for n in sentence if parse.classes[n] != "PUNCT"]:
            tags = [START, *words, END]
            for length in range(1, LONGEST + 1):
                counts.update(" ".join(tags[start : start + length]) for start in range(len(tags) - length + 1))
    return dict(counts)


TAG_SEQUENCES = Extractor("tag-sequences", Source.PARSE, Shape.COUNTS, sequence_counts)
