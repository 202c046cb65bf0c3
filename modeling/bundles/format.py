"""A bundle is one gzipped JSON document. Rows stand in the order in which they were made, which decides the folds."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, FiniteFloat

from modeling.runs.requests import RunRequest
from studies.formats.records import Turn

LARGEST = 1_000_000_000  # bytes, unpacked
Name = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]
Values = dict[Name, FiniteFloat | Name]
Day = Annotated[int, Field(ge=0, le=50_000)]  # since the participant's first date


class SharedSample(BaseModel):
    story: Name | None
    day: Day | None
    order: Annotated[int, Field(gt=-(2**31), lt=2**31)] | None
    language: Name
    transcriber: Name  # a number in place of the name
    interviewer: Name = ""  # likewise
    text: str
    turns: list[Turn]


class SharedVisit(BaseModel):
    label: Name
    day: Day | None
    group: Name | None
    assessed: bool
    covariates: Values
    samples: list[SharedSample]


class SharedPerson(BaseModel):
    code: Annotated[str, Field(pattern=r"^[A-Z0-9-]{4,12}$")]
    site: Name
    group: Name | None
    gender: Annotated[Name, Field(max_length=60)]
    age: FiniteFloat | None
    family: Name
    split: Literal["", "train", "test"]
    covariates: Values
    visits: list[SharedVisit]


class SharedRun(BaseModel):
    question: RunRequest
    folds: list[list[str]]  # the codes that each fold held out
    score: Annotated[dict[Literal["value", "low", "high"], FiniteFloat], Field(min_length=3)]  # its AUC or R²
    versions: dict[Name, Name]


class Bundle(BaseModel):
    format: Literal[1]
    name: Name
    language: Name
    synthetic: bool
    sites: dict[Name, Name]  # each one's language
    groups: list[Name]
    stories: dict[Name, str]  # each one's prompt
    covariates: dict[Name, tuple[bool, Literal["participant", "visit"]]]  # whether numeric, and its level
    age_step: FiniteFloat = 0  # ages are rounded down to multiples of this many years
    word_lists: list[Name] = []  # the stories that are lists of words
    controls: list[Name] | None = None  # the groups that are controls
    people: list[SharedPerson]
    runs: list[SharedRun]
