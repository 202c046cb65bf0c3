"""Look up a pattern or a term in the texts that a run read and a user may be quoted. No passage is stored."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from django.db.models import QuerySet

from features import cache
from features.extractor import Extractor, Source
from features.text import personal, sequence
from features.text.annotations import PARSE, TOKENS
from features.text.sequence import Word
from features.text.words import NGRAMS, WORDS, folded
from jobs.batches import batched
from language.annotation import Parse, Tokens
from modeling.models import Run
from modeling.representations.patterns.matching import SLOT
from modeling.runs import cohorts, snapshot
from studies.access import Access, Right
from studies.models import Sample
from studies.storage.page_cache import cached_until_write

SHOWN_AT_FIRST, SHOWN_A_TERM, MOST_SHOWN = 5, 3, 200
REACH = 14  # words on either side
MOST_SEARCHED = 20_000  # samples


class Context(NamedTuple):
    sample: int
    language: str
    before: str
    match: str
    after: str


class _Search(NamedTuple):
    words: Sequence[str]
    extractor: Extractor
    occurs: Callable[[Any], object]  # asks the extractor's cached value, so that only texts with a match are opened
    sentences: Callable[[Tokens, str], Iterator[list[Word]]]


@cached_until_write(64)
def of_pattern(
    run: Run, quotable: QuerySet[Sample], pattern: str, label: int, gender: str, count: int
) -> list[Context]:
    """From people of this class, and of this gender if one is named."""
    any_word, parts = rf"(?!{re.escape(sequence.BREAK)} )\S+", pattern.split()
    wanted = re.compile(" " + " ".join(any_word if part == SLOT else re.escape(part) for part in parts) + " ")
    search = _Search(
        parts, sequence.SEQUENCE, lambda text: wanted.search(f" {text} "), lambda tokens, _: sequence.sentences(tokens)
    )
    return _a_few(_one_a_person(search, run, quotable, label, gender), count)


@cached_until_write(64)
def of_term(
    run: Run, quotable: QuerySet[Sample], term: str, label: int, count: int, *, in_personal: bool
) -> list[Context]:
    """From this class's personal sentences, or from its other ones."""

    def sentences(tokens: Tokens, text: str) -> Iterator[list[Word]]:
        words, starts = tokens.words, tokens.starts
        for sentence, is_personal in personal.sentences(tokens, text):
            if is_personal == in_personal:
                yield [Word(folded(words[n]), starts[n], starts[n] + len(words[n])) for n in sentence]

    name = f"{'p' if in_personal else 'q'} {term}"
    search = _Search([term], personal.PERSONAL_TERMS, lambda counts: name in counts, sentences)
    return _a_few(_one_a_person(search, run, quotable, label), count)


@cached_until_write(64)
def of_words(run: Run, quotable: QuerySet[Sample], term: str, label: int, count: int) -> list[Context]:
    """A word or a pair of neighbours, as the run counted them, from people of this class."""

    def sentences(tokens: Tokens, _: str) -> Iterator[list[Word]]:
        for sentence in tokens.sentences():
            words = [(tokens.words[n], tokens.starts[n]) for n in sentence]
            yield [Word(folded(word), at, at + len(word)) for word, at in words if any(map(str.isalnum, word))]

    counted = NGRAMS if NGRAMS in snapshot.extractors_of(run) else WORDS
    search = _Search(term.split(), counted, lambda counts: term in counts, sentences)
    return _a_few(_one_a_person(search, run, quotable, label), count)


def why_none(run: Run, access: Access) -> str:
    """Why a reader may find no passage with a word that the run counted."""
    samples = snapshot.samples_of(run).filter(participant__in=snapshot.consenting(run)).exclude(digest="")
    hidden = samples.exclude(pk__in=access.quotable_samples().values("pk"))
    if not hidden.exists():
        return "Nobody here uses it in the texts that were searched."
    if access.may(Right.ROWS) and not hidden.filter(review=Sample.Review.APPROVED).exists():
        return "No text that you may read has it. A text stays at its site until its redaction is approved there."
    return (
        "No text that you may read has it. You see a passage only if its redaction has been approved and its speaker "
        "consents to quotation."
    )


def _a_few(contexts: Iterator[Context], count: int) -> list[Context]:
    """Retellings of one story repeat each other, so each wording is shown once."""
    by_wording: dict[tuple[str, ...], Context] = {}
    for context in islice(contexts, 10 * count):
        by_wording.setdefault((context.before, context.match, context.after), context)
        if len(by_wording) == count:
            break
    return list(by_wording.values())


def _one_a_person(
    search: _Search, run: Run, quotable: QuerySet[Sample], label: int, gender: str = ""
) -> Iterator[Context]:
    members = snapshot.members_of(run).filter(label=label, participant__in=quotable.values("participant"))
    chosen = (member for member in members.iterator(20) if gender in ("", member.details["gender"]))
    read = ((row.id, member.pk) for member in chosen for row in cohorts.sample_rows([member]))
    quoted = set()
    for owners in map(dict, batched(islice(read, MOST_SEARCHED), 500)):
        wanted = [sample for sample, owner in owners.items() if owner not in quoted]
        bases = list(cache.bases(quotable.filter(pk__in=wanted)))
        for basis, value in zip(bases, cache.values(bases, search.extractor), strict=True):
            if value and owners[basis.sample] not in quoted and search.occurs(value):
                quoted.add(owners[basis.sample])
                yield from islice(_in_sample(search, basis), 1)


def _in_sample(search: _Search, basis: cache.Basis) -> Iterator[Context]:
    parsed = search.extractor.source_in(basis.language) is Source.PARSE
    text = Sample.objects.filter(pk=basis.sample, digest=basis.text).values_list("redacted", flat=True).first()
    stored = next(cache.values([basis], PARSE if parsed else TOKENS))
    if not text or not stored:  # it has changed meanwhile
        return
    size = len(search.words)
    for words in search.sentences((Parse if parsed else Tokens)(**stored), text):
        for place in range(len(words) - size + 1):
            pairs = zip(search.words, words[place : place + size], strict=True)
            # Alone, an asterisk is a term and no slot.
            if all(part == word.text or (part == SLOT and size > 1) for part, word in pairs):
                yield Context(basis.sample, basis.language, *_around(text, words, place, place + size - 1))


def _around(text: str, words: list[Word], first: int, last: int) -> tuple[str, str, str]:
    opening, closing = max(first - REACH, 0), min(last + REACH, len(words) - 1)
    start, end = words[first].start, words[last].end
    before = ("… " if opening > 0 else "") + text[words[opening].start : start]
    return before, text[start:end], text[end : words[closing].end] + (" …" if closing < len(words) - 1 else "")
