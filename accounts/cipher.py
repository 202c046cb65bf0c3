"""Encryption at rest (AES-256-GCM) and keyed hashes."""

import hmac
import json
import os
import time
from functools import cache, lru_cache
from typing import NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from accounts import shared_keys
from loquela.errors import UserError

OVERHEAD = 2 + 12 + 16  # key number, nonce, tag
RECHECK_SECONDS = 1  # how long a running process may take to start using a new key


class _Ciphers(NamedTuple):
    newest: int
    by_number: dict[int, AESGCM]


def encrypt(plain: bytes, context: bytes = b"") -> bytes:
    (number, ciphers), nonce = _ciphers(), os.urandom(12)
    return number.to_bytes(2) + nonce + ciphers[number].encrypt(nonce, plain, context)


def decrypt(stored: bytes, context: bytes = b"") -> bytes:
    number = int.from_bytes(stored[:2])
    if number not in (ciphers := _ciphers().by_number):  # it may have been made within the last second
        _ciphers_at.cache_clear()
        ciphers = _ciphers().by_number
    try:
        return ciphers[number].decrypt(stored[2:14], stored[14:], context)
    except (InvalidTag, KeyError, ValueError):
        raise UserError(
            "Stored data cannot be decrypted. It is damaged, or LOQUELA_HOME/keys belongs to another installation."
        ) from None


def renew(stored: bytes, context: bytes = b"") -> bytes:
    return encrypt(decrypt(stored, context), context)


def newest_mark() -> bytes:
    """How everything begins that is encrypted with the newest key."""
    return _ciphers().newest.to_bytes(2)


def keyed_hash(*parts: object) -> str:
    """Lets equal values be matched, while the database alone cannot confirm a guess at them."""
    return hmac.digest(_hash_key(), json.dumps(parts, default=str, sort_keys=True).encode(), "sha256").hex()


def reload_keys() -> None:
    _hash_key.cache_clear()
    _ciphers_at.cache_clear()


@cache
def _hash_key() -> bytes:
    return shared_keys.current().hash_key


def _ciphers() -> _Ciphers:
    return _ciphers_at(time.monotonic() // RECHECK_SECONDS)


@lru_cache(maxsize=1)
def _ciphers_at(_period: float) -> _Ciphers:
    keys = shared_keys.current()
    return _Ciphers(keys.newest, {number: AESGCM(key) for number, key in keys.data_keys.items()})
