"""A model file: its card, what it needs, and its weights. docs/sharing.md describes each field. Free of Django."""

import datetime
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from modeling.bundles.documents import Count, Document, Interval, Name, Record, Text
from modeling.bundles.model_files.linear import LinearModel

Key = Annotated[str, Field(pattern=r"^[a-z0-9_-]{1,40}$")]


class Spread(Record):
    mean: float
    sd: float


class TrainingClass(Record):
    name: Name
    people: Count
    age: Spread | None = None
    genders: dict[Name, Count] = {}  # empty where a count is too small to show


class HeldOutResult(Record):
    """Of models that were pruned and written exactly as this one was."""

    design: Text
    metrics: dict[Key, Interval]
    adjusted: Interval | None = None  # the AUC among people who are alike in `held_equal`
    held_equal: list[Name] = []


class Card(Record):
    title: Name
    intended_use: Text
    study: Name
    synthetic: bool
    written: datetime.date
    outcome: Literal["classes", "score"]
    classes: list[TrainingClass] = Field(min_length=1, max_length=50)  # with two, the controls come first
    score: Spread | None = None  # of the training participants, where a score is predicted
    sites: Count
    stories: list[Name]
    held_out: HeldOutResult
    cautions: list[Text]

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.classes]

    @property
    def people(self) -> int:
        return sum(each.people for each in self.classes)


class Settings(Record):
    method: Key
    options: dict[Name, bool | int | float | Name | list[Name]]
    covariates: list[Name]  # those that the norms read


class Needs(Record):
    languages: list[Key]  # empty if it reads no text
    versions: dict[Name, Name]  # of libraries, language pipelines, pretrained models and extractors


class Usual(Record):
    """Whoever lies outside these is flagged as unlike the training cohort."""

    ages: tuple[float, float] | None
    genders: list[Name] | None
    words: tuple[float, float]
    furthest: dict[Name, float]  # by scorer: how unusual a person's words or measures may be


class ModelFile(Document):
    KIND = "model"

    card: Card
    settings: Settings
    needs: Needs
    usual: Usual
    model: LinearModel

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        names, is_score = self.card.names, self.card.outcome == "score"
        if any(scorer.outputs != len(names) for scorer in self.model.scorers.values()):
            raise ValueError("the weights do not fit the card's classes")
        if len(set(names)) < len(names) or is_score != (len(names) == 1) or is_score != bool(self.card.score):
            raise ValueError("the card's classes do not fit its outcome")
        return self
