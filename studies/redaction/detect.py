from collections.abc import Sequence

from studies.redaction import names, patterns
from studies.redaction.spans import Passage, Span, merged
from studies.redaction.surrogates import with_surrogates


def redact(passages: Sequence[Passage], language: str) -> list[list[Span]]:
    """For each passage, its identifiers in order, each with its surrogate."""
    return [
        with_surrogates(passage, merged([*patterns.find(passage.text), *named]), language)
        for passage, named in zip(passages, names.find(passages, language), strict=True)
    ]
