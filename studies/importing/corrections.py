"""Find a new text that takes the place of one in the study, as a corrected transcript does."""

from array import array
from collections.abc import Iterator
from datetime import datetime

import numpy as np

from jobs.batches import batched
from studies.formats.records import Problem, Record
from studies.formats.values import fold
from studies.importing.people import Person
from studies.models import Sample

MESSAGE = (
    "the study has another text of this participant with the same visit, story, date and order, and keeps both. "
    "If this one corrects it, undo the earlier import or delete the earlier sample."
)


class Corrections:
    """Holds up to three numbers a text."""

    def __init__(self) -> None:
        self._new, self._repeated = array("q"), array("q")
        self._visits: set[int] = set()
        self._files: dict[str, int] = {}

    def add(self, record: Record, person: Person, date: datetime | None, repeated_fingerprint: str) -> None:
        if repeated_fingerprint:
            self._repeated.append(hash(repeated_fingerprint))
        elif visit := person.occasion_of(record).existing:
            self._visits.add(visit.pk)
            file = self._files.setdefault(record.file, len(self._files))
            self._new.extend((_place(visit.pk, record.story, date, record.order), file, record.line or 0))

    def notices(self) -> Iterator[Problem]:
        """A text that this import repeats has not been corrected: a growing export holds all its earlier posts."""
        held = array("q")
        for visits in batched(self._visits):
            texts = Sample.objects.published().filter(visit__in=visits).exclude(digest="")
            rows = texts.values_list("fingerprint", "visit", "story__name", "date", "order").iterator()
            for fingerprint, visit, story, date, order in rows:
                held.extend((hash(fingerprint), _place(visit, story, date, order)))
        earlier, new = np.asarray(held).reshape(-1, 2), np.asarray(self._new).reshape(-1, 3)
        replaced, files = earlier[~np.isin(earlier[:, 0], self._repeated), 1], list(self._files)
        for _, file, line in new[np.isin(new[:, 0], replaced)]:
            yield Problem(files[file], int(line) or None, MESSAGE, notice=True)


def _place(visit: int, story: str | None, date: datetime | None, order: int | None) -> int:
    return hash((visit, fold(story or ""), date, order))
