"""Encryption at rest (AES-256-GCM) and keyed hashes."""

import hmac
import json
import os
from functools import cache

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings

from accounts import keyring
from jobs.refusal import Refusal

OVERHEAD = 2 + 12 + 16  # key number, nonce, tag


def encrypt(plain: bytes, context: bytes = b"") -> bytes:
    number = max(_ciphers())
    nonce = os.urandom(12)
    return number.to_bytes(2) + nonce + _ciphers()[number].encrypt(nonce, plain, context)


def decrypt(stored: bytes, context: bytes = b"") -> bytes:
    try:
        return _ciphers()[int.from_bytes(stored[:2])].decrypt(stored[2:14], stored[14:], context)
    except (InvalidTag, KeyError, ValueError):
        raise Refusal(
            "Stored data cannot be decrypted. It is damaged, or LOQUELA_HOME/keys belongs to another installation."
        ) from None


def keyed_hash(*parts: object) -> str:
    """Lets equal values be matched, while the database alone cannot confirm a guess at them."""
    return hmac.digest(_keyring().hash_key, json.dumps(parts, default=str, sort_keys=True).encode(), "sha256").hex()


@cache
def _keyring() -> keyring.Keyring:
    return keyring.load(settings.KEYS)


@cache
def _ciphers() -> dict[int, AESGCM]:
    return {number: AESGCM(key) for number, key in _keyring().data_keys.items()}
