"""A method with its evidence panels, and the plan by which one run evaluates it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from features.extractor import Extractor, Source
from features.timing.measures import TURN_TIMING
from loquela.errors import UserError
from modeling.classifiers.base import Classifier, Setup
from modeling.evaluation.options import ENGINE_OPTIONS, Option
from modeling.fitting.calibration import Calibration, NoCalibration
from modeling.fitting.cohort import Cohort
from modeling.fitting.held_out import HeldOut
from modeling.fitting.model import Model
from modeling.fitting.spec import Candidate, ModelSpec
from modeling.representations.base import Needs, Representation, needed
from modeling.representations.table import FACTS, Table

TEXT_SOURCES = (Source.TEXT, Source.TOKENS, Source.PARSE)


@dataclass(frozen=True)
class Findings:
    """What an evidence panel is summarised from."""

    plan: "Plan"
    cohort: Cohort
    folds: list[Any]  # what `per_fold` gave, for each fold
    people: dict[int, list[Any]]  # what `per_person` gave, for each time that a person was held out
    held: HeldOut


@dataclass(frozen=True)
class Evidence:
    """A panel on the result page, drawn by templates/modeling/evidence/<key>.html.

    Every function returns plain values. The summary is shown to reviewers and outlives erasure, so it holds aggregates
    only, and only words that five or more participants use. Its "top" and "warnings" lists, if any, join the run's.
    """

    key: str
    summarise: Callable[[Findings], dict[str, Any] | None]
    per_fold: Callable[[Model, Table], Any] | None = None  # gets the held-out samples; dropped once summarised
    per_person: Callable[[Model, Table], Mapping[int, Any]] | None = None  # stored with each person's score
    figures: Callable[[dict[str, Any], list[dict[str, Any]]], dict[str, Any]] | None = None  # (summary, classes)
    needs: Needs = ()
    for_numbers: bool = False  # shown too when a score is predicted


@dataclass(frozen=True)
class StudyData:
    languages: frozenset[str]  # of its texts
    recordings: bool  # whether enough people have one, with consent to its use
    prose: bool = True  # whether it has texts other than word lists
    word_lists: bool = False
    timelines: bool = False  # whether people have many short samples, such as posts
    turns: bool = False  # whether transcripts have times, or another speaker
    dialogues: bool = False  # whether they have another speaker
    words: Mapping[str, int] = field(default_factory=dict, hash=False)  # by language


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
    defaults_for: Callable[[StudyData], Mapping[str, Any]] | None = None  # the defaults that suit such data
    subject: str = "language"  # as in "language adds to age, gender and site"

    def all_options(self) -> list[Option]:
        parts: dict[str, Any] = {"representations": self.representations, "classifiers": self.classifiers}
        labels = {"representations": "What the model reads", "classifiers": "How it learns"}
        candidates = [
            Option(name, labels[name], tuple(choices), choices=choices)
            for name, choices in ((name, {part.key: part.title for part in parts[name]}) for name in parts)
        ]
        options = [*candidates, *self.options, *ENGINE_OPTIONS]
        return [replace(option, default=self.defaults.get(option.name, option.default)) for option in options]

    def offered_options(self) -> list[Option]:
        return [option for option in self.all_options() if not (self.numeric and option.needs_classes)]

    def settle(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Every option's value: as given, or its default."""
        options = {option.name: option for option in self.all_options()}
        for option in options.values():
            if self.numeric and option.needs_classes and given.get(option.name, option.default) != option.default:
                raise UserError(f"The setting {option.name} is for classes, and does not apply to a score.")
        if unknown := next((name for name in given if name not in options), None):
            raise UserError(f'The method {self.key} has no setting "{unknown}". It has: {", ".join(options)}.')
        return {name: option.read(given.get(name, option.default)) for name, option in options.items()}


@dataclass(frozen=True)
class Plan:
    method: Method
    design: str
    options: Mapping[str, Any]
    covariates: Sequence[str] = ()  # beside age, gender and site
    resources: Mapping[str, Any] = field(default_factory=dict)
    multilingual: bool = False

    def on(self, cohort: Cohort) -> "Plan":
        return replace(self, multilingual=len(set(cohort.people.language)) > 1)

    @cached_property
    def representations(self) -> list[Representation]:
        ticked = [each for each in self.method.representations if each.key in self.options["representations"]]
        if wanted := [each for each in ticked if each.wanted(self.options)]:
            return wanted
        raise UserError("These settings leave the model nothing to read. Choose at least one more representation.")

    @cached_property
    def separate(self) -> str:
        """What gets models of its own. Words cannot be pooled across languages."""
        by_language = self.multilingual and not all(each.across_languages for each in self.representations)
        return "language" if by_language else self.options["separate"]

    @classmethod
    def of(cls, method: Method, design: str = "", **options: Any) -> "Plan":
        return cls(method, design or method.design, method.settle(options))

    @cached_property
    def candidates(self) -> list[Candidate]:
        # Counts cease to be counts once covariates are regressed out, or languages are standardised.
        raw = not self.options["adjust"] and (not self.multilingual or self.separate == "language")
        candidates = [
            Candidate(representation, classifier)
            for representation in self.representations
            for classifier in self.method.classifiers
            if classifier.key in self.options["classifiers"]
            if not classifier.takes_counts or (representation.build_counts and raw)
        ]
        if not candidates:
            raise UserError("Naive Bayes needs raw counts, which these settings do not give. Add another classifier.")
        return [each for each in candidates if each.classifier.joint] or candidates

    @cached_property
    def extractors(self) -> list[Extractor]:
        users: list[Any] = [*(c.representation for c in self.candidates), *self.method.evidence]
        extractors = [extractor for user in users for extractor in needed(user.needs, self.options)]
        if self.options["interviewer"] and any(each.source in TEXT_SOURCES for each in extractors):
            extractors.append(TURN_TIMING)
        return list(dict.fromkeys(extractors))

    @property
    def only_listens(self) -> bool:
        return all(extractor.source is Source.RECORDING for extractor in self.extractors)

    @property
    def voice_is_optional(self) -> bool:
        """Whether it reads recordings, but can score someone without one or without consent to its use."""
        listens = any(extractor.source is Source.RECORDING for extractor in self.extractors)
        return listens and bool(self.method.blend) and any(each.source in TEXT_SOURCES for each in self.extractors)

    @property
    def shortcuts(self) -> list[Representation]:
        """Those of the method's own that concern what this plan reads."""
        return [each for each in self.method.shortcuts if set(needed(each.needs, self.options)) <= set(self.extractors)]

    @property
    def confounders(self) -> list[str]:
        return [*FACTS, *self.covariates]

    @cached_property
    def spec(self) -> ModelSpec:
        scoring, calibration = (
            ("error", NoCalibration) if self.method.numeric else (self.options["tuning"], Calibration)
        )
        return ModelSpec(
            self.candidates, self.options, self.separate, self.confounders, self.method.blend, scoring, calibration
        )

    def setup(self, *place: int) -> Setup:
        """Each place in the evaluation has its own seed, so results do not depend on the order of work."""
        seed = np.random.SeedSequence([self.options["seed"], *place]).generate_state(1)[0] >> 1
        return Setup(self.options, int(seed), self.resources)
