"""Find a substantial text that stands under two participants, which would put it on both sides of a split."""

from array import array
from collections.abc import Iterator

import numpy as np
from django.db.models import Count

from studies.formats.records import Problem, place
from studies.importing.surveying.arrivals import Arrival
from studies.models import Import, Participant, Sample

FEWEST_WORDS, MOST_NAMED = 20, 5
_REMEDY = "Check that it was not filed twice."


class Copies:
    """Holds four numbers a text."""

    def __init__(self) -> None:
        self._numbers = array("q")
        self._files: dict[str, int] = {}

    def add(self, arrival: Arrival, person: int) -> None:
        text = arrival.text.replace("\n", " ")
        if text.count(" ") >= FEWEST_WORDS - 1:
            file = self._files.setdefault(arrival.file, len(self._files))
            self._numbers.extend((hash(text.lower()), person, file, arrival.line or 0))

    def notices(self) -> Iterator[Problem]:
        texts = np.frombuffer(self._numbers, dtype=np.int64).reshape(-1, 4)
        order, files = np.argsort(texts[:, 0], kind="stable"), list(self._files)
        for index in np.flatnonzero(np.diff(texts[order, 0]) == 0):
            (_, one, *first), (_, other, file, line) = texts[order[index : index + 2]].tolist()
            if one != other:
                message = f"the same text stands under another participant in {place(files[first[0]], first[1])}."
                yield Problem(files[file], line or None, f"{message} {_REMEDY}", notice=True)


def of_earlier_imports(batch: Import) -> Iterator[Problem]:
    """Told from the redacted texts, since only those have a digest."""
    long = Sample.objects.filter(participant__study=batch.study_id, words__gte=FEWEST_WORDS)
    earlier = long.exclude(batch=batch)
    again = long.filter(batch=batch, digest__in=earlier.values("digest"))
    shared = long.filter(digest__in=again.values("digest")).values("digest")
    shared = shared.annotate(people=Count("participant", distinct=True)).filter(people__gt=1)
    doubled = again.filter(digest__in=shared.values("digest"))
    if people := list(Participant.objects.filter(pk__in=doubled.values("participant")).order_by("pk")):
        named = ", ".join(f"{person.local_id} ({person.code})" for person in people[:MOST_NAMED])
        more = f" and {len(people) - MOST_NAMED:,} more" if len(people) > MOST_NAMED else ""
        message = f"A text of {named}{more} already stands in the study under another participant."
        yield Problem("", None, f'{message} {_REMEDY} "Needs attention" lists each pair.', notice=True)
