"""What is to be fitted in each training fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from modeling.classifiers.base import Classifier
from modeling.fitting.calibration import Calibration
from modeling.representations.base import Representation


class Candidate(NamedTuple):
    representation: Representation
    classifier: Classifier

    @property
    def key(self) -> str:
        return f"{self.representation.key}/{self.classifier.key}"


@dataclass(frozen=True)
class ModelSpec:
    candidates: Sequence[Candidate]
    options: Mapping[str, Any]
    separate: str  # "gender" or "language" if each gets a model of its own; else "none"
    confounders: Sequence[str]
    blend: Mapping[str, float]  # each representation's prior weight, if the candidates are joined
    scoring: str  # what the inner folds maximise
    calibration: type[Calibration]

    @property
    def joint(self) -> bool:
        return self.candidates[0].classifier.joint

    @property
    def has_rivals(self) -> bool:
        """Whether it chooses among several candidates."""
        return len(self.candidates) > 1 and not self.blend
