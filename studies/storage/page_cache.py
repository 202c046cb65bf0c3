"""What a page works out from a whole study is kept in memory until anything in that study changes, or the day does.

So a withdrawal shows at once. A remembered function may read the tables that `revision` watches and finished runs, and
nothing else that changes. Its result is shared between requests, and must not be altered.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import date
from functools import cached_property, wraps
from typing import Any, ParamSpec, TypeVar

from django.core.exceptions import EmptyResultSet
from django.core.paginator import Page, Paginator
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from studies.storage import revision

P = ParamSpec("P")
T = TypeVar("T")
View = Callable[[HttpRequest], HttpResponse]


@dataclass(frozen=True)
class _Moment:
    day: date
    revisions: dict[int, int]

    def state_of(self, studies: frozenset[int]) -> Hashable:
        """Of every study, if none is named."""
        watched = {revision.EVERY_STUDY, *studies} if studies else self.revisions
        return self.day, frozenset((study, self.revisions.get(study)) for study in watched)


@dataclass(frozen=True)
class _Call:
    studies: frozenset[int]
    state: Hashable
    arguments: Hashable


_opened: ContextVar[set[int] | None] = ContextVar("opened", default=None)
_memories: list[OrderedDict[_Call, Any]] = []
_lock = threading.Lock()
_last_seen: _Moment | None = None


def by_study(get_response: View) -> View:
    """Middleware. A request's results depend only on the studies that it has opened. Elsewhere they depend on all."""

    def middleware(request: HttpRequest) -> HttpResponse:
        before = _opened.set(set())
        try:
            return get_response(request)
        finally:
            _opened.reset(before)

    return middleware


def note_opened(study_id: int) -> None:
    if (opened := _opened.get()) is not None:
        opened.add(study_id)


def cached_until_write(most: int) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Keep that many results. Querysets are told apart by their SQL, which holds the reader's rights."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        memory: OrderedDict[_Call, Any] = OrderedDict()
        _memories.append(memory)

        @wraps(function)
        def recall(*args: P.args, **kwargs: P.kwargs) -> T:
            now, studies = _Moment(timezone.localdate(), revision.current()), frozenset(_opened.get() or ())
            call = _Call(studies, now.state_of(studies), _key((args, sorted(kwargs.items()))))
            with _lock:
                _forget_outdated(now)
                if call in memory:
                    memory.move_to_end(call)
                    return memory[call]
            result = function(*args, **kwargs)
            with _lock:
                memory[call] = result
                if len(memory) > most:
                    memory.popitem(last=False)
            return result

        return recall

    return decorate


def _forget_outdated(now: _Moment) -> None:
    """They would never be found again, but an erased person's values must not stay in memory."""
    global _last_seen
    if now != _last_seen:
        _last_seen = now
        for memory in _memories:
            for call in [call for call in memory if call.state != now.state_of(call.studies)]:
                del memory[call]


def _key(value: Any) -> Hashable:
    if isinstance(value, QuerySet):
        try:
            return _key(value.query.sql_with_params())
        except EmptyResultSet:
            return None
    return tuple(map(_key, value)) if isinstance(value, list | tuple) else value


@cached_until_write(256)
def count(rows: QuerySet) -> int:
    return rows.count()


@cached_until_write(256)
def tally(rows: QuerySet, *names: str, counted: str = "pk") -> dict[tuple[Any, ...], int]:
    """For each combination of these fields' values, in order, how many distinct values `counted` has."""
    counted_rows = rows.values_list(*names).annotate(n=Count(counted, distinct=counted != "pk")).order_by(*names)
    return {tuple(key): n for *key, n in counted_rows}


def distinct(rows: QuerySet, name: str) -> list[Any]:
    return [value for (value,) in tally(rows, name)]


@cached_until_write(256)
def ids(rows: QuerySet) -> list[int]:
    return list(rows.values_list("pk", flat=True))


class Pages(Paginator):
    """Remembers how many rows there are, and which stand on each page."""

    object_list: Any

    @cached_property
    def count(self) -> int:
        return count(self.object_list)

    def page(self, number: Any) -> Page:
        page: Any = super().page(number)
        page.object_list = list(self.object_list.filter(pk__in=ids(page.object_list)))
        return page
