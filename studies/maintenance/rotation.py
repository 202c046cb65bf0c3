"""Encrypt everything again under a new data key, while servers and workers go on running.

Old keys go on decrypting, so nothing depends on the order. A row is replaced only if it is still as it was read,
and a file is swapped in one step under its own name, so no writer's change and no erasure is undone.
"""

import base64
import os
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from allauth.mfa.models import Authenticator
from django.apps import apps
from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import connection, transaction
from filelock import FileLock

from accounts import audit, cipher, keyring, recovery, shared_keys
from accounts.fields import EncryptedField
from loquela.errors import UserError
from studies.maintenance.compaction import compact
from studies.models.files import DRAFT, OwnedFile
from studies.storage import encrypted_files

ROWS_AT_ONCE = 200
SETTLING_SECONDS = 24 * 3600  # far longer than any request or job holds a value that it has yet to store


def rotate() -> Counter[str]:
    """Returns how many values and files were rewritten. If it is cut short, nothing is lost: run it again."""
    with FileLock(settings.KEYS / "rotation.lock"):
        old = keyring.read(settings.KEYS)
        new = keyring.with_new_data_key(old)
        # Other machines must be able to read with it before this one writes, and must not write before it is saved.
        shared_keys.publish(replace(new, newest=old.newest))
        keyring.save(new, settings.KEYS)
        _bring_into_use(new)
        done = _rewrite()
        audit.record(audit.OPERATOR, "key.rotate", key=new.newest, values=done["values"], files=done["files"])
    return done


def forget_old_keys() -> Counter[str]:
    """Earlier backups hold the old keys, so their recovery secret is retired too."""
    with FileLock(settings.KEYS / "rotation.lock"):
        if time.time() - (settings.KEYS / keyring.FILE).stat().st_mtime < SETTLING_SECONDS:
            raise UserError("The newest key is less than a day old. Work begun under the old one may still need it.")
        held = keyring.read(settings.KEYS)
        _bring_into_use(held)  # the rotation may have been cut short
        done = _rewrite()
        if done["unfinished"]:
            raise UserError("Some files are still being written. Try again when the imports have ended.")
        recovery.retire()
        kept = replace(held, data_keys={held.newest: held.data_keys[held.newest]})
        shared_keys.publish(kept)
        keyring.save(kept, settings.KEYS)
        audit.record(audit.OPERATOR, "key.forget-old")
    return done


def _bring_into_use(keys: keyring.Keyring) -> None:
    shared_keys.publish(keys)
    time.sleep(cipher.RECHECK_SECONDS)  # by then every process encrypts with the newest


def _rewrite() -> Counter[str]:
    done: Counter[str] = Counter()
    for model in apps.get_models():
        for field in model._meta.local_fields:
            if isinstance(field, EncryptedField):
                done["values"] += _rewrite_column(model._meta, field)
    done.update(_rewrite_file(path, size) for path, size in _files())
    _rewrite_accounts()
    compact()
    return done


def _rewrite_column(meta: Any, field: Any) -> int:
    table, pk, column = map(connection.ops.quote_name, (meta.db_table, meta.pk.column, field.column))
    stale = f"SELECT {pk}, {column} FROM {table} WHERE {pk} > %s AND substr({column}, 1, 2) <> %s ORDER BY 1 LIMIT %s"
    swap = f"UPDATE {table} SET {column} = %s WHERE {pk} = %s AND {column} = %s"
    count, last = 0, 0
    with connection.cursor() as cursor:
        while True:
            cursor.execute(stale, [last, cipher.newest_mark(), ROWS_AT_ONCE])
            if not (rows := cursor.fetchall()):
                return count
            swaps = [(cipher.renew(bytes(stored)), key, bytes(stored)) for key, stored in rows]
            with transaction.atomic():
                cursor.executemany(swap, swaps)
            count, last = count + len(rows), rows[-1][0]


def _owners() -> list[Any]:
    return [model for model in apps.get_models() if issubclass(model, OwnedFile)]


def _files() -> Iterator[tuple[str, int]]:
    for model in _owners():
        yield from list(model.objects.values_list("path", "size"))


def _rewrite_file(path: str, size: int) -> str:
    """Says what became of it."""
    try:
        with default_storage.open(path) as stored:
            if stored.size != encrypted_files.stored_size(size):
                return "unfinished"
            if stored.read(2) in (cipher.newest_mark(), b""):  # a later chunk's key is never older
                return "current"
            stored.seek(0)
            _swap(path, encrypted_files.renewed(stored, path))
    except FileNotFoundError:  # it has just been deleted
        return "gone"
    if not any(model.objects.filter(path=path).exists() for model in _owners()):
        default_storage.delete(path)  # it was deleted meanwhile, and the swap has brought it back
    return "files"


def _swap(path: str, chunks: Iterator[bytes]) -> None:
    if not isinstance(default_storage, FileSystemStorage):  # an object store replaces a file in one step itself
        with tempfile.TemporaryFile() as whole:
            whole.writelines(chunks)
            default_storage.save(path, File(whole, name=path))
        return
    draft = Path(default_storage.path(path + DRAFT))
    try:
        with draft.open("wb") as new:
            new.writelines(chunks)
            new.flush()
            os.fsync(new.fileno())
        draft.replace(default_storage.path(path))
    finally:
        draft.unlink(missing_ok=True)


def _rewrite_accounts() -> None:
    with transaction.atomic():
        for factor in Authenticator.objects.select_for_update():
            for name in factor.data.keys() & {"secret", "seed"}:
                factor.data[name] = base64.b64encode(cipher.renew(base64.b64decode(factor.data[name]))).decode()
            factor.save(update_fields=["data"])
    store = SessionStore()
    store.clear_expired()
    for key, data in list(Session.objects.values_list("pk", "session_data")):
        Session.objects.filter(pk=key, session_data=data).update(session_data=store.encode(store.decode(data)))
