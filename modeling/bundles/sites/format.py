"""A protocol, and the summary that a site sends back. docs/sharing.md describes each field. Free of Django."""

from typing import Self

from pydantic import Field, model_validator

from modeling.bundles.documents import Count, Digest, Document, Interval, Name, Record, Text
from modeling.bundles.model_files.format import Key, ModelFile


class Protocol(Document):
    """It holds no date, so the same choices always give the same protocol."""

    KIND = "protocol"

    title: Name
    notes: Text = ""
    classes: list[Name] = Field(min_length=1, max_length=50)  # with two, the controls come first
    measures: list[Name] = Field(default=[], max_length=50)  # the keys of sets
    covariates: list[Name] = Field(default=[], max_length=20)  # to adjust for; if none, whatever differs
    model: ModelFile | None = None

    @classmethod
    def of_model(cls, model: ModelFile) -> Self:
        return cls(title=model.card.title, classes=model.card.names, model=model)

    @property
    def predicts_score(self) -> bool:
        return bool(self.model and self.model.card.outcome == "score")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.measures and not self.model:
            raise ValueError("it asks for nothing")
        if len(set(self.classes)) < len(self.classes) or (self.measures and len(self.classes) != 2):
            raise ValueError("measures are compared between two different classes")
        if self.model and self.model.card.names != self.classes:
            raise ValueError("its classes are not its model's")
        return self


class Effect(Record):
    """Hedges' g of the cases against the controls."""

    measure: Name
    label: Text
    g: Interval


class Comparison(Record):
    """One set's effects under one adjustment.

    A fact is held equal at every site if the groups differ in it at any. No site knows that of the others, so it sends
    the comparison that it needs itself, and one for each further choice of facts.
    """

    set: Name
    adjusted_for: list[Name]
    effects: list[Effect]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if any(each.g.high - each.g.low < 1e-9 for each in self.effects):
            raise ValueError("an effect has no uncertainty")
        if len({each.measure for each in self.effects}) < len(self.effects):
            raise ValueError("a measure is listed twice")
        return self


class SiteSummary(Document):
    KIND = "summary"
    LARGEST = 20 * 10**6

    protocol: Digest
    title: Name  # the protocol's
    site: Name
    source: Digest  # the same for every summary of these sites of this study, and meaningless otherwise
    synthetic: bool
    classes: list[Name] = Field(min_length=2, max_length=50)
    people: list[Count]  # in each class
    metrics: dict[Key, Interval] = {}  # of the model
    adjusted: Interval | None = None  # its AUC among people who are alike in `held_equal`
    held_equal: list[Name] = []
    confusion: list[list[Count | None]] | None = None  # rows are true classes; a masked count is null
    comparisons: list[Comparison] = Field(default=[], max_length=1000)
    warnings: list[Text] = []

    @property
    def own_comparisons(self) -> list[Comparison]:
        """For each set, the one with the least adjustment, which is what this site alone would report."""
        by_size = sorted(self.comparisons, key=lambda each: -len(each.adjusted_for))
        return list({each.set: each for each in by_size}.values())

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(self.people) != len(self.classes) or not all(self.people):
            raise ValueError("its counts do not fit its classes")
        aucs = [each for each in (self.metrics.get("auc"), self.adjusted) if each]
        if any(each.low < 0 or each.high > 1 for each in aucs):
            raise ValueError("an AUC lies between 0 and 1")
        return self
