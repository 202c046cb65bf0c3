"""Write a backup while the installation goes on running."""

import fcntl
import json
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import msgpack
from django.apps import apps
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone
from filelock import FileLock

from accounts import audit, cipher, keyring, sealing, shared_keys
from accounts.cipher import keyed_hash
from accounts.fields import EncryptedField
from jobs import failures
from loquela.backups import layout
from loquela.errors import UserError
from studies.models import OwnedFile

ATTEMPTS = 3
DRAFT = ".loquela-part"


def write(target: Path, recovery_key: bytes) -> list[str]:
    """Returns the paths of files that the store has lost. The backup holds all else."""
    layout.mark_keys_folder()
    try:
        with FileLock(settings.KEYS / "rotation.lock"), _replacing(target) as draft:
            for _ in range(ATTEMPTS):  # a file may be deleted after its row was read
                draft.seek(0)
                draft.truncate()
                with zipfile.ZipFile(draft, "w") as archive:
                    archive.writestr(layout.KEYS, sealing.seal(keyring.read(settings.KEYS), recovery_key))
                    lost = _write_files(archive, _write_tables(archive))
                if not lost:
                    break
    except OSError as error:
        if failures.disk_fault(error):
            raise UserError(f"The disk that holds {target.resolve().parent} has no room for the backup.") from error
        raise UserError(f"The backup could not be written to {target}: {error.strerror}.") from error
    audit.record(audit.OPERATOR, "backup")
    return lost


@contextmanager
def _replacing(target: Path) -> Iterator[IO[bytes]]:
    """A file that takes the target's place only when it is whole. A killed backup's draft goes with the next one."""
    for left in target.parent.glob(f".*{DRAFT}"):
        with suppress(OSError), left.open("rb+") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)  # fails while another backup is writing it
            left.unlink()
    descriptor, name = tempfile.mkstemp(DRAFT, ".", target.parent)
    try:
        with os.fdopen(descriptor, "wb") as draft:
            with suppress(OSError):  # some network folders have no locks
                fcntl.flock(draft, fcntl.LOCK_EX)
            yield draft
            draft.flush()
            os.fsync(descriptor)
            Path(name).replace(target)
    finally:
        Path(name).unlink(missing_ok=True)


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
            "format": layout.FORMAT,
            "made": timezone.now().isoformat(),
            "migrations": applied,
            "keys": keyed_hash("backup"),
            "probe": cipher.encrypt(b"").hex(),
            # Workers on other machines write to the database's ledger first, so the folder's may lag.
            "ledger": None if shared_keys.is_shared() else layout.keys_folder_identity(),
        }
        archive.writestr(layout.MANIFEST, json.dumps(manifest))
        for model in layout.tables(apps):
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
