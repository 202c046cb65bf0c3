"""One file with every row and every stored file, which any later version restores to SQLite or PostgreSQL.

It is a zip: `manifest.json`, `tables/<app>.<model>` (a msgpack stream: the columns' names, then the rows) and
`files/<path>`. Encrypted values and files stay encrypted, and the keys stay out.
"""

import json
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgpack
from django.apps import apps
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from accounts import audit, cipher
from accounts.cipher import keyed_hash
from accounts.fields import EncryptedField
from jobs.batches import batched
from jobs.models import Job
from loquela.errors import UserError
from studies import erasure
from studies.models import OwnedFile
from studies.storage import planner

FORMAT = 1
ATTEMPTS = 3
# Made anew by every installation, or of no use to another.
LEFT_OUT = ("contenttypes.", "auth.", "sessions.", "accounts.submission", "jobs.workerpresence")


def write(target: Path) -> list[str]:
    """Returns the paths of files that the store has lost. The backup holds all else."""
    draft = target.with_name(f".{target.name}.part")
    try:
        for _ in range(ATTEMPTS):  # a file may be deleted after its row was read
            draft.touch(mode=0o600)
            with zipfile.ZipFile(draft, "w") as archive:
                lost = _write_files(archive, _write_tables(archive))
            if not lost:
                break
        draft.replace(target)
    except OSError as error:
        raise UserError(f"The backup could not be written: {error.strerror}.") from error
    finally:
        draft.unlink(missing_ok=True)
    audit.record(audit.OPERATOR, "backup")
    return lost


def restore(source: Path) -> None:
    """If it is cut short, other commands refuse to run until it has been repeated."""
    if not (settings.UNFINISHED_RESTORE.exists() and _holds_data()):
        _load(source)
    call_command("migrate", verbosity=0, skip_checks=True)
    Job.objects.filter(state=Job.State.RUNNING).update(state=Job.State.QUEUED)
    planner.recount(*_tables(apps))
    erasure.replay_ledger()
    audit.record(audit.OPERATOR, "restore")
    settings.UNFINISHED_RESTORE.unlink()


def _load(source: Path) -> None:
    try:
        with zipfile.ZipFile(source) as archive:
            manifest = json.loads(archive.read("manifest.json"))
            if archive.testzip():
                raise zipfile.BadZipFile
            registry = _prepare(manifest)
            for name in archive.namelist():
                if name.startswith("files/") and not default_storage.exists(path := name.removeprefix("files/")):
                    with archive.open(name) as stored:
                        default_storage.save(path, File(stored, name=path))
            settings.UNFINISHED_RESTORE.touch()
            _read_tables(archive, registry)
    except (OSError, KeyError, zipfile.BadZipFile) as error:
        raise UserError(f"{source} is not a whole Loquela backup, or cannot be read.") from error


def _holds_data() -> bool:
    existing = connection.introspection.table_names()
    return any(model._meta.db_table in existing and model._base_manager.exists() for model in _tables(apps))


def _tables(registry: Any) -> list[type[models.Model]]:
    every = registry.get_models(include_auto_created=True)
    return [model for model in every if not model._meta.proxy and not model._meta.label_lower.startswith(LEFT_OUT)]


@contextmanager
def _one_moment() -> Iterator[None]:
    """Reads see one state of the database, and writers carry on."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    else:
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")  # `atomic` would take the write lock
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")


def _write_tables(archive: zipfile.ZipFile) -> list[str]:
    """Returns the paths of the files that these rows own."""
    packer, paths = msgpack.Packer(default=str), list[str]()
    with _one_moment():
        applied = MigrationExecutor(connection).loader.graph.leaf_nodes()
        manifest = {
            "format": FORMAT,
            "made": timezone.now().isoformat(),
            "migrations": applied,
            "keys": keyed_hash("backup"),
            "probe": cipher.encrypt(b"").hex(),
        }
        archive.writestr("manifest.json", json.dumps(manifest))
        for model in _tables(apps):
            fields = model._meta.local_concrete_fields
            raw = list(map(_as_stored, fields))
            entry = zipfile.ZipInfo(f"tables/{model._meta.label_lower}")
            entry.compress_type = zipfile.ZIP_STORED if model._meta.app_label == "features" else zipfile.ZIP_DEFLATED
            with archive.open(entry, "w", force_zip64=True) as table:
                table.write(packer.pack([field.attname for field in fields]))
                for row in model._base_manager.order_by("pk").values_list(*raw).iterator(500):
                    table.write(packer.pack(row))
            if issubclass(model, OwnedFile):  # a size of 0 marks a file that is still being written
                paths += model._base_manager.filter(size__gt=0).values_list("path", flat=True)
    return paths


def _as_stored(field: models.Field) -> Any:
    """Without the decrypting and the conversions that a field would add."""
    for kind, plain in ((EncryptedField, models.BinaryField), (models.JSONField, models.JSONField)):
        if isinstance(field, kind):
            return models.ExpressionWrapper(models.F(field.attname), plain())
    return field.attname


def _write_files(archive: zipfile.ZipFile, paths: list[str]) -> list[str]:
    missing = []
    for path in paths:
        try:
            with default_storage.open(path) as stored, archive.open(f"files/{path}", "w", force_zip64=True) as copy:
                shutil.copyfileobj(stored, copy)
        except FileNotFoundError:
            missing.append(path)
    return missing


def _prepare(manifest: dict[str, Any]) -> Any:
    """Bring an empty database to the backup's schema, and return the models as they were then."""
    executor, nodes = MigrationExecutor(connection), [(app, name) for app, name in manifest["migrations"]]
    if manifest["format"] > FORMAT or not all(node in executor.loader.graph.nodes for node in nodes):
        raise UserError("This backup comes from a newer version of Loquela. Upgrade first.")
    if manifest["keys"] != keyed_hash("backup"):
        raise UserError("This backup needs its installation's keys. Copy that `keys` folder into LOQUELA_HOME first.")
    try:
        cipher.decrypt(bytes.fromhex(manifest["probe"]))
    except UserError:
        raise UserError("These keys lack the backup's data key. Use a copy from when the backup was made.") from None
    if _holds_data():
        raise UserError("This installation already holds data. Restore into an empty one.")
    for node in nodes:
        MigrationExecutor(connection).migrate([node])
    return executor.loader.project_state(nodes).apps


@transaction.atomic  # foreign keys are checked at its end
def _read_tables(archive: zipfile.ZipFile, registry: Any) -> None:
    quote = connection.ops.quote_name
    with connection.cursor() as cursor:
        for model in _tables(registry):
            with archive.open(f"tables/{model._meta.label_lower}") as table:
                rows = msgpack.Unpacker(table, max_buffer_size=2**31 - 1)
                by_name = {field.attname: field for field in model._meta.local_concrete_fields}
                fields: list[Any] = [by_name[name] for name in next(rows)]
                columns, places = ", ".join(quote(f.column) for f in fields), ", ".join(["%s"] * len(fields))
                for part in batched(rows):
                    values = [
                        [_prepared(field, value) for field, value in zip(fields, row, strict=True)] for row in part
                    ]
                    cursor.executemany(
                        f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({places})", values
                    )
        for statement in connection.ops.sequence_reset_sql(no_style(), _tables(registry)):
            cursor.execute(statement)


def _prepared(field: models.Field, value: Any) -> Any:
    return value if isinstance(field, EncryptedField) else field.get_db_prep_save(field.to_python(value), connection)
