"""`personal`: the terms of a text, counted apart in its personal and its other sentences (Ortega-Mendoza et al. 2018).

A term is any lower-cased token, so punctuation, slang and emoticons count. Every name begins with its kind:

- `p term`, `q term`: how many personal, and how many other, sentences contain the term;
- `r term`: how often it occurs again within a sentence, so that p + q + r is its count;
- `p `, `q `, with the empty term: how many personal and other sentences there are.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from features.extractor import Extractor, Material, Shape, Source
from features.text.words import folded
from language.annotation import Parse, Tokens

KINDS = "pqr"
_WORDS = {
    "en": "i me mine myself my im",
    "es": "yo me mí mi mis mío mía míos mías mio mia mios mias conmigo",
    "pt": "eu me mim meu minha meus minhas comigo",
    # In other languages morphology decides. These are forms that treebanks often leave without person or number.
    "de": "mein meine meinem meinen meiner meines",
    "fr": "mon ma mes mien mienne miens miennes",
    "it": "mio mia miei mie",
    "nl": "ik me mij mijn mezelf mijzelf",
    "sv": "jag mig min mitt mina",
    "zh": "我",
}
FIRST_PERSON = {language: frozenset(words.split()) for language, words in _WORDS.items()}

# Spanish and Portuguese spell "I" and "she" alike in these (estaba, estaría, esteja), so the tagger can only guess.
_ALSO_THIRD_PERSON = frozenset({"Tense=Imp", "Tense=Pqp", "Mood=Cnd", "Mood=Sub", "Mood=Imp", "VerbForm=Inf"})
_ALSO_THIRD_PERSON_ENDINGS = {"es": ("a", "ó"), "pt": ("a", "disse", "quis", "soube", "trouxe", "coube", "houve")}
_SPANISH_CLITIC = re.compile(r"me(l[aeo]s?)?$")


def sentences(annotation: Tokens, text: str) -> Iterator[tuple[range, bool]]:
    """Each sentence's tokens, and whether it is personal. No sentence runs on over a line break."""
    breaks = {bisect_left(annotation.starts, line_break.start()) for line_break in re.finditer("\n", text)}
    pronouns = FIRST_PERSON.get(annotation.language, frozenset())
    for start, end in pairwise(sorted({0, *annotation.sentence_starts, *breaks, len(annotation.words)})):
        personal = not pronouns.isdisjoint(map(str.lower, annotation.words[start:end]))
        if not personal and isinstance(annotation, Parse):
            personal = any(_inflected_for_speaker(annotation, token) for token in range(start, end))
        yield range(start, end), personal


def _inflected_for_speaker(parse: Parse, token: int) -> bool:
    word, features = parse.words[token].lower(), _features(parse.morphology[token])
    if parse.language not in _ALSO_THIRD_PERSON_ENDINGS:
        # A possessive's plain number is that of the thing possessed, if the possessor's is given too.
        singular = "Number[psor]=Sing" in features or (
            "Number=Sing" in features and "Number[psor]=Plur" not in features
        )
        return singular and not features.isdisjoint(("Person=1", "Person[psor]=1"))
    if parse.language == "pt" and "me" in word.split("-")[1:]:  # lembro-me
        return True
    if parse.language == "es" and " " in parse.lemmas[token] and _SPANISH_CLITIC.search(word):  # ayudarme: ayudar yo
        return True
    return (
        parse.classes[token] in ("VERB", "AUX")
        and features >= {"Person=1", "Number=Sing"}
        and features.isdisjoint(_ALSO_THIRD_PERSON)
        and not word.endswith(_ALSO_THIRD_PERSON_ENDINGS[parse.language])
    )


@cache
def _features(morphology: str) -> frozenset[str]:
    return frozenset(morphology.split("|"))


def term_counts(sample: Material) -> dict[str, int]:
    annotation = sample.tokens if PERSONAL_TERMS.source_in(sample.language) is Source.TOKENS else sample.parse
    terms, names = list(map(folded, annotation.words)), []
    for tokens, personal in sentences(annotation, sample.text):
        kind, seen = "p " if personal else "q ", set()
        names.append(kind)
        for term in terms[tokens.start : tokens.stop]:
            names.append(("r " if term in seen else kind) + term)
            seen.add(term)
    return dict(Counter(names))


PERSONAL_TERMS = Extractor("personal", Source.PARSE, Shape.COUNTS, term_counts, tokens_suffice=("en",))
