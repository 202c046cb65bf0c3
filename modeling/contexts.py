"""Look up a pattern in the texts that a user may be quoted. Nothing found here is stored."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from django.db.models import QuerySet

from features import cache
from features.text import sequence
from features.text.annotations import TOKENS
from language.annotation import Tokens
from modeling import cohorts, snapshot
from modeling.models import Run
from modeling.representations.matching import SLOT
from studies.importing.store import batched
from studies.models import Sample

SHOWN, WORDS_AROUND, MOST_SEARCHED = 5, 10, 20_000


class Context(NamedTuple):
    before: str
    match: str
    after: str


def find(run: Run, quotable: QuerySet[Sample], pattern: str, label: int, gender: str) -> list[Context]:
    """One passage each from a few of the run's people of this class, and of this gender if one is named."""
    found = islice(_contexts(run, quotable, pattern.split(), label, gender), 3 * SHOWN)
    return list(dict.fromkeys(found))[:SHOWN]  # retellings of one story repeat each other


def _contexts(run: Run, quotable: QuerySet[Sample], parts: list[str], label: int, gender: str) -> Iterator[Context]:
    any_word = rf"(?!{re.escape(sequence.BREAK)} )\S+"
    wanted = re.compile(" " + " ".join(any_word if part == SLOT else re.escape(part) for part in parts) + " ")
    members = snapshot.members_of(run).filter(label=label, participant__in=quotable.values("participant"))
    searched = 0
    for some in batched(members.iterator(20), 20):
        chosen = [member for member in some if gender in ("", member.details["gender"])]
        owner = {row.id: member.pk for member in chosen for row in cohorts.sample_rows([member])}
        theirs = quotable.filter(participant__in=[member.participant_id for member in chosen])
        bases, quoted = [basis for basis in cache.bases(theirs) if basis.sample in owner], set()
        for basis, words in zip(bases, cache.values(bases, sequence.SEQUENCE), strict=True):
            if owner[basis.sample] not in quoted and wanted.search(f" {words or ''} "):
                quoted.add(owner[basis.sample])
                sample = theirs.filter(pk=basis.sample, digest=basis.text).only("redacted").first()
                if sample and sample.redacted and (tokens := next(cache.values([basis], TOKENS))):
                    yield from islice(_passages(sample.redacted, tokens, parts), 1)
        if (searched := searched + len(bases)) > MOST_SEARCHED:
            return


def _passages(text: str, tokens: dict[str, Any], parts: list[str]) -> Iterator[Context]:
    for words in sequence.sentences(Tokens(**tokens)):
        for place in range(len(words) - 2):
            if all(part in (SLOT, word.text) for part, word in zip(parts, words[place : place + 3], strict=True)):
                first, last = max(place - WORDS_AROUND, 0), min(place + 2 + WORDS_AROUND, len(words) - 1)
                start, end = words[place].start, words[place + 2].end
                yield Context(
                    "…" * (first > 0) + text[words[first].start : start],
                    text[start:end],
                    text[end : words[last].end] + "…" * (last < len(words) - 1),
                )
