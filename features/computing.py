"""Compute samples' stale values. Annotations are cached like any other value, so no text is annotated twice."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from features import cache
from features.cache import Basis
from features.extractor import Extractor, Material, Source
from features.models import CachedValue
from features.text.annotations import PARSE, TOKENS
from language.annotation import Parse, Tokens
from studies.formats.records import Turn
from studies.models import Sample


def compute(samples: Sequence[Sample], extractors: Sequence[Extractor]) -> Iterator[CachedValue]:
    """Unsaved rows. The samples come with their story and recording selected."""
    by_basis = {_basis(sample): sample for sample in samples}
    stale = cache.stale(list(by_basis), extractors)
    materials = {basis: _material(by_basis[basis]) for basis in stale}
    sources = {basis: {each.source_for(materials[basis]) for each in missing} for basis, missing in stale.items()}
    for annotation, record in ((TOKENS, Tokens), (PARSE, Parse)):
        wanted = [basis for basis in stale if annotation.source in sources[basis]]
        unknown = []
        for basis, stored in zip(wanted, cache.values(wanted, annotation), strict=True):
            if stored is None:
                unknown.append(basis)
            else:
                setattr(materials[basis], annotation.key, record(**stored))
        for language, same in groupby(unknown, key=lambda basis: basis.language):
            part = list(same)
            annotated = _annotate(annotation, [materials[basis].text for basis in part], language)
            for basis, made in zip(part, annotated, strict=True):
                setattr(materials[basis], annotation.key, made)
                stale[basis] = list(dict.fromkeys([annotation, *stale[basis]]))
    for basis, missing in stale.items():
        for extractor in missing:
            key, stamp = cache.stored_key(extractor), cache.stamp(extractor, basis)
            yield CachedValue(sample_id=basis.sample, key=key, stamp=stamp, value=extractor.compute(materials[basis]))


def _annotate(annotation: Extractor, texts: list[str], language: str) -> Iterator[Any]:
    from language import pipeline  # spaCy takes a second to load, and many measures do without it

    return pipeline.parse(texts, language) if annotation is PARSE else pipeline.tokenise(texts, language)


def _basis(sample: Sample) -> Basis:
    recording = getattr(sample, "recording", None)
    prompt = sample.story.prompt if sample.story else None
    return Basis(sample.pk, sample.language, sample.digest, recording and recording.digest, prompt)


def _material(sample: Sample) -> Material:
    turns = [Turn(**turn) for turn in sample.turns]
    material = Material(sample.language, sample.redacted or "", turns, sample.story.prompt if sample.story else "")
    if recording := getattr(sample, "recording", None):
        material.open_recording, material.recording_fault = recording.open, recording.fault
    return material


def share_size(extractors: Iterable[Extractor]) -> int:
    """How many samples to compute between two saves."""
    sizes = (1 if e.source is Source.RECORDING else 30 if e.model_version else 150 for e in extractors)
    return min(sizes, default=150)
