"""Which cached values are current, and reading them."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from django.db.models import QuerySet

from features.extractor import Extractor, Source
from features.models import CachedValue
from features.tables import lookup
from jobs.batches import FEWEST_SAMPLES, batched, chunks
from language import fetch
from studies.models import Purpose, Sample

PRELOAD = ("features.computing",)
QUICK_SAMPLES = 150


class Basis(NamedTuple):
    """What a sample's values are computed from."""

    sample: int
    language: str
    text: str  # a digest; empty if there is no text
    recording: str | None  # a digest
    prompt: str | None


BASIS_FIELDS = ("pk", "language", "digest", "recording__digest", "story__prompt")


def bases(samples: QuerySet[Sample]) -> Iterator[Basis]:
    return map(Basis._make, samples.order_by("language", "pk").values_list(*BASIS_FIELDS).iterator(5000))


def stamp(extractor: Extractor, basis: Basis) -> str:
    """Empty if the sample has nothing for this extractor to read."""
    digest = basis.recording if extractor.source is Source.RECORDING else basis.text
    if not digest or extractor.source is Source.TABLE:
        return ""
    return digest[:24] + _recipe(extractor, basis.language, basis.prompt if extractor.reads_prompt else "")


@lru_cache(maxsize=1024)
def _recipe(extractor: Extractor, language: str, prompt: str | None) -> str:
    pipeline = fetch.version(language) if extractor.source in (Source.TOKENS, Source.PARSE) else ""
    model = extractor.model_version(language) if extractor.model_version else ""
    return hashlib.sha256(f"{extractor.version}/{pipeline}{model}/{prompt or ''}".encode()).hexdigest()[:16]


@lru_cache(maxsize=1024)
def stored_key(extractor: Extractor) -> str:
    """A key that names a model's folder can be longer than its column."""
    key = extractor.key
    return key if len(key) <= 60 else key[:20] + hashlib.sha256(key.encode()).hexdigest()[:40]


def purposes(extractors: Iterable[Extractor]) -> list[str]:
    """The consent that these extractors need."""
    voice = any(extractor.source is Source.RECORDING for extractor in extractors)
    return [Purpose.ANALYSIS, Purpose.VOICE] if voice else [Purpose.ANALYSIS]


def stale(part: Sequence[Basis], extractors: Sequence[Extractor]) -> dict[Basis, list[Extractor]]:
    stored = CachedValue.objects.filter(sample__in=[b.sample for b in part], key__in=map(stored_key, extractors))
    stamps = {(sample, key): held for sample, key, held in stored.values_list("sample", "key", "stamp")}
    wanting = {
        basis: [e for e in extractors if stamp(e, basis) not in ("", stamps.get((basis.sample, stored_key(e))))]
        for basis in part
    }
    return {basis: missing for basis, missing in wanting.items() if missing}


def children(samples: QuerySet[Sample], extractors: Sequence[Extractor]) -> list[tuple[str, dict[str, Any]]]:
    """The jobs that would bring these samples' values up to date. None, if they are."""
    wanting = [(b.language, b.sample) for part in batched(bases(samples), 5000) for b in stale(part, extractors)]
    keys = [extractor.key for extractor in extractors]
    # A job has a cost of its own, which is that of counting some 25 tagged transcripts.
    fewest = QUICK_SAMPLES if all(extractor.text_suffices for extractor in extractors) else FEWEST_SAMPLES
    return [("extract", {"samples": ids, "extractors": keys}) for ids in chunks(wanting, fewest)]


def values(wanted: Iterable[Basis], extractor: Extractor) -> Iterator[Any]:
    """Each sample's current value, in order; None where it has none."""
    for part in batched(wanted, 2000):
        if extractor.source is Source.TABLE:
            yield from lookup.values([basis.sample for basis in part], extractor)
            continue
        stored = CachedValue.objects.filter(sample__in=[basis.sample for basis in part], key=stored_key(extractor))
        cached = {(sample, held): value for sample, held, value in stored.values_list("sample", "stamp", "value")}
        yield from (cached.get((basis.sample, stamp(extractor, basis))) for basis in part)
