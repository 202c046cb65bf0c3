"""Triggers by which the database itself refuses to change or delete an audit event."""

from typing import Any

from django.db import connections

from accounts.models import AuditEvent

TABLE = AuditEvent._meta.db_table
MESSAGE = "'The audit trail is append-only'"
STATEMENTS = {
    "sqlite": [
        f"CREATE TRIGGER IF NOT EXISTS audit_no_{verb} BEFORE {verb} ON {TABLE} "
        f"BEGIN SELECT RAISE(ABORT, {MESSAGE}); END"
        for verb in ("update", "delete")
    ],
    "postgresql": [
        "CREATE OR REPLACE FUNCTION audit_refuse() RETURNS trigger LANGUAGE plpgsql AS "
        f"$$ BEGIN RAISE EXCEPTION {MESSAGE}; END $$",
        f"CREATE OR REPLACE TRIGGER audit_append_only BEFORE UPDATE OR DELETE ON {TABLE} "
        "FOR EACH ROW EXECUTE FUNCTION audit_refuse()",
    ],
}


def install(using: str, **_: Any) -> None:
    """After every migration, since SQLite alters a table by making it anew, without its triggers."""
    connection: Any = connections[using]
    if connection.vendor == "sqlite" and connection.is_in_memory_db():  # a scratch database, emptied by DELETE
        return
    if TABLE in connection.introspection.table_names():
        with connection.cursor() as cursor:
            for statement in STATEMENTS[connection.vendor]:
                cursor.execute(statement)
