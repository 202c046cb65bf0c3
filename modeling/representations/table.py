"""The typed table that a representation receives."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from features.extractor import Extractor
from modeling.arrays import Floats, Integers, Names, membership
from modeling.representations.columns import Column

PROSE, WORD_LIST, SOUND = "", "word list", "sound"  # the last has no text
STAFF = ("transcriber", "interviewer")
FACTS = ("age", "gender", "site", "language", *STAFF)  # any of them could pass for a difference in language


@dataclass(frozen=True)
class Table:
    """Rows are samples in each person's time order, or people, or observations. Unknown is "" or NaN."""

    person: Integers  # a number within the cohort
    cv_group: Integers  # shared by those who must stay in one fold: relatives, and people with a copied text
    group: Names  # empty in held-out rows
    gender: Names
    site: Names
    age: Floats
    sample: Integers  # its id
    story: Names
    kind: Names  # PROSE, WORD_LIST or SOUND
    language: Names
    transcriber: Names
    interviewer: Names
    order: Floats
    date: Floats  # seconds since 1970
    words: Floats
    samples: Floats  # how many the row stands for
    covariates: dict[str, NDArray[Any]] = field(default_factory=dict)
    columns: dict[str, Column] = field(default_factory=dict)

    @classmethod
    def of(cls, person: Iterable[int], **given: Any) -> Self:
        """Whatever is not given is unknown; each person is a unit and each row a sample."""
        people = np.fromiter(person, dtype=np.intp)
        size = len(people)
        made: dict[str, Any] = {
            "person": people,
            "cv_group": people,
            "sample": np.arange(size),
            "samples": np.ones(size),
        }
        made |= {name: np.full(size, "", dtype=object) for name in _NAMES}
        made |= {name: np.full(size, np.nan) for name in ("age", "order", "date")} | {"words": np.zeros(size)}
        for name, values in given.items():
            made[name] = np.asarray(values, dtype=made[name].dtype) if name in made else values
        return cls(**made)

    def __len__(self) -> int:
        return len(self.person)

    def __getitem__(self, extractor: Extractor) -> Any:
        return self.columns[extractor.key]

    def take(self, rows: NDArray[Any]) -> Self:
        """By row numbers, or by a mask."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        return type(self)(
            **{name: getattr(self, name)[rows] for name in _DESCRIPTIONS},
            covariates={name: values[rows] for name, values in self.covariates.items()},
            columns={key: column.take(rows) for key, column in self.columns.items()},
        )

    def only(self, extractors: Iterable[Extractor] = ()) -> Self:
        return replace(self, columns={extractor.key: self[extractor] for extractor in extractors})

    def blind(self) -> Self:
        return replace(self, group=np.full(len(self), "", dtype=object))

    def by_person(self) -> Self:
        """One row a person: counts summed, measures averaged, the rest as in their first sample."""
        _, first, owner = np.unique(self.person, return_index=True, return_inverse=True)
        members = membership(owner, len(first))
        columns = {key: column.join(members) for key, column in self.columns.items()}
        return replace(
            self.only().take(first), words=members @ self.words, samples=members @ self.samples, columns=columns
        )


_NAMES = ("group", "gender", "site", "story", "kind", "language", "transcriber", "interviewer")
_DESCRIPTIONS = [each.name for each in fields(Table) if each.name not in ("covariates", "columns")]
