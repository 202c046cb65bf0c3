"""Sentences in which a term is used, looked up when they are shown. No run stores them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import QuerySet

from features import cache
from features.extractor import Source
from features.text.annotations import PARSE, TOKENS
from features.text.personal import PERSONAL_TERMS, sentences, term_of
from language.annotation import Parse, Tokens
from studies.models import Sample

EACH_KIND = 3
REACH = 14  # tokens on either side
MOST_SEARCHED, MOST_OPENED = 20_000, 100  # samples


@dataclass(frozen=True)
class Context:
    language: str
    before: str
    term: str
    after: str


def find(term: str, samples: QuerySet[Sample]) -> dict[str, list[Context]]:
    """A few "personal" and a few "other" sentences with the term, each by a different person."""
    found: dict[str, dict[int, Context]] = {"personal": {}, "other": {}}
    # Digests are random, so this order favours no person or time, and is the same at every visit.
    texts = samples.exclude(digest="").order_by("digest").values_list("pk", "participant", "redacted")[:MOST_SEARCHED]
    opened, likely = 0, _likely(term)
    for sample, person, text in texts.iterator(500):
        wanting = [kind for kind, own in found.items() if len(own) < EACH_KIND]
        if not wanting or opened == MOST_OPENED:
            break
        if likely.search(term_of(text or "")) and any(person not in found[kind] for kind in wanting):
            opened += 1
            for kind, context in _within(sample, text or "", term):
                if kind in wanting:
                    found[kind].setdefault(person, context)
    return {kind: list(own.values()) for kind, own in found.items()}


def _likely(term: str) -> re.Pattern[str]:
    """Only the cached tokens can tell for sure. This passes over "art" in "party", but not "ca" or "n't" in "can't"."""
    opens = "" if "'" in term or term == "nt" or not term[0].isalpha() else "(?<![a-z])"
    closes = "(?:n'?t|(?![a-z]))" if term[-1].isalpha() else ""
    return re.compile(opens + re.escape(term) + closes)


def _within(sample: int, text: str, term: str) -> Iterator[tuple[str, Context]]:
    for basis in list(cache.bases(Sample.objects.filter(pk=sample))):
        parsed = PERSONAL_TERMS.source_in(basis.language) is Source.PARSE
        stored = next(cache.values([basis], PARSE if parsed else TOKENS))
        if stored is None:  # the text has changed since it was analysed
            return
        annotation = Parse(**stored) if parsed else Tokens(**stored)
        words, starts = annotation.words, annotation.starts
        for tokens, personal in sentences(annotation, text):
            if (at := next((n for n in tokens if term_of(words[n]) == term), None)) is not None:
                first, last = max(tokens[0], at - REACH), min(tokens[-1], at + REACH)
                before = "… " * (first > tokens[0]) + text[starts[first] : starts[at]]
                after = text[starts[at] + len(words[at]) : starts[last] + len(words[last])] + " …" * (last < tokens[-1])
                yield "personal" if personal else "other", Context(basis.language, before, words[at], after)
