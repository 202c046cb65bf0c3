import io
import uuid
from typing import IO, Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import models, transaction

from accounts.fields import EncryptedField
from studies.storage import encrypted_files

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


class DiscardedFile(models.Model):
    """Stands from the deletion of a file's row to that of the file, so that a crash in between leaves no file."""

    path = models.CharField(max_length=40)

    def remove(self) -> None:
        for path in (self.path + DRAFT, self.path):
            default_storage.delete(path)
        self.delete()


def remove_with_its_row(instance: OwnedFile, **_: Any) -> None:
    transaction.on_commit(DiscardedFile.objects.create(path=instance.path).remove)


def remove_discarded() -> None:
    for discarded in DiscardedFile.objects.all():
        discarded.remove()
