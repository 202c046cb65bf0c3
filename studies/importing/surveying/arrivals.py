"""An import's samples, kept by person between reading the files and comparing them with the study."""

import tempfile
from collections import defaultdict
from dataclasses import dataclass
from typing import IO, Any

import msgpack

from accounts import cipher
from studies.corrections.facts import Values

MOST_IN_MEMORY = 40_000_000  # bytes


@dataclass(slots=True)
class Arrival:
    number: int  # among all the import's samples
    file: str
    line: int | None
    values: Values
    text: str
    turns: list[dict[str, Any]]
    covariates: dict[str, str]  # as typed
    audio: str  # the name of one of the import's files
    audio_fault: str
    notices: list[str]


class Arrivals:
    """Beyond a fixed size they wait encrypted in a file without a name, so files are read once in little memory."""

    def __init__(self) -> None:
        self.sizes: dict[int, int] = defaultdict(int)  # by person, in bytes
        self._held: dict[int, bytearray] = defaultdict(bytearray)
        self._size = 0
        self._file: IO[bytes] | None = None
        self._written: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self._pack = msgpack.Packer(unicode_errors="replace").pack

    def add(self, person: int, fields: tuple[Any, ...]) -> None:
        """The `fields` are those of an `Arrival`."""
        packed = self._pack(fields)
        self._held[person] += packed
        self.sizes[person] += len(packed)
        self._size += len(packed)
        if self._size > MOST_IN_MEMORY:
            self._write()

    def of(self, person: int) -> list[Arrival]:
        if not self.sizes.get(person):
            return []
        unpacker = msgpack.Unpacker(max_buffer_size=0, read_size=1, strict_map_key=False)
        for offset, size in self._written.get(person, ()):
            assert self._file
            self._file.seek(offset)
            unpacker.feed(cipher.decrypt(self._file.read(size)))
        unpacker.feed(self._held.get(person, b""))
        return [Arrival(*fields) for fields in unpacker]

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _write(self) -> None:
        self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
        for person, packed in self._held.items():
            self._written[person].append((self._file.tell(), self._file.write(cipher.encrypt(bytes(packed)))))
        self._held.clear()
        self._size = 0
