"""Everything that an installation holds, as stored and decrypted. Also run inside real installations."""

import json

from django.apps import apps
from django.contrib.sessions.models import Session
from django.db import connection

from accounts.fields import EncryptedField
from studies.models import OwnedFile


def _text(value):
    if isinstance(value, dict):
        return _text(list(value.items()))
    if isinstance(value, list | tuple):
        return " ".join(map(_text, value))
    if isinstance(value, bytes | memoryview):
        return bytes(value).decode("latin-1")
    return _text(value.tolist()) if hasattr(value, "tolist") else str(value)


def _raw(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchall()


def stored_tables():
    return {table: _text(_raw(f'SELECT * FROM "{table}"')).lower() for table in connection.introspection.table_names()}


def decrypted_tables():
    """With each row's file, and each session's content."""
    found = {"sessions": [session.get_decoded() for session in Session.objects.all()]}
    for model in apps.get_models():
        found[model._meta.label] = list(model._base_manager.values_list())
        for row in model._base_manager.all() if issubclass(model, OwnedFile) else ():
            with row.open() as file:
                found[model._meta.label].append(file.read())
    return {name: _text(rows).lower() for name, rows in found.items()}


def nonces():
    """Each encrypted value's nonce. It marks the value wherever a copy of it lies."""
    columns = [
        (m._meta.db_table, f.column) for m in apps.get_models() for f in m._meta.fields if isinstance(f, EncryptedField)
    ]
    stored = (value for table, column in columns for (value,) in _raw(f'SELECT "{column}" FROM "{table}"'))
    return [bytes(value)[:14].hex() for value in stored if value]


def report(*words):
    def holding(tables):
        return {word: sorted(name for name, held in tables.items() if word in held) for word in words}

    paths = [
        p for model in apps.get_models() if issubclass(model, OwnedFile) for p in model.objects.values_list("path")
    ]
    found = {"stored": holding(stored_tables()), "decrypted": holding(decrypted_tables())}
    print(json.dumps(found | {"nonces": nonces(), "files": sorted(path for (path,) in paths)}))
