"""Put each person's samples in time order, and cut them into the steps of a replay."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from loquela.errors import UserError
from modeling.arrays import Floats, Integers
from modeling.fitting.cohort import Cohort
from modeling.fitting.spec import ModelSpec
from modeling.representations.base import Row
from modeling.representations.table import Table

CHUNKS = 10


def require_timelines(spec: ModelSpec, cohort: Cohort) -> None:
    """Raises `UserError` if the plan asks for early detection, and this cohort cannot be replayed."""
    if spec.options["early"] == "none":
        return
    if any(candidate.representation.row is Row.OBSERVATION for candidate in spec.candidates):
        raise UserError(
            "This method pools a person's samples into observations, so it cannot be replayed one sample at "
            "a time. Run it without early detection, or choose a method that reads text."
        )
    if len(cohort.classes) != 2:
        raise UserError(
            f"Early detection alerts cases among controls, so it needs two classes, not {len(cohort.classes)}."
        )
    samples, remedy = cohort.samples, "Import them with a date or an order column, or run without early detection."
    if unplaced := int((np.isnan(samples.date) & np.isnan(samples.order)).sum()):
        raise UserError(
            f"Early detection replays samples in time order, and {unplaced:,} of these {len(samples):,} "
            f"{'has' if unplaced == 1 else 'have'} neither a date nor an order. {remedy}"
        )


def in_order(samples: Table) -> Table:
    """By date, or by the given order for someone who has every order but not every date.

    Ties go by the given order, and then stay as imported. Where neither is complete, undated samples come last, so that
    none is read before its time.
    """
    by_order = _lacking(samples.date, samples) & ~_lacking(samples.order, samples)
    rows = np.lexsort((samples.sample, samples.order, np.where(by_order, 0, samples.date), samples.person))
    return samples if (np.diff(rows) > 0).all() else samples.take(rows)


def partly_placed(samples: Table) -> set[int]:
    """The people whose undated samples come last for want of a better place."""
    return set(samples.person[_lacking(samples.date, samples) & _lacking(samples.order, samples)].tolist())


def _lacking(values: Floats, samples: Table) -> np.ndarray:
    """For each sample, whether any of its person's samples lacks the value."""
    return np.isin(samples.person, samples.person[np.isnan(values)])


def chunk_ends(writings: int | Integers) -> Integers:
    """How many writings have been seen after each tenth, rounded up."""
    return -(-np.multiply.outer(writings, np.arange(1, CHUNKS + 1)) // CHUNKS)


@dataclass(frozen=True)
class Steps:
    """The moments at which a model is asked. Each takes in the rows of an ordered table from `first` up to `end`."""

    first: Integers  # the person's first row
    end: Integers

    @classmethod
    def of(cls, person: Integers, mode: str) -> Self:
        """A chunk that adds no writing is no step, so a short timeline cannot confirm itself."""
        _, firsts, sizes = np.unique(person, return_index=True, return_counts=True)
        ends = np.unique(firsts[:, None] + chunk_ends(sizes)) if mode == "chunks" else np.arange(len(person)) + 1
        return cls(np.repeat(firsts, sizes)[ends - 1], ends)

    @property
    def seen(self) -> Integers:
        return self.end - self.first

    @property
    def openings(self) -> Integers:
        """The first step of each person."""
        return np.flatnonzero(np.diff(self.first, prepend=-1))
