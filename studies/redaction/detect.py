"""Find what may identify someone in each text, taken alone. Only this step needs spaCy."""

from collections.abc import Sequence

from jobs.batches import batched
from studies.redaction import addresses, lexicon, names, patterns, spelled
from studies.redaction.reading import Reading
from studies.redaction.settle import Lists, Passage, settle
from studies.redaction.spans import Cover, Span, merged
from studies.redaction.vocabulary import DESCRIBED


def redact(texts: Sequence[str], language: str, lists: Lists | None = None) -> list[list[Span]]:
    """The spans of texts that have nothing to do with each other."""
    passages = (
        Passage(text, language, detections) for text, detections in zip(texts, find(texts, language), strict=True)
    )
    return [settle([passage], lists or Lists())[0].spans for passage in passages]


def find(texts: Sequence[str], language: str) -> list[list[Span]]:
    """Each text's findings, in order and without surrogates. A name has a span for each of its words."""
    detections = []
    for batch in batched(texts):
        readings = [Reading(text, lexicon.of(language)) for text in batch]
        shaped = [_shaped(reading) for reading in readings]
        taken = [Cover(len(text), spans) for text, spans in zip(batch, shaped, strict=True)]
        named = names.find(readings, taken, language) if language in DESCRIBED else names.recognised(readings, language)
        detections += [merged([*some, *others]) for some, others in zip(shaped, named, strict=True)]
    return detections


def _shaped(reading: Reading) -> list[Span]:
    letters = spelled.find(reading, lexicon.of(reading.language))
    spans = merged([*patterns.find(reading.text, reading.distinct, reading.language), *letters])
    # A bare number may yet turn out to be part of an address.
    settled = Cover(len(reading.text), (span for span in spans if span.kind not in ("phone", "id", "address")))
    return merged([*addresses.find(reading, settled), *spans])
