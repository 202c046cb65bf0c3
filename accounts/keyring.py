"""The installation's secrets, made on first start. Settings read this, so it needs no Django."""

import json
import os
import secrets
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock

FILE = "keyring.json"


@dataclass(frozen=True)
class Keyring:
    secret_key: str  # Django's: signs sessions
    hash_key: bytes  # matches ids without storing them, and chains the audit trail
    data_keys: dict[int, bytes]  # the highest number encrypts; all decrypt


def load(folder: Path) -> Keyring:
    path = folder / FILE
    if not path.exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            if not path.exists():
                save(Keyring(secrets.token_urlsafe(50), secrets.token_bytes(32), {1: secrets.token_bytes(32)}), folder)
    return read(folder)


def read(folder: Path) -> Keyring:
    """Unlike `load`, this never makes keys: a running process must not carry on under new ones if the file is lost."""
    stored = json.loads((folder / FILE).read_text())
    data_keys = {int(number): bytes.fromhex(key) for number, key in stored["data_keys"].items()}
    return Keyring(stored["secret_key"], bytes.fromhex(stored["hash_key"]), data_keys)


def add_data_key(folder: Path) -> int:
    held = load(folder)
    number = max(held.data_keys) + 1
    save(replace(held, data_keys=held.data_keys | {number: secrets.token_bytes(32)}), folder)
    return number


def keep_newest_data_key(folder: Path) -> None:
    held = load(folder)
    save(replace(held, data_keys=dict([max(held.data_keys.items())])), folder)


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
    draft.replace(folder / FILE)
    descriptor = os.open(folder, os.O_RDONLY)  # the new name must be on disk before anything depends on a new key
    os.fsync(descriptor)
    os.close(descriptor)
