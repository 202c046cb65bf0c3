"""The study's open doubts. Each is worked out from the data when it is asked for, so settling one removes it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from django.conf import settings
from django.utils.module_loading import import_string

from accounts import audit
from studies.access import Access
from studies.models.study import Dismissal

T = TypeVar("T")
MOST_LISTED = 50  # of one kind


@dataclass(frozen=True)
class Item:
    text: str
    url: str  # where it can be settled
    key: str = ""  # names it for good, if a member may say that it is in order


@dataclass(frozen=True)
class Doubts:
    """All the doubts of one kind."""

    title: str
    advice: str  # why it matters, and what to do
    count: int
    items: Sequence[Item]  # at most MOST_LISTED
    keys: Sequence[str] = ()  # of all that may be dismissed, listed or not


def open_doubts(access: Access) -> list[Doubts]:
    """Each function in ATTENTION_SOURCES yields the `Doubts` about what this member may see."""
    return [doubts for source in settings.ATTENTION_SOURCES for doubts in import_string(source)(access) if doubts.count]


def undismissed(
    access: Access, title: str, advice: str, keyed: Iterable[tuple[str, T]], item: Callable[[T], Item]
) -> Doubts:
    """From each doubt with its key, which holds nothing personal. `item` is called only for those that are listed."""
    dismissed = set(access.study.dismissals.values_list("key", flat=True))
    left = [(key, doubt) for key, doubt in keyed if key not in dismissed]
    items = [replace(item(doubt), key=key) for key, doubt in left[:MOST_LISTED]]
    return Doubts(title, advice, len(left), items, [key for key, _ in left if key])


def dismiss(access: Access, key: str, title: str) -> None:
    """The doubt with this key, or all those under this title, among the ones that the member is shown."""
    keys = [each for doubts in open_doubts(access) for each in doubts.keys if each == key or doubts.title == title]
    rows = [Dismissal(study=access.study, key=each) for each in keys]
    if Dismissal.objects.bulk_create(rows, ignore_conflicts=True, batch_size=500):
        audit.record(access.user, "doubt.dismiss", access.study.pk, access.study, doubts=len(rows))
