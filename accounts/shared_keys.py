"""How a worker on another machine gets the keys: they lie in the bucket, sealed under the worker key."""

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage

from accounts import keyring, sealing
from accounts.keyring import Keyring
from loquela.errors import UserError

OBJECT = "keys/sealed"
FILE = "worker.key"


def is_shared() -> bool:
    return (settings.KEYS / FILE).exists()


def worker_key(*, new: bool) -> str:
    """Share the keys, and return what opens them."""
    if not _has_bucket():
        raise UserError("A worker on another machine needs the files in S3. Set LOQUELA_S3_BUCKET here first.")
    if new or not is_shared():
        keyring.write_private(settings.KEYS / FILE, sealing.new_secret())
    publish(keyring.read(settings.KEYS))
    return (settings.KEYS / FILE).read_text()


def publish(keys: Keyring) -> None:
    if is_shared() and _has_bucket():
        sealed = sealing.seal(keys, sealing.key_of((settings.KEYS / FILE).read_text()))
        default_storage.save(OBJECT, ContentFile(sealed))


def current() -> Keyring:
    """The keys as they are now, from wherever this machine gets them."""
    if not keyring.WORKER_KEY:
        return keyring.read(settings.KEYS)
    try:
        with default_storage.open(OBJECT) as stored:
            keys = sealing.unseal(stored.read(), sealing.key_of(keyring.WORKER_KEY))
    except FileNotFoundError:
        raise UserError(
            "The file store has no keys. Check LOQUELA_S3_BUCKET here, and run `loquela worker_key` on the server."
        ) from None
    if keys is None:
        raise UserError(
            "LOQUELA_WORKER_KEY is wrong, or has been replaced. `loquela worker_key` on the server shows it."
        )
    return keys


def require_keys_folder() -> None:
    if keyring.WORKER_KEY:
        raise UserError("This machine only has a worker key. Run this command on the server, which keeps the keys.")


def _has_bucket() -> bool:
    return not isinstance(default_storage, FileSystemStorage)
