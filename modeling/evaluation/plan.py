"""What the engine is given: a cohort, and a plan for evaluating a method on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from features.extractor import Extractor
from jobs.refusal import Refusal
from modeling.evaluation.method import Classifier, Method, Representation, Setup, needed
from modeling.evaluation.splitting import strata
from modeling.representations.columns import Floats, Integers
from modeling.representations.table import Names, Table


@dataclass(frozen=True)
class Cohort:
    samples: Table  # people are numbered from 0, without gaps
    y: Integers  # each person's class; with two classes, 1 is the case
    classes: Sequence[str]
    split: Names | None = None  # each person's "train", "test" or ""
    target: Floats | None = None  # each person's score; everyone is then in one class, which bears the score's name

    @property
    def outcomes(self) -> Any:
        return self.y if self.target is None else self.target

    @cached_property
    def strata(self) -> Integers:
        """What folds spread evenly."""
        return strata(self.y, self.people.language)

    @cached_property
    def people(self) -> Table:
        return self.samples.only().by_person()


class Candidate(NamedTuple):
    representation: Representation
    classifier: Classifier

    @property
    def key(self) -> str:
        return f"{self.representation.key}/{self.classifier.key}"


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
    def separate(self) -> str:
        """What gets models of its own. Words cannot be pooled across languages."""
        chosen = [each for each in self.method.representations if each.key in self.options["representations"]]
        by_language = self.multilingual and not all(each.across_languages for each in chosen)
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
            for representation in self.method.representations
            for classifier in self.method.classifiers
            if representation.key in self.options["representations"] and classifier.key in self.options["classifiers"]
            if not classifier.takes_counts or (representation.build_counts and raw)
        ]
        if not candidates:
            raise Refusal("Naive Bayes needs raw counts, which these settings do not give. Add another classifier.")
        return candidates

    @cached_property
    def extractors(self) -> list[Extractor]:
        users: list[Any] = [*(c.representation for c in self.candidates), *self.method.evidence]
        return list(dict.fromkeys(extractor for user in users for extractor in needed(user.needs, self.options)))

    @property
    def shortcuts(self) -> list[Representation]:
        """Those of the method's own that concern what this plan reads."""
        return [each for each in self.method.shortcuts if set(needed(each.needs, self.options)) <= set(self.extractors)]

    @property
    def confounders(self) -> list[str]:
        return ["age", "gender", "site", "language", *self.covariates]

    def setup(self, *place: int) -> Setup:
        """Each place in the evaluation has its own seed, so results do not depend on the order of work."""
        seed = np.random.SeedSequence([self.options["seed"], *place]).generate_state(1)[0] >> 1
        return Setup(self.options, int(seed), self.resources)
