"""A number that changes with every write to this app's tables, in the same transaction. Triggers see to that."""

from typing import Any

from django.apps import apps
from django.db import connection, connections, transaction

TABLE = "studies_revision"
# The marks are random, so a rollback or a restored database never brings an old number back with other data.
_MARK = f"INSERT INTO {TABLE} VALUES ({{}}, {{}}) ON CONFLICT (writer) DO UPDATE SET mark = excluded.mark;"
_SQLITE_MARK = _MARK.format(0, "random()")
# Each connection has a row of its own, so that writers do not wait for one another.
_POSTGRESQL_MARK = _MARK.format("pg_backend_pid()", "random() * 1e15")


def current() -> int | None:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT SUM(mark) FROM {TABLE}")
        return cursor.fetchone()[0]


def tidy() -> None:
    """Drop the rows of connections that have ended. A new mark keeps the sum from returning to an earlier one."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(f"DELETE FROM {TABLE} WHERE writer NOT IN (SELECT pid FROM pg_stat_activity)")
            if cursor.rowcount > 0:
                cursor.execute(_POSTGRESQL_MARK)


def install(using: str, **_: Any) -> None:
    """After every migration, since SQLite alters a table by making it anew, without its triggers."""
    database = connections[using]
    ours = {model._meta.db_table for model in apps.get_app_config("studies").get_models(include_auto_created=True)}
    tables = sorted(ours.intersection(database.introspection.table_names()))
    statements = [f"CREATE TABLE IF NOT EXISTS {TABLE} (writer integer PRIMARY KEY, mark bigint NOT NULL)"]
    if database.vendor == "sqlite":
        statements += [
            f"CREATE TRIGGER IF NOT EXISTS {table}_{verb} AFTER {verb} ON {table} BEGIN {_SQLITE_MARK} END"
            for table in tables
            for verb in ("insert", "update", "delete")
        ]
    else:
        statements.append(
            "CREATE OR REPLACE FUNCTION revise() RETURNS trigger LANGUAGE plpgsql AS "
            f"$$ BEGIN {_POSTGRESQL_MARK} RETURN NULL; END $$"
        )
        statements += [
            f"CREATE OR REPLACE TRIGGER revise AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON {table} "
            "FOR EACH STATEMENT EXECUTE FUNCTION revise()"
            for table in tables
        ]
    with transaction.atomic(using), database.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
