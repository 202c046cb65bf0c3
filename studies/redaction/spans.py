"""A redaction is a list of spans over the original, each with its surrogate."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Passage:
    text: str
    known: Sequence[str] = ()  # this person's own identifiers
    seed: str = ""  # passages with one seed get the same surrogates


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    kind: str
    surrogate: str = ""


def pieces(text: str, spans: Iterable[Span]) -> Iterator[tuple[str, Span | None]]:
    """The text in order, each piece with the span that covers it, if any."""
    position = 0
    for span in spans:
        yield text[position : span.start], None
        yield text[span.start : span.end], span
        position = span.end
    yield text[position:], None


def apply(text: str, spans: Iterable[Span]) -> str:
    return "".join(span.surrogate if span else piece for piece, span in pieces(text, spans))


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order and without overlaps. Spans that overlap become one, of the first's kind."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if kept and span.start < kept[-1].end:
            kept[-1] = Span(kept[-1].start, max(kept[-1].end, span.end), kept[-1].kind)
        else:
            kept.append(span)
    return kept
