"""What is stored about one person in a run. It is erased with them."""

from dataclasses import dataclass, field
from typing import Any, Self, TypedDict

from modeling.arrays import Floats, Integers

# The keys of some of `Outputs.shortcuts`.
COVARIATES, WITH_METHOD, MEAN = "covariates", "covariates+method", "mean"
HELD, HELD_WITH_METHOD = "held", "held+method"  # for a score: from what is held equal, and from the method too
EARLIER = "earlier score"  # also the name of the covariate that holds it


class Details(TypedDict):
    """A participant as the run's snapshot found them."""

    group: str
    target: float | None
    gender: str
    site: str
    age: float | None
    split: str
    family: str  # a keyed hash
    covariates: dict[str, Any]
    samples: Any  # the fields of a `SampleRow` for each


class Driver(TypedDict):
    """A feature that moved a person's score."""

    feature: str
    name: str
    weight: float
    each_use: float  # with the sign of using the feature more


class TimelineReplay(TypedDict):
    """One person's timeline, as one fold's model read it."""

    seen: Integers  # writings, at each step
    log_odds: Floats
    margins: list[list[float]]  # at each milestone
    partly_placed: bool
    thresholds: dict[str, float]  # by rule
    alerts: dict[str, int | None]  # by rule: the writings seen at the alert
    sample: int  # the last one that was read
    drivers: list[Driver]


@dataclass(slots=True)
class Outputs:
    """What a model says about someone whom it was not trained on. Each list has one entry for each class."""

    margins: list[float]  # where a score is predicted, there is one, and it is the prediction
    probabilities: list[float] = field(default_factory=list)
    decision: int = 0
    priors: list[float] = field(default_factory=list)  # the shares of the classes that `probabilities` assume
    shortcuts: dict[str, list[float]] = field(default_factory=dict)
    candidate_margins: dict[str, list[float]] = field(default_factory=dict)
    candidate_decisions: dict[str, int] = field(default_factory=dict)
    stories: dict[str, list[float]] = field(default_factory=dict)  # the margins from one story alone
    drivers: list[Driver] = field(default_factory=list)
    early: TimelineReplay | None = None
    evidence: dict[str, Any] = field(default_factory=dict)  # by panel
    # Only where a locked run scores new people:
    unlike: list[str] = field(default_factory=list)  # the ways in which they differ from the training cohort
    label: int | None = None
    related: bool = False  # to someone in the training cohort
    version: int = 1

    @classmethod
    def load(cls, stored: dict[str, Any]) -> Self:
        return cls(**stored)

    @property
    def predicted_score(self) -> float:
        return self.margins[0]
