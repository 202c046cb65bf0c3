"""The people whom the engine is given, and one way of splitting them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from modeling.arrays import Floats, Integers, Names, objects
from modeling.fitting import splitting
from modeling.representations.table import STAFF, Table

FEWEST_TO_TRAIN = 2  # CV groups of each class, since training is split again to tune and calibrate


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
        return splitting.strata(self.y, self.people.language)

    @cached_property
    def people(self) -> Table:
        """Someone whose samples had several transcribers or interviewers has them all, as one name."""
        staff: dict[str, Any] = {}
        for role in STAFF:
            names: list[set[str]] = [set() for _ in self.y]
            for person, name in set(zip(self.samples.person.tolist(), getattr(self.samples, role), strict=True)):
                names[person].add(name)
            staff[role] = objects(" + ".join(sorted(own - {""})) for own in names)
        return replace(self.samples.only().by_person(), **staff)


@dataclass(frozen=True)
class Fold:
    training: Integers  # people
    held_out: Integers
    repeat: int = 0
    story: str = ""  # held out too: training never sees it, and it is all that the held-out people are scored on
    site: str = ""
    scored: bool = True  # counts towards the result
    checked: bool = True  # counts towards the shortcut checks
    pooled: bool = False  # too small to compare people within, so all such folds are ranked together

    def tables(self, samples: Table) -> tuple[Table, Table]:
        training, held_out = np.isin(samples.person, self.training), np.isin(samples.person, self.held_out)
        if self.story:
            training &= samples.story != self.story
            held_out &= samples.story == self.story
        splitting.require_apart(samples.cv_group[training], samples.cv_group[held_out])
        return samples.take(training), samples.take(held_out).blind()
