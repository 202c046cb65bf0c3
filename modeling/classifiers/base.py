"""The record that describes a classifier to the engine."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Setup:
    """What a step may know when it is built."""

    options: Mapping[str, Any]
    seed: int
    resources: Mapping[str, Any] = field(default_factory=dict)  # by option name: the study's file, parsed


@dataclass(frozen=True)
class Classifier:
    """`build` gives a scikit-learn classifier. If its `fit` takes `sample_weight` or `groups`, it is given them."""

    key: str
    title: str
    build: Callable[[Setup], Any]
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict, hash=False)  # ties go to earlier values
    takes_counts: bool = False
    weighted: bool = True
    # A grid parameter whose smaller values are prefixes of the largest's fit, read by `staged_decision_function`.
    stages: str = ""
    joint: bool = False  # learns from all the representations at once, in `modeling.fitting.joint`
