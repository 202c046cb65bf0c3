"""The records that describe a method to the engine."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import TYPE_CHECKING, Any

from features.extractor import Extractor
from jobs.refusal import Refusal
from modeling.evaluation.options import ENGINE_OPTIONS, Option
from modeling.representations.table import Table

if TYPE_CHECKING:
    from modeling.evaluation.fitting import Model
    from modeling.evaluation.held_out import HeldOut
    from modeling.evaluation.plan import Cohort, Plan


@dataclass(frozen=True)
class Setup:
    """What a step may know when it is built."""

    options: Mapping[str, Any]
    seed: int
    resources: Mapping[str, Any] = field(default_factory=dict)  # by option name: the study's file, parsed


class Row(Enum):
    SAMPLE = auto()
    PARTICIPANT = auto()
    OBSERVATION = auto()  # such a representation makes its own `rows`


Needs = tuple[Extractor, ...] | Callable[[Mapping[str, Any]], tuple[Extractor, ...]]


def needed(needs: Needs, options: Mapping[str, Any]) -> tuple[Extractor, ...]:
    return needs(options) if callable(needs) else needs


@dataclass(frozen=True)
class Representation:
    """`build` gives a scikit-learn transformer from a `Table` to a matrix, with `get_feature_names_out`.

    The engine calls `fit_transform(table, y)` on training rows and `transform` on held-out rows. With two classes,
    y is 1 for cases.
    """

    key: str
    title: str
    row: Row
    needs: Needs
    build: Callable[[Setup], Any]
    standardise: bool = True  # for dense measures, which may have missing values
    build_counts: Callable[[Setup], Any] | None = None  # raw counts, for classifiers that take them
    across_languages: bool = False  # whether its features mean the same in each, once standardised within it
    readable: bool = True  # whether single features mean anything to a reader
    quotes: bool = False  # whether its features, though dense, are named by participants' own words
    describe: Callable[[str], str] = str  # a feature's name for readers

    def rows(self, samples: Table, options: Mapping[str, Any]) -> Table:
        table = samples.only(needed(self.needs, options))
        return table.by_person() if self.row is Row.PARTICIPANT else table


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


@dataclass(frozen=True)
class Findings:
    """What an evidence panel is summarised from."""

    plan: "Plan"
    cohort: "Cohort"
    folds: list[Any]  # what `per_fold` gave, for each fold
    people: dict[int, list[Any]]  # what `per_person` gave, for each time that a person was held out
    held: "HeldOut"


@dataclass(frozen=True)
class Evidence:
    """A panel on the result page, drawn by templates/modeling/evidence/<key>.html.

    Every function returns plain values. The summary is shown to reviewers and outlives erasure, so it holds aggregates
    only, and only words that five or more participants use. Its "top" and "warnings" lists, if any, join the run's.
    """

    key: str
    summarise: Callable[[Findings], dict[str, Any] | None]
    per_fold: Callable[["Model", Table], Any] | None = None  # gets the held-out samples; dropped once summarised
    per_person: Callable[["Model", Table], Mapping[int, Any]] | None = None  # stored with each person's score
    figures: Callable[[dict[str, Any], list[dict[str, Any]]], dict[str, Any]] | None = None  # (summary, classes)
    needs: Needs = ()
    for_numbers: bool = False  # shown too when a score is predicted


@dataclass(frozen=True)
class StudyData:
    languages: frozenset[str]  # of its texts
    recordings: bool  # whether nearly everyone has one, with consent to its use


@dataclass(frozen=True)
class Method:
    key: str
    title: str
    description: str
    citation: str
    representations: tuple[Representation, ...]
    classifiers: tuple[Classifier, ...]
    evidence: tuple[Evidence, ...] = ()
    options: tuple[Option, ...] = ()
    # Other defaults for the engine's options, and for `representations` and `classifiers` (otherwise all of them).
    defaults: Mapping[str, Any] = field(default_factory=dict, hash=False)
    design: str = "participants"
    shortcuts: tuple[Representation, ...] = ()  # beside length, demographics and site
    two_classes_only: bool = False
    # Representations that need no classes, and so can predict a score.
    for_numbers: tuple[Representation, ...] = ()
    numeric: bool = False  # set in the form of the method that predicts a score
    # Each representation's prior weight, for a method that joins its candidates and does not choose among them.
    blend: Mapping[str, float] = field(default_factory=dict, hash=False)
    supported: Callable[[StudyData], tuple[str, ...]] | None = None  # its default representations for such data
    subject: str = "language"  # as in "language adds to age, gender and site"

    def all_options(self) -> list[Option]:
        parts: dict[str, Any] = {"representations": self.representations, "classifiers": self.classifiers}
        candidates = [
            Option(name, name.capitalize(), tuple(choices), choices=choices)
            for name, choices in ((name, {part.key: part.title for part in parts[name]}) for name in parts)
        ]
        options = [*candidates, *self.options, *ENGINE_OPTIONS]
        return [replace(option, default=self.defaults.get(option.name, option.default)) for option in options]

    def offered_options(self) -> list[Option]:
        return [option for option in self.all_options() if not (self.numeric and option.needs_classes)]

    def settle(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Every option's value: as given, or its default."""
        options = {option.name: option for option in self.all_options()}
        for option in options.values() if self.numeric else ():
            if option.needs_classes and given.get(option.name, option.default) != option.default:
                raise Refusal(f"The setting {option.name} is for classes, and does not apply to a score.")
        if unknown := next((name for name in given if name not in options), None):
            raise Refusal(f'The method {self.key} has no setting "{unknown}". It has: {", ".join(options)}.')
        return {name: option.read(given.get(name, option.default)) for name, option in options.items()}
