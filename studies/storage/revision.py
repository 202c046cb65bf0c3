"""For each study, a number that changes with every write to its rows, in the same transaction.

Triggers see to that. They are made from the models' foreign keys, so a new table is covered as soon as it is migrated.
"""

import secrets
from collections import deque
from typing import Any

from django.apps import apps as installed
from django.db import connection, connections, transaction

TABLE = "studies_revision"
EVERY_STUDY = 0  # for a row that leads to no study
WATCHED_APPS = ("studies", "features", "modeling")
# Jobs write to these all the time, and no cached page depends on them before the job has ended.
UNWATCHED = {
    "features.cachedvalue",
    "modeling.checkresult",
    "modeling.foldresult",
    "modeling.run",
    "modeling.run_sites",
    "modeling.runparticipant",
    "modeling.score",
    "studies.discardedfile",
    "studies.ledgerentry",
}
# The marks are random, so a rollback or a restored database never brings an old number back with other data.
_MARK = f"INSERT INTO {TABLE} {{rows}} ON CONFLICT (study, writer) DO UPDATE SET mark = excluded.mark;"
# Each PostgreSQL connection has rows of its own, so that writers do not wait for one another.
_POSTGRESQL_MARKS = "SELECT study, pg_backend_pid(), random() * 1e15 FROM ({studies}) AS changed (study) GROUP BY 1"


def current() -> dict[int, int]:
    """By study. One that has never been written to is absent."""
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT study, SUM(mark) FROM {TABLE} GROUP BY study")
        return dict(cursor.fetchall())


def tidy() -> None:
    """Fold the rows of connections that have ended into one. The sums stay as they are."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(
                f"WITH ended AS (DELETE FROM {TABLE} WHERE writer <> 0 "
                "AND writer NOT IN (SELECT pid FROM pg_stat_activity) RETURNING study, mark) "
                f"INSERT INTO {TABLE} SELECT study, 0, SUM(mark) FROM ended GROUP BY study "
                f"ON CONFLICT (study, writer) DO UPDATE SET mark = {TABLE}.mark + excluded.mark"
            )


def remove(using: str, **_: Any) -> None:
    """Before migrating. SQLite alters a table by making it anew, which a trigger that names the table would prevent."""
    database = connections[using]
    with transaction.atomic(using), database.cursor() as cursor:
        if database.vendor == "sqlite":
            cursor.execute("SELECT name FROM sqlite_master WHERE type = 'trigger' AND sql LIKE %s", [f"%{TABLE}%"])
            statements = [f'DROP TRIGGER "{name}"' for (name,) in cursor.fetchall()]
        else:
            cursor.execute(
                "SELECT DISTINCT proname FROM pg_proc JOIN pg_trigger ON tgfoid = pg_proc.oid "
                "WHERE prosrc LIKE %s AND pg_function_is_visible(pg_proc.oid)",
                [f"%{TABLE}%"],
            )
            statements = [f'DROP FUNCTION "{name}" CASCADE' for (name,) in cursor.fetchall()]
        for statement in [*statements, f"DROP TABLE IF EXISTS {TABLE}"]:
            cursor.execute(statement)


def install(using: str, apps: Any = installed, **_: Any) -> None:
    """After migrating. `apps` has the models as the database has them."""
    database = connections[using]
    triggers = _sqlite_triggers if database.vendor == "sqlite" else _postgresql_triggers
    with transaction.atomic(using), database.cursor() as cursor:
        remove(using)
        cursor.execute(
            f"CREATE TABLE {TABLE} (study bigint, writer integer, mark numeric, PRIMARY KEY (study, writer))"
        )
        cursor.execute(f"INSERT INTO {TABLE} VALUES ({EVERY_STUDY}, 0, %s)", [secrets.randbits(50)])
        for model in apps.get_models(include_auto_created=True):
            meta = model._meta
            if meta.app_label in WATCHED_APPS and meta.label_lower not in UNWATCHED and not meta.proxy:
                for statement in triggers(meta.db_table, _route_to_study(model)):
                    cursor.execute(statement)


def _route_to_study(model: Any) -> list[Any] | None:
    """The shortest chain of foreign keys, none of which may be empty, from this model to its study."""
    routes: deque[tuple[Any, list[Any]]] = deque([(model, [])])
    seen = {model}
    while routes:
        reached, route = routes.popleft()
        if reached._meta.label_lower == "studies.study":
            return route
        for key in reached._meta.concrete_fields:
            if key.is_relation and not key.null and key.related_model not in seen:
                seen.add(key.related_model)
                routes.append((key.related_model, [*route, key]))
    return None


def _study_of(row: str, route: list[Any] | None) -> str:
    """In SQL."""
    if route is None:
        return str(EVERY_STUDY)
    if not route:
        return f"{row}.id"
    value = f'{row}."{route[0].column}"'
    for key in route[1:]:
        meta = key.model._meta
        value = f'(SELECT "{key.column}" FROM "{meta.db_table}" WHERE "{meta.pk.column}" = {value})'
    return f"COALESCE({value}, {EVERY_STUDY})"


def _sqlite_triggers(table: str, route: list[Any] | None) -> list[str]:
    events = {"insert": ("INSERT", "NEW"), "update": ("UPDATE", "NEW"), "delete": ("DELETE", "OLD")}
    if route:
        events["move"] = (f'UPDATE OF "{route[0].column}"', "OLD")
    return [
        f'CREATE TRIGGER "{table}_{name}" AFTER {event} ON "{table}" BEGIN '
        + _MARK.format(rows=f"VALUES ({_study_of(row, route)}, 0, random() >> 8)")
        + " END"
        for name, (event, row) in events.items()
    ]


def _postgresql_triggers(table: str, route: list[Any] | None) -> list[str]:
    def marking(studies: str) -> str:
        return _MARK.format(rows=_POSTGRESQL_MARKS.format(studies=studies))

    old, new = (marking(f"SELECT {_study_of(rows, route)} FROM {rows}") for rows in ("old_rows", "new_rows"))
    function = f'"revise_{table}"()'
    statements = [
        f"CREATE FUNCTION {function} RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
        f"IF TG_OP IN ('UPDATE', 'DELETE') THEN {old} END IF; "
        f"IF TG_OP IN ('UPDATE', 'INSERT') THEN {new} END IF; "
        f"IF TG_OP = 'TRUNCATE' THEN {marking(f'SELECT {EVERY_STUDY}')} END IF; RETURN NULL; END $$"
    ]
    for event, rows in (
        ("insert", "REFERENCING NEW TABLE AS new_rows"),
        ("update", "REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows"),
        ("delete", "REFERENCING OLD TABLE AS old_rows"),
        ("truncate", ""),
    ):
        statements.append(
            f'CREATE TRIGGER revise_{event} AFTER {event} ON "{table}" {rows} EXECUTE FUNCTION {function}'
        )
    return statements
