"""Fill an empty installation, on SQLite or PostgreSQL, from a backup of this version or an earlier one."""

import json
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import msgpack
from django.apps import apps
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from accounts import audit, cipher, keyring, recovery, sealing
from accounts.cipher import keyed_hash
from accounts.fields import EncryptedField
from accounts.keyring import Keyring
from jobs import schema
from jobs.batches import batched
from jobs.models import Job
from loquela.backups import layout
from loquela.errors import UserError
from studies import erasure
from studies.consent import holds, ledger
from studies.storage import planner, revision

Manifest = dict[str, Any]


def restore(source: Path, ask_secret: Callable[[], str]) -> None:
    """If it is cut short, other commands refuse to run until it has been repeated."""
    if not (settings.UNFINISHED_RESTORE.exists() and _holds_data()):
        _load(source, ask_secret)
    with _opened(source) as archive:
        manifest = json.loads(archive.read(layout.MANIFEST))
    schema.bring_up_to_date()
    Job.objects.filter(state=Job.State.RUNNING).update(state=Job.State.QUEUED)
    planner.recount(*layout.tables(apps))
    if not _ledger_is_current(manifest):
        holds.place(datetime.fromisoformat(manifest["made"]))
    erasure.replay_ledger()
    audit.record(audit.OPERATOR, "restore")
    settings.UNFINISHED_RESTORE.unlink()


def check(source: Path, ask_secret: Callable[[], str]) -> bytes:
    """Read the whole backup, and open its keys. Returns the key that the secret gives."""
    with _opened(source) as archive:
        _verify(archive)
        key = sealing.key_of(ask_secret())
        _unseal(archive, key)
    return key


def _ledger_is_current(manifest: Manifest) -> bool:
    """Only the folder that the installation itself wrote to is sure to know of every withdrawal since the backup."""
    return manifest.get("ledger") == layout.keys_folder_identity() and not ledger.file_lacks_entries()


@contextmanager
def _opened(source: Path) -> Iterator[zipfile.ZipFile]:
    if not source.is_file():
        raise UserError(f"{source} is not a file.")
    try:
        with zipfile.ZipFile(source) as archive:
            yield archive
    except (KeyError, json.JSONDecodeError, zipfile.BadZipFile, zlib.error) as error:
        raise UserError(f"{source} is not a whole Loquela backup.") from error


def _verify(archive: zipfile.ZipFile) -> Manifest:
    manifest = json.loads(archive.read(layout.MANIFEST))
    if archive.testzip():
        raise zipfile.BadZipFile
    return manifest


def _load(source: Path, ask_secret: Callable[[], str]) -> None:
    with _opened(source) as archive:
        manifest = _verify(archive)
        loader, nodes = MigrationExecutor(connection).loader, [(app, name) for app, name in manifest["migrations"]]
        if manifest["format"] > layout.FORMAT or not all(node in loader.graph.nodes for node in nodes):
            raise UserError("This backup comes from a newer version of Loquela. Upgrade first.")
        if _holds_data():
            raise UserError("This installation already holds data. Restore into an empty one.")
        _provide_keys(archive, manifest, ask_secret)
        if set(nodes) == set(loader.graph.leaf_nodes()):
            schema.bring_up_to_date()
        revision.remove(connection.alias)
        _migrate_to(nodes)
        settings.UNFINISHED_RESTORE.touch()
        for name in archive.namelist():
            if name.startswith("files/"):
                path = name.removeprefix("files/")
                if default_storage.exists(path) and default_storage.size(path) != archive.getinfo(name).file_size:
                    default_storage.delete(path)  # an earlier attempt was cut short
                if not default_storage.exists(path):
                    with archive.open(name) as stored:
                        default_storage.save(path, File(stored, name=path))
        _read_tables(archive, loader.project_state(nodes).apps)


def _migrate_to(nodes: list[tuple[str, str]]) -> None:
    """Backwards too, if this empty installation has already been started."""
    for node in nodes:
        executor = MigrationExecutor(connection)
        if plan := executor.migration_plan([node]):
            executor.migrate([node], plan)


def _provide_keys(archive: zipfile.ZipFile, manifest: Manifest, ask_secret: Callable[[], str]) -> None:
    """The secret is needed only if the keys folder does not open the backup."""
    fault = _fault_of_keys(manifest)
    if not fault:
        return
    if layout.KEYS not in archive.namelist():
        raise UserError(fault)
    key = sealing.key_of(ask_secret())
    keys, present = _unseal(archive, key), keyring.read(settings.KEYS)
    if present.hash_key == keys.hash_key:
        data_keys = present.data_keys | keys.data_keys
        keys = replace(keys, data_keys=data_keys, newest=max(data_keys))
    if set(present.data_keys.values()) - set(keys.data_keys.values()):  # they may be all that opens other data
        aside = settings.KEYS / f"replaced-{timezone.now():%Y%m%d-%H%M%S}.json"
        keyring.write_private(aside, json.dumps(present.as_json()))
    if present.hash_key != keys.hash_key:
        recovery.save(recovery.Recovery(key, checked=True))
    keyring.save(keys, settings.KEYS)
    cipher.reload_keys()


def _fault_of_keys(manifest: Manifest) -> str:
    if manifest["keys"] != keyed_hash("backup"):
        return "This backup needs its installation's keys. Copy that `keys` folder into LOQUELA_HOME first."
    try:
        cipher.decrypt(bytes.fromhex(manifest["probe"]))
    except UserError:
        return "These keys lack the backup's data key. Use a copy from when the backup was made."
    return ""


def _unseal(archive: zipfile.ZipFile, key: bytes) -> Keyring:
    if layout.KEYS not in archive.namelist():
        raise UserError("This backup is from release 0.1.0. It has no recovery secret, and needs its `keys` folder.")
    keys = sealing.unseal(archive.read(layout.KEYS), key)
    if keys is None:
        raise UserError("That recovery secret does not open this backup. It may be mistyped, or another backup's.")
    return keys


def _holds_data() -> bool:
    existing = connection.introspection.table_names()
    return any(model._meta.db_table in existing and model._base_manager.exists() for model in layout.tables(apps))


@transaction.atomic  # foreign keys are checked at its end
def _read_tables(archive: zipfile.ZipFile, registry: Any) -> None:
    quote = connection.ops.quote_name
    with connection.cursor() as cursor:
        for model in layout.tables(registry):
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
        for statement in connection.ops.sequence_reset_sql(no_style(), layout.tables(registry)):
            cursor.execute(statement)


def _prepared(field: models.Field, value: Any) -> Any:
    return value if isinstance(field, EncryptedField) else field.get_db_prep_save(field.to_python(value), connection)
