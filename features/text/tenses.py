"""`tenses`: how many finite verbs are in the past, the present and the future, by the parser's morphology."""

from collections import Counter

from features.extractor import Extractor, Material, Shape, Source

_TENSES = {"Past": "past", "Imp": "past", "Pqp": "past", "Pres": "present", "Fut": "future"}
# The verbs that form the future with an infinitive.
_FUTURE = {
    "en": ("will", "shall"),
    "es": ("ir",),
    "pt": ("ir",),
    "fr": ("aller",),
    "de": ("werden",),
    "nl": ("zullen",),
    "da": ("ville", "skulle"),
    "nb": ("ville", "skulle"),
    "sv": ("ska", "skola"),
}


def tense_counts(sample: Material) -> dict[str, int]:
    parse, counts = sample.parse, Counter[str]()
    features = [dict(pair.split("=", 1) for pair in each.split("|") if pair) for each in parse.morphology]
    infinitives = {place for place, each in enumerate(features) if each.get("VerbForm") == "Inf"}
    governors = {parse.heads[place] for place in infinitives}
    for place, each in enumerate(features):
        if parse.classes[place] not in ("VERB", "AUX") or each.get("VerbForm", "Fin") != "Fin":
            continue
        tense = _TENSES.get(each.get("Tense", ""))
        with_infinitive = place in governors or parse.heads[place] in infinitives
        if tense != "past" and with_infinitive and parse.lemmas[place].lower() in _FUTURE.get(sample.language, ()):
            tense = "future"
        if tense:
            counts[tense] += 1
    return dict(counts)


TENSES = Extractor("tenses", Source.PARSE, Shape.COUNTS, tense_counts)
