"""Lock a keyring under a secret, so that it can travel in a backup or lie in a bucket."""

import hashlib
import json
import os
import secrets

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from accounts.keyring import Keyring

_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"  # Crockford's, which has no letter that looks like a digit
_MISREAD = str.maketrans("OIL", "011")
_GROUPS = 7  # of four characters: 140 bits, so guessing needs no slowing down


def new_secret() -> str:
    return "-".join("".join(secrets.choice(_ALPHABET) for _ in range(4)) for _ in range(_GROUPS))


def key_of(secret: str) -> bytes:
    """The same however the secret was copied: in small letters, with spaces, or with O for 0."""
    characters = "".join(filter(str.isalnum, secret.upper().translate(_MISREAD)))
    return hashlib.sha256(f"loquela keyring {characters}".encode()).digest()


def seal(keys: Keyring, key: bytes) -> bytes:
    nonce = os.urandom(12)
    return nonce + AESGCM(key).encrypt(nonce, json.dumps(keys.as_json()).encode(), None)


def unseal(sealed: bytes, key: bytes) -> Keyring | None:
    """None if it is the wrong key."""
    try:
        return Keyring.from_json(json.loads(AESGCM(key).decrypt(sealed[:12], sealed[12:], None)))
    except InvalidTag:
        return None
