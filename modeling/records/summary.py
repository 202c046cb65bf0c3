"""A run's result. It holds aggregates only, so reviewers may see it and it outlives an erasure."""

from typing import Any, Literal, NotRequired

from pydantic import BaseModel
from typing_extensions import TypedDict

from modeling.records.estimate import UNKNOWN, Estimate

Metrics = dict[str, Estimate]  # by the metric's key, such as "auc"
Panel = dict[str, Any]  # an evidence panel's own summary, which only its figures and its template read


class Ranked(TypedDict):
    name: str
    score: float


class Spread(TypedDict):
    mean: float
    sd: float
    people: int


class Characteristics(TypedDict):
    """Of one class at one site."""

    group: str
    site: str
    age: Spread | None
    genders: dict[str, int]


class LevelCounts(TypedDict):
    name: str
    counts: list[int]  # by class


class Balance(TypedDict):
    """How the classes differ in one characteristic: a number has `classes`, and a category has `levels`."""

    name: str
    differs: bool
    difference: float
    p: float
    classes: NotRequired[list[Spread]]
    levels: NotRequired[list[LevelCounts]]


class Bin(TypedDict):
    predicted: float
    observed: Estimate
    people: int


class CalibrationCurve(TypedDict):
    bins: list[Bin]
    brier: float
    brier_of_base_rate: float


class ClassResult(TypedDict):
    """With two classes, only the cases have curves."""

    name: str
    people: int
    auc: Estimate
    sensitivity: Estimate
    specificity: Estimate
    precision: Estimate
    f1: Estimate
    roc: NotRequired[dict[str, list[float]]]  # x, y, low and high
    precision_recall: NotRequired[dict[str, list[float]]]
    prevalence: NotRequired[float]
    calibration: NotRequired[CalibrationCurve]


class Confusion(TypedDict):
    labels: list[str]
    matrix: list[list[int]]  # rows are true classes


class Scored(BaseModel):
    metrics: Metrics

    def flat(self) -> dict[str, Any]:
        """For a template or for JSON: each metric beside the other fields."""
        return self.model_dump(exclude={"metrics"}) | self.metrics


class Shortcut(Scored):
    """How well the outcome can be told from something other than the method."""

    title: str
    varies: bool = True


class Adjusted(Scored):
    """The headline among people who are alike: the adjusted AUC, or the R² of what the covariates leave unexplained.

    With nothing to hold equal it is the plain figure. Where the groups do not overlap, `metrics` is empty.
    """

    by: list[str]  # what was held equal
    people: int  # who could be compared
    compared: float  # their share of those scored
    inseparable: list[str] = []  # what these data cannot separate from language


class CandidateResult(Scored):
    representation: str
    classifier: str
    key: str = ""
    chosen: float = 0  # the share of folds


class Subgroup(Scored):
    name: str
    people: list[int]  # by class


class RuleResult(TypedDict):
    metrics: Metrics
    threshold: float
    delay: float
    trade_off: list[dict[str, float]]


class Milestone(TypedDict):
    seen: int | None  # a percentage or a number of writings; None for the end of every timeline
    auc: Estimate
    sensitivity: Estimate
    false_alarms: Estimate


class EarlyDetection(BaseModel):
    mode: str
    rule: str
    writings: float
    partly_placed: bool
    confusion: list[list[int]]
    rules: dict[str, RuleResult]
    baselines: dict[str, Metrics]
    progress: list[Milestone]


class PredictedScore(TypedDict):
    name: str
    mean: float
    sd: float


class Summary(BaseModel):
    version: Literal[2] = 2
    participants: int = 0
    scored: int = 0
    samples: int = 0
    linked: int = 0  # people who share a fold with a relative or a text
    folds: int = 0
    exclusions: dict[str, int] = {}
    characteristics: list[Characteristics] = []
    metrics: Metrics
    adjusted: Adjusted | None = None  # runs of release 0.1.0 have none
    shortcuts: dict[str, Shortcut]
    gain: Estimate  # of the method over the covariates
    candidates: list[CandidateResult]
    subgroups: dict[str, list[Subgroup]]
    sentence: str = ""
    warnings: list[str] = []
    evidence: dict[str, Panel] = {}
    top: list[Ranked] = []
    # Only a classification has these:
    classes: list[ClassResult] = []
    balance: list[Balance] = []
    replay: EarlyDetection | None = None

    @property
    def held_equal(self) -> list[str]:
        return self.adjusted.by if self.adjusted else []

    @property
    def leading(self) -> Estimate:
        """The figure to quote: adjusted wherever something was held equal, and unknown where that was impossible."""
        metrics = self.adjusted.metrics if self.adjusted else self.metrics
        return metrics.get("auc") or metrics.get("r2") or UNKNOWN


class ClassificationSummary(Summary):
    confusion: Confusion
    design_effect: float  # how many times cross-validation and families inflate a variance


class RegressionSummary(Summary):
    target: PredictedScore
    bins: list[Bin]


class PredictionSummary(BaseModel):
    """Of a locked run on new people. The metrics are among those with an outcome and no relative in training."""

    version: Literal[1] = 1
    participants: int = 0
    exclusions: dict[str, int] = {}
    validated: int = 0
    metrics: Metrics = {}
    confusion: Confusion | None = None


def load(stored: dict[str, Any]) -> Summary:
    if "version" not in stored:
        stored = _from_version_1(stored)
    return (RegressionSummary if "target" in stored else ClassificationSummary).model_validate(stored)


def _from_version_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Release 0.1.0 wrote each metric beside the name of what it measures."""

    def gathered(entry: dict[str, Any]) -> dict[str, Any]:
        return entry | {"metrics": {key: value for key, value in entry.items() if isinstance(value, dict)}}

    return stored | {
        "characteristics": [cell | {"group": cell["class"]} for cell in stored["characteristics"]],
        "shortcuts": {key: gathered(entry) for key, entry in stored["shortcuts"].items()},
        "candidates": list(map(gathered, stored["candidates"])),
        "subgroups": {facet: list(map(gathered, entries)) for facet, entries in stored["subgroups"].items()},
    }
