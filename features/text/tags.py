"""`tags`: how often each narrow tag occurs (Allende-Cid et al. 2019).

A narrow tag is a word class with its morphology, `NOUN|Gender=Masc|Number=Sing`. Its meta tag is the class alone.
"""

from collections import Counter
from functools import cache

from features.extractor import Extractor, Material, MeasureSet, Shape, Source

CLASSES = {
    "ADJ": "Adjective",
    "ADP": "Preposition",
    "ADV": "Adverb",
    "AUX": "Auxiliary",
    "CCONJ": "Coordinating conjunction",
    "DET": "Determiner",
    "INTJ": "Interjection",
    "NOUN": "Noun",
    "NUM": "Numeral",
    "PART": "Particle",
    "PRON": "Pronoun",
    "PROPN": "Proper noun",
    "PUNCT": "Punctuation",
    "SCONJ": "Subordinating conjunction",
    "SYM": "Symbol",
    "VERB": "Verb",
    "X": "Other",
}


def _names(listing: str) -> dict[str, str]:
    return dict(entry.strip().split(" ", 1) for entry in listing.split(","))


# The features that a narrow tag keeps, in its order.
FEATURES = {
    "PronType": _names(
        "Prs personal, Art article, Dem demonstrative, Ind indefinite, Int interrogative, Rel relative, "
        "Neg negative, Tot total, Emp emphatic, Exc exclamative, Rcp reciprocal"
    ),
    "Definite": _names("Def definite, Ind indefinite"),
    "Poss": _names("Yes possessive"),
    "Reflex": _names("Yes reflexive"),
    "NumType": _names("Card cardinal, Ord ordinal, Mult multiplicative, Frac fraction"),
    "Degree": _names("Pos plain, Cmp comparative, Sup superlative, Abs absolute superlative"),
    "Polarity": _names("Neg negative, Pos affirmative"),
    "VerbForm": _names("Fin finite, Inf infinitive, Part participle, Ger gerund"),
    "Mood": _names("Ind indicative, Sub subjunctive, Imp imperative, Cnd conditional"),
    "Tense": _names("Pres present, Past past, Imp imperfect, Fut future, Pqp pluperfect"),
    "Person": _names("1 first person, 2 second person, 3 third person"),
    "Gender": _names("Masc masculine, Fem feminine, Neut neuter, Com common gender"),
    "Number": _names("Sing singular, Plur plural"),
    "Case": _names("Nom nominative, Acc accusative, Dat dative, Gen genitive"),
}


@cache
def narrow_tag(word_class: str, morphology: str) -> str:
    features = dict(feature.split("=", 1) for feature in morphology.split("|") if feature)
    kept = [f"{name}={features[name]}" for name in FEATURES if name in features]
    return "|".join([word_class if word_class in CLASSES else "X", *kept])


def meta_tag(narrow: str) -> str:
    return narrow.partition("|")[0]


def describe(tag: str) -> str:
    """A meta or narrow tag in words: "Noun, masculine, singular"."""
    word_class, *features = tag.split("|")
    words = [
        " or ".join(FEATURES[name].get(value, f"{name.lower()} {value}") for value in values.split(","))
        for name, values in (feature.split("=") for feature in features)
    ]
    return ", ".join([CLASSES[word_class], *words])


def narrow_counts(sample: Material) -> dict[str, int]:
    return dict(Counter(map(narrow_tag, sample.parse.classes, sample.parse.morphology)))


def _row(narrow: dict[str, int]) -> dict[str, int]:
    meta = dict.fromkeys(CLASSES, 0)
    for tag, count in narrow.items():
        meta[meta_tag(tag)] += count
    return {"tags": sum(meta.values()), **meta, **{f"narrow:{tag}": count for tag, count in narrow.items()}}


def _label(name: str) -> str:
    if name == "tags":
        return "All tags"
    return describe(name.removeprefix("narrow:")) + (" (all forms)" if name in CLASSES else "")


TAGS = Extractor("tags", Source.PARSE, Shape.COUNTS, narrow_counts)
MEASURES = MeasureSet("pos", "Counts of meta tags and narrow tags", (TAGS,), _row, _label, total="tags")
