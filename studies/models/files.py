import io
import uuid
from functools import partial
from typing import IO, Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import models, transaction

from accounts.fields import EncryptedField
from studies import encrypted_files

DRAFT = ".new"  # ends the name of a file's copy while it is encrypted under a new key


def new_path() -> str:
    name = uuid.uuid4().hex
    return f"{name[:2]}/{name}"


class OwnedFile(models.Model):
    """The one row that owns an encrypted file in the store. Deleting the row removes the file."""

    path = models.CharField(max_length=40, unique=True, default=new_path)
    name = EncryptedField(default="")  # as uploaded
    size = models.BigIntegerField(default=0)

    class Meta:
        abstract = True

    def write(self, source: IO[bytes]) -> None:
        """Store the content. The row is still to be saved."""
        encrypting = encrypted_files.Encrypting(source, self.path)
        try:
            default_storage.save(self.path, File(io.BufferedReader(encrypting), name=self.path))
        except BaseException:
            default_storage.delete(self.path)
            raise
        self.size = encrypting.plain_size

    def open(self) -> IO[bytes]:
        """The content, decrypted as it is read; seekable."""
        return io.BufferedReader(encrypted_files.Decrypting(default_storage.open(self.path), self.path, self.size))


def remove_with_its_row(instance: OwnedFile, **_: Any) -> None:
    for path in (instance.path + DRAFT, instance.path):
        transaction.on_commit(partial(default_storage.delete, path))
