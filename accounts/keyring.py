"""The installation's secrets, made on first start. Settings read this, so it needs no Django."""

import json
import os
import secrets
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock


@dataclass(frozen=True)
class Keyring:
    secret_key: str  # Django's: signs sessions
    hash_key: bytes  # matches ids without storing them, and chains the audit trail
    data_keys: dict[int, bytes]  # the highest number encrypts; all decrypt


def load(folder: Path) -> Keyring:
    path = folder / "keyring.json"
    if not path.exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            if not path.exists():
                save(Keyring(secrets.token_urlsafe(50), secrets.token_bytes(32), {1: secrets.token_bytes(32)}), folder)
    stored = json.loads(path.read_text())
    data_keys = {int(number): bytes.fromhex(key) for number, key in stored["data_keys"].items()}
    return Keyring(stored["secret_key"], bytes.fromhex(stored["hash_key"]), data_keys)


def save(keyring: Keyring, folder: Path) -> None:
    stored = {
        "secret_key": keyring.secret_key,
        "hash_key": keyring.hash_key.hex(),
        "data_keys": {number: key.hex() for number, key in keyring.data_keys.items()},
    }
    draft = folder / "keyring.new"
    draft.touch(mode=0o600)
    with draft.open("w") as file:
        json.dump(stored, file)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(folder / "keyring.json")
