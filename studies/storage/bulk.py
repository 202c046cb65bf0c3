"""Store many rows at a time."""

from itertools import chain, groupby
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model

from jobs.batches import batched

_MOST_PARAMETERS = 999
_PLAIN = {"ForeignKey", "IntegerField", "CharField"}  # the driver takes their values as they are


def insert(model: type[Model], rows: list[dict[str, Any]]) -> None:
    """As `bulk_create` for rows with the same keys, without building a model and an expression for each.

    benchmarks/drop_ins.py measures what that saves.
    """
    if not rows:
        return
    connection, blank = connections[DEFAULT_DB_ALIAS], model()
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    columns = []
    for field in fields:
        name, prepare = field.attname, field.get_db_prep_save
        default = getattr(blank, name)
        stored = prepare(default, connection)
        if name not in rows[0]:
            columns.append([stored] * len(rows))
        elif field.get_internal_type() in _PLAIN:
            columns.append([row[name] for row in rows])
        else:
            columns.append([stored if row[name] == default else prepare(row[name], connection) for row in rows])
    quote = connection.ops.quote_name
    names, slots = ", ".join(quote(field.column or "") for field in fields), f"({', '.join(['%s'] * len(fields))})"
    # SQLite opens the table and each index anew for every statement, which doubles the time of one row a statement.
    parts = batched(zip(*columns, strict=True), _MOST_PARAMETERS // len(fields))
    with connection.cursor() as cursor:
        for size, alike in groupby(parts, len):
            statement = f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES {', '.join([slots] * size)}"
            cursor.executemany(statement, [list(chain.from_iterable(part)) for part in alike])
