"""What a per-sample feature is. Free of Django."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property, reduce
from operator import or_
from typing import IO, Any

from language.annotation import Parse, Tokens
from studies.formats.records import Turn

Row = dict[str, Any]  # by measure, a number, or a string that says why there is none
UNMARKED = "The transcriber does not mark this"
UNCHECKED = "Nobody has checked this machine transcript"


class Source(Enum):
    """The costliest thing that an extractor reads."""

    TEXT = auto()
    TOKENS = auto()
    PARSE = auto()
    RECORDING = auto()
    TABLE = auto()  # a row of an uploaded table, which is looked up and never computed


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
    recording_fault: str = ""  # what the import found wrong with it

    @cached_property
    def unchecked(self) -> bool:
        """Whether a machine wrote the transcript, and nobody has checked it."""
        return any(turn.coding and turn.coding.get("unchecked") for turn in self.turns)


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
    text_suffices: Callable[[Material], bool] | None = None  # for which samples it needs no annotation

    def source_in(self, language: str) -> Source:
        return Source.TOKENS if language in self.tokens_suffice else self.source

    def source_for(self, sample: Material) -> Source:
        if self.text_suffices and self.text_suffices(sample):
            return Source.TEXT
        return self.source_in(sample.language)


class Reads(Enum):
    """The samples to which a set of measures applies."""

    PROSE = auto()
    WORD_LISTS = auto()
    ANY = auto()


class Use(Enum):
    MEASURE = auto()
    CHECK = auto()  # describes the partner or the sample; it is shown, and never given to a model
    TEXT = auto()  # says how the numbers were obtained


@dataclass(frozen=True)
class Definition:
    name: str
    title: str
    unit: str
    meaning: str
    use: Use = Use.MEASURE


@dataclass(frozen=True, eq=False)
class MeasureSet:
    """What `measure STUDY KEY` prints."""

    key: str
    title: str
    extractors: tuple[Extractor, ...]
    # From each extractor's value to the named numbers of one row.
    row: Callable[..., dict[str, Any]] = lambda *values: reduce(or_, values)
    label: Callable[[str], str] = str  # a name in the row, in words
    total: str = ""  # in a row of counts, the one of which the others are shares; without it, the sample's words
    reads: Reads = Reads.PROSE
    definitions: tuple[Definition, ...] = ()
    # Used for the samples that have what they read, and the consent for it. `row` gets None for whatever is lacking.
    extras: tuple[Extractor, ...] = ()
    # As `row`, from a list of several samples' values for each extractor. Without it, their rows are averaged.
    pool: Callable[..., Row] | None = None

    @property
    def counts(self) -> bool:
        return all(extractor.shape is Shape.COUNTS for extractor in self.extractors)

    @property
    def every_extractor(self) -> tuple[Extractor, ...]:
        return self.extractors + self.extras

    @cached_property
    def defined(self) -> dict[str, Definition]:
        return {definition.name: definition for definition in self.definitions}

    @cached_property
    def texts(self) -> frozenset[str]:
        """The names under which a string is a value, and no reason."""
        return frozenset(each.name for each in self.definitions if each.use is Use.TEXT)

    def unit(self, name: str) -> str:
        if name in self.defined:
            return self.defined[name].unit
        return "%" if self.counts else ""

    def meaning(self, name: str) -> str:
        """A line for a codebook."""
        if definition := self.defined.get(name):
            return f"{definition.title}{f' ({definition.unit})' if definition.unit else ''}. {definition.meaning}"
        return self.label(name)

    def names(self, rows: Iterable[Row] | Mapping[Any, Row]) -> list[str]:
        """The columns of a table: those that every row has, in their order, and then the others by name."""
        listed = list(rows.values() if isinstance(rows, Mapping) else rows)
        shared = [name for name in (listed[0] if listed else ()) if all(name in row for row in listed)]
        return shared + sorted({name for row in listed for name in row}.difference(shared))

    def features(self, values: Sequence[Any], extras: Sequence[Any] = ()) -> Row:
        """What a model may learn from, pooled from the values that a set's one extractor gave for some samples."""
        columns = [[value for value in column if value is not None] for column in (values, extras)]
        if not self.pool or not any(columns):
            return {}
        row = self.pool(*columns[: len(self.every_extractor)])
        return {each.name: row[each.name] for each in self.definitions if each.use is Use.MEASURE}


def titles(definitions: Iterable[Definition]) -> Callable[[str], str]:
    """A `label` for a set with these definitions."""
    by_name = {definition.name: definition.title for definition in definitions}
    return lambda name: by_name.get(name, name)


def averaged(rows: Sequence[Row]) -> Row:
    """Each measure's mean over the rows that have it, or else the first reason."""
    if len(rows) == 1:
        return rows[0]
    result: Row = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        given = [row[name] for row in rows if name in row]
        numbers = [value for value in given if not isinstance(value, str)]
        result[name] = sum(numbers) / len(numbers) if numbers else given[0]
    return result


def ratio(part: float, whole: float, otherwise: str, scale: float = 1) -> float | str:
    return scale * part / whole if whole else otherwise
