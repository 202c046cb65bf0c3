"""What a page works out from a whole study is kept in memory until anything in `studies` changes, or the day does.

So a withdrawal shows at once. A remembered function may read this app's tables and finished runs, and nothing else that
changes. Its result is shared between requests, and must not be altered.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, wraps
from typing import Any, ParamSpec, TypeVar

from django.core.exceptions import EmptyResultSet
from django.core.paginator import Page, Paginator
from django.db.models import Count, QuerySet
from django.utils import timezone

from studies.storage import revision

P = ParamSpec("P")
T = TypeVar("T")
_memories: list[Any] = []


@dataclass(frozen=True)
class _Call:
    key: Hashable
    make: Callable[[], Any] = field(compare=False)


def cached_until_write(most: int) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Keep that many results. Querysets are told apart by their SQL, which holds the reader's rights."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        _memories.append(memory := lru_cache(most)(lambda call: call.make()))

        @wraps(function)
        def recall(*args: P.args, **kwargs: P.kwargs) -> T:
            now = revision.current(), timezone.localdate()
            _forget_all_but(now)
            return memory(_Call(_key((now, args, sorted(kwargs.items()))), lambda: function(*args, **kwargs)))

        return recall

    return decorate


@lru_cache(1)
def _forget_all_but(_now: Hashable) -> None:
    for memory in _memories:
        memory.cache_clear()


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
