"""A backup is a zip of `manifest.json`, `keys`, `tables/<app>.<model>` and `files/<path>`.

A table is a msgpack stream of the columns' names and then the rows. Encrypted values and files stay encrypted, and the
keys are sealed under the recovery secret. Backups of release 0.1.0 have no keys.
"""

from typing import Any

from django.conf import settings
from django.db import models

from studies.consent import ledger

FORMAT = 1
MANIFEST, KEYS = "manifest.json", "keys"
ORIGINAL = "original"  # an empty file in the keys folder
# Made anew by every installation, or of no use to another.
LEFT_OUT = ("contenttypes.", "auth.", "sessions.", "accounts.submission", "jobs.workerpresence")


def tables(registry: Any) -> list[type[models.Model]]:
    every = registry.get_models(include_auto_created=True)
    return [model for model in every if not model._meta.proxy and not model._meta.label_lower.startswith(LEFT_OUT)]


def mark_keys_folder() -> None:
    for name in (ORIGINAL, ledger.FILE):
        if not (settings.KEYS / name).exists():
            (settings.KEYS / name).touch()


def keys_folder_identity() -> str:
    """Tells the folder in which the ledger is written from any copy of it: no copy keeps a file's time of change."""
    try:
        mark, written = (settings.KEYS / ORIGINAL).stat(), (settings.KEYS / ledger.FILE).stat()
    except FileNotFoundError:
        return ""
    return f"{mark.st_ino}:{mark.st_ctime_ns}:{written.st_ino}"
