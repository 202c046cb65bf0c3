import io
from typing import Any


class Seekable(io.RawIOBase):
    """A file of known size, whose bytes are fetched as they are asked for."""

    def __init__(self, size: int) -> None:
        self._size, self._position = size, 0

    def fetch(self, position: int, most: int) -> bytes:
        raise NotImplementedError

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        if (most := min(len(buffer), self._size - self._position)) <= 0:
            return 0
        part = self.fetch(self._position, most)
        buffer[: len(part)] = part
        self._position += len(part)
        return len(part)
