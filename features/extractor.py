"""What a per-sample feature is. Free of Django."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import IO, Any

from language.annotation import Parse, Tokens
from studies.formats.records import Turn


class Source(Enum):
    """The costliest thing that an extractor reads."""

    TEXT = auto()
    TOKENS = auto()
    PARSE = auto()
    RECORDING = auto()


class Shape(Enum):
    COUNTS = auto()  # {name: count}; sparse, and additive over samples
    MEASURES = auto()  # {name: number, or a string that says why there is none}
    SEQUENCE = auto()  # words in their order, as one string with a space between them
    VECTOR = auto()  # an array of the same length for every sample, or an empty one
    ITEMS = auto()  # any plain value


@dataclass
class Material:
    """All that an extractor may know about a sample. Only what its source calls for is filled in."""

    language: str
    text: str = ""  # redacted
    turns: list[Turn] = field(default_factory=list)
    prompt: str = ""
    tokens: Tokens = field(init=False)
    parse: Parse = field(init=False)
    open_recording: Callable[[], IO[bytes]] = field(init=False)


@dataclass(frozen=True)
class Extractor:
    key: str
    source: Source
    shape: Shape
    compute: Callable[[Material], Any]
    version: int = 1  # raise it when `compute` gives other values, and cached ones are computed again
    reads_prompt: bool = False
    tokens_suffice: tuple[str, ...] = ()  # the languages in which it reads tokens in place of the parse
    # Names the pretrained model that it uses for a language, so that another model's values are stale. May refuse.
    model_version: Callable[[str], str] | None = None

    def source_in(self, language: str) -> Source:
        return Source.TOKENS if language in self.tokens_suffice else self.source


@dataclass(frozen=True)
class MeasureSet:
    """What `measure STUDY KEY` prints."""

    key: str
    title: str
    extractors: tuple[Extractor, ...]
    # From each extractor's value to the named numbers of one row.
    row: Callable[..., dict[str, Any]] = lambda *values: {k: v for value in values for k, v in value.items()}
    label: Callable[[str], str] = str  # a name in the row, in words
    total: str = ""  # in a row of counts, the one of which the others are shares; without it, the sample's words

    @property
    def counts(self) -> bool:
        return all(extractor.shape is Shape.COUNTS for extractor in self.extractors)
