"""Everything that a user chooses for a run."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypedDict

from loquela.errors import UserError
from studies.formats import values


@dataclass(frozen=True)
class Condition:
    """On age or a covariate: a range of numbers, or a list of values."""

    name: str
    among: list[str] = field(default_factory=list)
    low: float | None = None
    high: float | None = None

    @classmethod
    def read(cls, name: str, text: str, numeric: bool) -> Self:
        """From "18..65", "18-65", "18 to 65", "..65", "65+", "3" or "a,b"."""
        if not numeric:
            return cls(name, among=[value.strip() for value in text.split(",")])
        ends = _ends(text.strip())
        parse = values.age if name == "age" else values.number
        if not any(ends) or any(end and parse(end) is None for end in ends):
            raise UserError(f'{name} is a number, so give a range such as 18-65, 18.. or ..65, not "{text}".')
        low, high = parse(ends[0]), parse(ends[1])
        if low is not None and high is not None and low > high:
            raise UserError(f"The range of {name} runs from {low:g} down to {high:g}. Give the lower end first.")
        return cls(name, low=low, high=high)

    def holds(self, value: Any) -> bool:
        if value is None or self.among:
            return value is not None and values.fold(str(value)) in map(values.fold, self.among)
        in_whole_years = self.name == "age" and self.high is not None and not self.high % 1  # 7 runs to 7;11
        below = self.high is None or (int(value) if in_whole_years else value) <= self.high
        return below and (self.low is None or value >= self.low)

    def __str__(self) -> str:
        ends = [f"{word} {end:g}" for word, end in (("from", self.low), ("to", self.high)) if end is not None]
        return f"{self.name} {' or '.join(self.among) or ' '.join(ends)}"


def _ends(text: str) -> tuple[str, str]:
    """Of a range as it is typed. An open end is empty."""
    if ".." in text:
        low, _, high = text.partition("..")
        return low.strip(), high.strip()
    if text.endswith("+"):
        return text[:-1].strip(), ""
    if between := re.fullmatch(r"(.*?\d)\s*(?:[-–—−]|to)\s*(.+)", text, re.IGNORECASE):
        return between[1], between[2]
    return text, text


class ClassConfig(TypedDict):
    name: str
    groups: list[int]


@dataclass(frozen=True)
class RunConfig:
    method: str
    design: str
    classes: list[ClassConfig]  # with two, the controls come first
    sites: list[int]
    options: dict[str, Any]  # every option, so that a later change of defaults does not change this run
    genders: list[str] = field(default_factory=list)
    stories: list[int] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    match: bool = False
    covariates: list[str] = field(default_factory=list)
    target: str = ""  # a score to predict; there are then no classes
    among: list[int] = field(default_factory=list)  # groups at the visit that is read
    languages: list[str] = field(default_factory=list)
    visit: str = ""  # whose samples are read; empty for each person's first
    outcome_visit: str = ""  # empty for the same
    like_run: int | None = None  # keeps to that run's participants and samples
    seal: int | None = None  # its participants are the test set
    version: int = 1

    @classmethod
    def load(cls, stored: dict[str, Any]) -> Self:
        return replace(cls(**stored), conditions=[Condition(**condition) for condition in stored["conditions"]])

    @property
    def outcome_names(self) -> list[str]:
        """Of the classes, or of the score."""
        return [self.target] if self.target else [each["name"] for each in self.classes]
