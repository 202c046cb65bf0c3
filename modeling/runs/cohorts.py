"""From a snapshot's rows to the engine's cohort."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import msgpack
import numpy as np

from modeling.arrays import objects
from modeling.fitting import splitting
from modeling.fitting.cohort import Cohort
from modeling.models import RunParticipant
from modeling.records.config import RunConfig
from modeling.representations.table import PROSE, SOUND, STAFF, WORD_LIST, Table


class SampleRow(NamedTuple):
    """A sample as a snapshot keeps it."""

    id: int
    language: str
    text: str  # a digest
    recording: str | None  # a digest
    story_id: int | None
    story: str | None
    transcriber: str
    order: int | None
    date: float | None
    words: int
    interviewer: str = ""  # snapshots of release 0.1.0 have none
    word_list: bool | None = False  # of its story

    @property
    def kind(self) -> str:
        if not self.text:
            return SOUND
        return WORD_LIST if self.word_list else PROSE


class PackedRows:
    """A member's samples at a quarter of the memory of their lists, for cohorts of millions of posts."""

    def __init__(self, rows: list[Any]) -> None:
        self._size, self._packed = len(rows), msgpack.packb(rows)

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Any]:
        return iter(msgpack.unpackb(self._packed))


def link(members: Sequence[RunParticipant], pairs: Iterable[tuple[int, int]] = ()) -> None:
    """Give one unit to each family, and to the people in each further pair."""
    heads: dict[str, int] = {}
    families = [(heads.setdefault(m.details["family"], n), n) for n, m in enumerate(members) if m.details["family"]]
    for member, cv_group in zip(members, splitting.cv_groups(len(members), [*families, *pairs]).tolist(), strict=True):
        member.cv_group = cv_group


def sample_rows(members: Sequence[RunParticipant]) -> list[SampleRow]:
    return [SampleRow(*row) for member in members for row in member.details["samples"]]


def cohort_of(members: Sequence[RunParticipant], config: RunConfig) -> Cohort:
    """Of included members, in order, and without features."""
    details, rows = [member.details for member in members], sample_rows(members)
    person = np.repeat(np.arange(len(members)), [len(each["samples"]) for each in details])

    def spread(each: list[Any]) -> Any:
        textual = any(isinstance(value, str) for value in each)
        return np.array(each, dtype=object if textual else float)[person]

    samples = Table.of(
        person,
        cv_group=np.array([member.cv_group for member in members])[person],
        sample=[row.id for row in rows],
        # Interned, or each row's own copies would keep the memory of the whole snapshot from being returned.
        **{key: [sys.intern(getattr(row, key) or "") for row in rows] for key in ("story", "kind", "language", *STAFF)},
        covariates={name: spread([each["covariates"][name] for each in details]) for name in details[0]["covariates"]},
        **{name: spread([each[name] for each in details]) for name in ("group", "gender", "site", "age")},
        **{key: [getattr(row, key) for row in rows] for key in ("order", "date", "words")},
    )
    y = np.array([member.label or 0 for member in members], dtype=np.intp)
    target = np.array([each["target"] for each in details], dtype=float) if config.target else None
    if config.target == "age":  # it is the answer, so it is no covariate
        samples.age[:] = np.nan
    return Cohort(samples, y, config.outcome_names, objects(each["split"] for each in details), target)
