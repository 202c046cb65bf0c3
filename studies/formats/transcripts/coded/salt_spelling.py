"""SALT writes a stem and its bound morphemes apart. This puts them together again, as the word was said."""

import re

_SHORT_SYLLABLE = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]")
_NEGATIONS = {"can": "can't", "will": "won't", "shall": "shan't"}
_STRESSED_ENDING = re.compile(r"[áéóú](?=[ns]$)|(?<![aeo])í(?=[ns]$)")
_UNACCENTED = str.maketrans("áéíóú", "aeiou")


def english(word: str, ending: str) -> str:
    stem = word.casefold()
    consonant_y = len(stem) > 1 and stem[-1] == "y" and stem[-2] not in "aeiou"
    if ending in ("z", "'z", "'us"):
        return word + ("'" if stem.endswith("s") and ending == "z" else "s" if stem == "it" else "'s")
    if ending in ("n't", "'nt", "'t"):
        return word[0] + _NEGATIONS[stem][1:] if stem in _NEGATIONS else f"{word}n't"
    if ending in ("h's", "d's", "d'd", "h'd"):  # the letter tells has, does, did and had from is and would
        return word + ending[1:]
    if ending in ("s", "3s"):
        hissing = stem.endswith(("s", "x", "z", "sh", "ch")) or stem in ("go", "do")
        return f"{word[:-1]}ies" if consonant_y else word + ("es" if hissing else "s")
    if ending in ("ly", "y") and stem.endswith("le"):
        return f"{word[:-1]}y"
    if ending in ("ed", "ing", "er", "est", "en", "y"):
        if stem.endswith("e") and not (ending == "ing" and (stem.endswith("ee") or stem == "be")):
            return word[:-1] + ending
        if consonant_y and ending != "ing":
            return f"{word[:-1]}i{ending}"
        if _SHORT_SYLLABLE.fullmatch(stem):
            return word + word[-1] + ending
    return word + ending


def spanish(word: str, ending: str) -> str:
    last = word[-1:].casefold()
    if ending in ("s", "es"):
        if last in "aeiouáéó":
            return f"{word}s"
        if last == "z":
            return f"{word[:-1]}ces"
        return _STRESSED_ENDING.sub(lambda vowel: vowel[0].translate(_UNACCENTED), word) + "es"
    if ending[0] in "aeiou" and last in "aeo":  # perro/ito
        word = word[:-1]
    if ending[0] in "ei" and last in "ao":  # vaca/ita, amigo/ito
        word = re.sub("c$", "qu", re.sub("g$", "gu", word))
    return word + ending
