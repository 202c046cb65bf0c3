"""The study's open doubts. Each is worked out from the data when it is asked for, so settling one removes it."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.conf import settings
from django.utils.module_loading import import_string

from studies.access import Access

MOST_LISTED = 50  # of one kind


@dataclass(frozen=True)
class Item:
    text: str
    url: str  # where it can be settled


@dataclass(frozen=True)
class Doubts:
    """All the doubts of one kind."""

    title: str
    advice: str  # why it matters, and what to do
    count: int
    items: Sequence[Item]  # at most MOST_LISTED


def open_doubts(access: Access) -> list[Doubts]:
    """Each function in ATTENTION_SOURCES yields the `Doubts` about what this member may see."""
    return [doubts for source in settings.ATTENTION_SOURCES for doubts in import_string(source)(access) if doubts.count]
