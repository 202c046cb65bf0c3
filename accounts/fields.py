"""A model field that is encrypted at rest."""

import io
from functools import lru_cache
from typing import Any

import msgpack
import numpy as np
from django.db import models

from accounts import cipher

_ARRAY = 1
_HEADER_START = 10  # in version 1.0 of the NPY format, after its mark and the header's length


class EncryptedField(models.Field):
    """Holds plain values: text, numbers, bytes, lists, dicts and NumPy arrays. Tuples come back as lists.

    The database cannot filter or sort by it, except for being null.
    """

    def get_internal_type(self) -> str:
        return "BinaryField"

    def get_prep_value(self, value: Any) -> bytes | None:
        return None if value is None else cipher.encrypt(msgpack.packb(value, default=_pack))

    def from_db_value(self, value: Any, *_: Any) -> Any:
        if value is None:
            return None
        return msgpack.unpackb(cipher.decrypt(bytes(value)), ext_hook=_unpack, strict_map_key=False)


def _pack(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray):
        raise TypeError(f"A {type(value).__name__} is not a plain value")
    file = io.BytesIO()
    np.save(file, value, allow_pickle=False)
    return msgpack.ExtType(_ARRAY, file.getvalue())


def _unpack(_: int, data: bytes) -> Any:
    start = _HEADER_START + int.from_bytes(data[_HEADER_START - 2 : _HEADER_START], "little")
    shape, by_column, dtype = _layout(data[:start])
    return np.frombuffer(data, dtype, offset=start).reshape(shape, order="F" if by_column else "C").copy("K")


@lru_cache(maxsize=4096)
def _layout(header: bytes) -> tuple[tuple[int, ...], bool, Any]:
    """Parsing it takes np.load many times as long as reading a small array, and most arrays share theirs."""
    file = io.BytesIO(header)
    np.lib.format.read_magic(file)
    return np.lib.format.read_array_header_1_0(file)
