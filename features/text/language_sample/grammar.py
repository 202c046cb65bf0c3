"""An utterance's morphemes, verbs and clauses, from its %mor tier or from a parse."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from language.annotation import Parse

# Tags that only one of the two kinds of tier uses.
_UD_TAGS = frozenset({"noun", "verb", "pron", "propn", "adp", "intj", "cconj", "sconj"})
_MOR_TAGS = frozenset({"n", "v", "pro", "prep", "co", "coord", "cop"})
_NOT_WORDS = frozenset({"cm", "beg", "end", "bq", "eq", "bq2", "eq2", "punct", "unk"})
_COUNTED_SUFFIX = re.compile(r"-(?:PL|POSS|PAST|PASTP|PRESP)(?![A-Z])")
_COUNTED_CLITIC = re.compile(r"(?:n|pro:\w+)\|.*~aux\||(?:mod|aux)\|.*~neg\|")
_FUSED_TENSE = re.compile(r"&(?:1S|3S|13S|PAST|PRES|COND)(?![A-Z])")
_AUXILIARY_RELATIONS = frozenset({"aux", "auxpass", "aux:pass"})


class Grammar(NamedTuple):
    morphemes: int
    verbs: int  # main verbs and copulas
    clauses: int  # those with a finite verb


class _Role(NamedTuple):
    """What a word does in its clause."""

    is_verb: bool = False  # a main verb, a participle or a copula
    starts_a_clause: bool = False  # unless an auxiliary or "to" awaits it
    is_tensed: bool = False  # it starts a clause in any case
    awaits_a_verb: bool = False


def is_ud(tiers: Iterable[str]) -> bool:
    """Whether a transcript was tagged with Universal Dependencies, as TalkBank has done since 2024, or with MOR."""
    tags = (word.partition("|")[0].partition(":")[0] for tier in tiers for word in tier.split())
    return next((tag in _UD_TAGS for tag in tags if tag in _UD_TAGS or tag in _MOR_TAGS), False)


def of_mor(tier: str) -> Grammar:
    morphemes = verbs = clauses = 0
    begun = False  # an auxiliary or "to" awaits its verb
    for word in tier.split():
        count, roles = _mor_word(word)
        morphemes += count
        for is_verb, starts_a_clause, is_tensed, awaits_a_verb in roles:
            clauses += is_tensed or (starts_a_clause and not begun)
            verbs += is_verb
            begun = awaits_a_verb
    return Grammar(morphemes, verbs, clauses)


@lru_cache(maxsize=100_000)
def _mor_word(word: str) -> tuple[int, tuple[_Role, ...]]:
    """As CLAN of February 2025 counts. Unlike Brown, it adds nothing for -3S, or for a contracted copula or modal."""
    parts = _parts(word.partition("^")[0])
    roles = (_mor_role(tag, rest) for tag, rest in parts)
    morphemes = 0
    if parts:
        morphemes = 1 + bool(_COUNTED_CLITIC.match(word)) + len(_COUNTED_SUFFIX.findall(parts[0][1]))
    return morphemes, tuple(role for role in roles if role is not None)


def _parts(word: str) -> list[tuple[str, str]]:
    """The tag and the rest, of a word and of each of its clitics. Omitted words and punctuation have none."""
    parts = (part.partition("|") for part in re.split(r"[~$]", word))
    return [(tag, rest) for tag, _, rest in parts if rest and tag not in _NOT_WORDS and not tag.startswith("0")]


def _mor_role(tag: str, rest: str) -> _Role | None:
    tag = tag.rpartition("#")[2]
    if tag in ("aux", "mod", "mod:aux", "v:aux"):
        return _Role(starts_a_clause=True, is_tensed=bool(_FUSED_TENSE.search(rest)), awaits_a_verb=True)
    if tag in ("v", "cop", "v:cop"):
        return _Role(is_verb=True, starts_a_clause=True)
    if tag in ("conj", "coord", "rel", "pro:rel", "comp"):
        return _Role()
    return {"part": _Role(is_verb=True), "inf": _Role(awaits_a_verb=True)}.get(tag)


def of_ud(tier: str) -> Grammar:
    """The same inflections and clitics count as in a MOR tier, so the morphemes hold for English alone."""
    parts = [part for word in tier.split() for part in _ud_word(word)]
    verbs = 0
    for place, (tag, _, _) in enumerate(parts):
        is_copula = tag == "aux" and not any(later[0] in ("verb", "aux") for later in parts[place + 1 : place + 4])
        verbs += tag == "verb" or is_copula
    return Grammar(sum(count for _, count, _ in parts), verbs, sum(finite for _, _, finite in parts))


@lru_cache(maxsize=100_000)
def _ud_word(word: str) -> tuple[tuple[str, int, bool], ...]:
    """For the word and each clitic: its tag, its morphemes, and whether it is a finite verb."""
    parts: list[tuple[str, int, bool]] = []
    for tag, rest in _parts(word):
        lemma, *listed = rest.split("-")
        features = set(listed)
        if "irr" in features:
            inflected = False
        elif tag in ("noun", "propn"):
            inflected = bool(features & {"Plur", "Ger"})
        else:
            inflected = tag == "verb" and bool(features & {"Part", "Ger", "Past"})
        stem = not parts or lemma in ("be", "have", "not", "s", "'s")
        parts.append((tag, stem + inflected, tag in ("verb", "aux") and "Fin" in features))
    return tuple(parts)


def of_parse(parse: Parse, tokens: Iterable[int]) -> Grammar:
    """The morphemes are those beyond one a word, estimated for English."""
    bound = verbs = clauses = 0
    for token in tokens:
        word_class = parse.classes[token]
        if word_class in ("VERB", "AUX"):
            verbs += parse.relations[token] not in _AUXILIARY_RELATIONS
            clauses += "VerbForm=Fin" in parse.morphology[token]
        if parse.language == "en":
            bound += _bound_morphemes(parse, token)
    return Grammar(bound, verbs, clauses)


def _bound_morphemes(parse: Parse, token: int) -> int:
    """Those that CLAN would count in a MOR tier."""
    word, lemma = parse.words[token].lower().replace("’", "'"), parse.lemmas[token].lower()
    word_class, relation = parse.classes[token], parse.relations[token]
    if word == "n't":
        return int(parse.relations[token - 1] in _AUXILIARY_RELATIONS or parse.lemmas[token - 1] != "be")
    if word in ("'s", "'re", "'m", "'ve"):
        return int(relation in _AUXILIARY_RELATIONS or relation == "case")
    if word_class in ("NOUN", "PROPN"):
        return int(word.endswith("s") and "Number=Plur" in parse.morphology[token] and word != lemma)
    return int(word_class in ("VERB", "AUX") and word != lemma and (word.endswith(("ing", "ed")) or word == "gon"))
