"""What a pipeline says about one text, as plain values that need no spaCy to read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tokens:
    """Parallel lists, one entry a token. White space is never a token here."""

    language: str
    words: list[str]
    starts: list[int]  # offsets in the text
    sentence_starts: list[int]  # token numbers

    def sentences(self) -> list[range]:
        ends = [*self.sentence_starts[1:], len(self.words)]
        return [range(start, end) for start, end in zip(self.sentence_starts, ends, strict=False)]


@dataclass(frozen=True)
class Parse(Tokens):
    lemmas: list[str]
    classes: list[str]  # Universal Dependencies word classes (UPOS)
    morphology: list[str]  # as in CoNLL-U: "Gender=Masc|Number=Sing"
    relations: list[str]
    heads: list[int]  # token numbers; a root is its own head


@dataclass(frozen=True)
class Entity:
    start: int
    end: int
    label: str
