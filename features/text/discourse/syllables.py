"""Syllables, estimated from spelling: a vowel, or a group of vowels that the language speaks as one."""

import re
from functools import lru_cache

_NUCLEI = {
    "en": r"[aeiouy]+",
    "es": r"[iuü]?[aeoáéó](?:[iu](?![aeoáéó]))?|[iuü]+(?![íú])|[iuü]?[íú]|^y$",
    "pt": r"(?:(?<=[qg])[uü])?(?:ão|ãe|õe|[aeoáéóâêô][iu](?!nh|[mnrlz](?![aeiouáéíóúãõ]))|ui|iu|[aeiouáéíóúâêôãõà])",
    "it": r"[iu]*[aeoàèéòó](?:[iu](?![aeo]))?|[iuìù]+",
    "de": r"(?:(?<=q)u)?(?:ei|ai|au|äu|eu|ie|aa|ee|oo|[aeiouäöüy])",
    "nl": r"[ëïöü][aeiou]*|[aeiouyáéèó]+",
    "fr": r"é|[ëï][aeiou]*|[aeiouyàâèêîôùûœ]+",
}
# Letters that are written but not spoken, and English vowel pairs that are spoken apart.
_RESPELLED = {
    "en": (
        (r"(?<=[^aeiouy])(?<![^aeiouyl]l)e(?=$|ly$|ful|ments?$|less|ness|thing)", ""),
        (r"(?<=[^aeiouytd])(?<![^aeiouylr]l)ed$", "d"),
        (r"(?<=[^aeiouyscxzg])(?<![cs]h)(?<![^aeiouyl]l)es$", "s"),
        (r"(?<=[^cstgln])i(?=[aou])", "i-"),
        (r"(?<=[^qg])u(?=a)", "u-"),
        (r"(?<=[aeiouy])ing", "-ing"),
    ),
    "fr": ((r"(?<=[^aeiouy])u?es?$", ""), (r"ées?$", "é")),
}
LANGUAGES = frozenset(_NUCLEI)


@lru_cache(maxsize=100_000)
def syllables(word: str, language: str) -> int:
    """Of a lower-cased word. A clitic such as "'s" may have none; anything else has at least one."""
    least = 0 if "'" in word else 1
    if language == "en" and word.startswith("'"):
        return 0
    for pattern, replacement in _RESPELLED.get(language, ()):
        word = re.sub(pattern, replacement, word)
    return max(len(re.findall(_NUCLEI[language], word)), least)
