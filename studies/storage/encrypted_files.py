"""Files encrypted in chunks, so that any part can be read without the rest."""

import io
from collections.abc import Iterator
from itertools import count
from typing import IO, Any

from accounts import cipher
from studies.formats.files.seekable import Seekable

CHUNK = 256 * 1024


def _context(path: str, number: int) -> bytes:
    """Binds a chunk to its file and place, so chunks cannot be swapped unnoticed."""
    return f"{path}:{number}".encode()


def stored_size(plain_size: int) -> int:
    return plain_size + -(-plain_size // CHUNK) * cipher.OVERHEAD


def renewed(stored: IO[bytes], path: str) -> Iterator[bytes]:
    """The same chunks under the newest key."""
    for number, chunk in zip(count(), iter(lambda: stored.read(CHUNK + cipher.OVERHEAD), b"")):
        yield cipher.renew(chunk, _context(path, number))


class Encrypting(io.RawIOBase):
    """Reads as the encrypted form of a buffered `source`."""

    def __init__(self, source: IO[bytes], path: str) -> None:
        self._source, self._path = source, path
        self._pending = memoryview(b"")
        self.plain_size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._pending and (plain := self._source.read(CHUNK)):
            self._pending = memoryview(cipher.encrypt(plain, _context(self._path, self.plain_size // CHUNK)))
            self.plain_size += len(plain)
        part, self._pending = self._pending[: len(buffer)], self._pending[len(buffer) :]
        buffer[: len(part)] = part
        return len(part)


class Decrypting(Seekable):
    def __init__(self, stored: IO[bytes], path: str, size: int) -> None:
        super().__init__(size)
        self._stored, self._path = stored, path
        self._number, self._chunk = -1, b""

    def fetch(self, position: int, most: int) -> bytes:
        number, offset = divmod(position, CHUNK)
        if number != self._number:
            self._stored.seek(number * (CHUNK + cipher.OVERHEAD))
            self._chunk = cipher.decrypt(self._stored.read(CHUNK + cipher.OVERHEAD), _context(self._path, number))
            self._number = number
        return self._chunk[offset : offset + most]

    def close(self) -> None:
        self._stored.close()
        super().close()
