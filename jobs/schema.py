"""Bring the database's tables up to date when a command starts."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.core.management.sql import emit_post_migrate_signal
from django.db import OperationalError, connection
from django.db.migrations.recorder import MigrationRecorder
from filelock import FileLock

from jobs import failures
from loquela.errors import UserError


def bring_up_to_date() -> None:
    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise UserError(failures.disk_fault(error) or f"The database cannot be opened: {error}") from error
    with _one_at_a_time():
        tables = connection.introspection.table_names()
        if not tables:
            _create()
        elif settings.MADE_AFTER_MIGRATING not in tables or _migrations_await():
            call_command("migrate", verbosity=0, skip_checks=True)


def _create() -> None:
    """Straight from the models. Replaying every migration on an empty database would take seconds longer."""
    recorder = MigrationRecorder(connection)
    recorder.ensure_schema()
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            if model._meta.can_migrate(connection):
                editor.create_model(model)
        for app, name in _migrations():
            recorder.record_applied(app, name)
    emit_post_migrate_signal(0, False, connection.alias)


def _migrations_await() -> bool:
    applied = MigrationRecorder(connection).applied_migrations()
    return any(migration not in applied for migration in _migrations())


def _migrations() -> Iterator[tuple[str, str]]:
    """By their names alone, since loading them would load whatever they import."""
    for app in apps.get_app_configs():
        for module in sorted(Path(app.path, "migrations").glob("[!_]*.py")):
            yield app.label, module.stem


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """Machines that share a PostgreSQL database may share no disk, so there the database holds the lock."""
    if connection.vendor != "postgresql":
        with FileLock(settings.HOME / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(hashtext('loquela migrate'))")
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(hashtext('loquela migrate'))")
