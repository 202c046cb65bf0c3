"""Work on many rows at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model

T = TypeVar("T")
BATCH = 500


def batched(items: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    remaining = iter(items)
    while part := list(islice(remaining, size)):
        yield part


def insert(model: type[Model], rows: list[dict[str, Any]]) -> None:
    """As `bulk_create`, without building a model, an expression and a default for every cell."""
    connection, blank = connections[DEFAULT_DB_ALIAS], model()
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    columns = []
    for field in fields:
        name, prepare = field.attname, field.get_db_prep_save
        default = getattr(blank, name)
        stored = prepare(default, connection)
        cells = (row.get(name, default) for row in rows)
        columns.append([stored if cell == default else prepare(cell, connection) for cell in cells])
    quote = connection.ops.quote_name
    names, slots = ", ".join(quote(field.column or "") for field in fields), ", ".join(["%s"] * len(fields))
    with connection.cursor() as cursor:
        statement = f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES ({slots})"
        cursor.executemany(statement, list(zip(*columns, strict=True)))
