"""The installation's secrets, made on first start. Settings read this, so it needs no Django."""

import json
import os
import secrets
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock

FILE = "keyring.json"
# Set on a machine that has no keys folder. See `accounts.shared_keys`.
WORKER_KEY = os.environ.get("LOQUELA_WORKER_KEY", "")


@dataclass(frozen=True)
class Keyring:
    secret_key: str  # Django's: signs sessions
    hash_key: bytes  # matches ids without storing them, and chains the audit trail
    data_keys: dict[int, bytes]  # all decrypt
    newest: int  # the one that encrypts

    def as_json(self) -> dict[str, Any]:
        data_keys = {number: key.hex() for number, key in self.data_keys.items()}
        return asdict(self) | {"hash_key": self.hash_key.hex(), "data_keys": data_keys}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Keyring":
        data_keys = {int(number): bytes.fromhex(key) for number, key in stored["data_keys"].items()}
        newest = stored.get("newest", max(data_keys))
        return cls(stored["secret_key"], bytes.fromhex(stored["hash_key"]), data_keys, newest)


def load(folder: Path) -> Keyring:
    path = folder / FILE
    if not path.exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            if not path.exists():
                data_keys = {1: secrets.token_bytes(32)}
                save(Keyring(secrets.token_urlsafe(50), secrets.token_bytes(32), data_keys, newest=1), folder)
    return read(folder)


def read(folder: Path) -> Keyring:
    """Unlike `load`, this never makes keys: a running process must not carry on under new ones if the file is lost."""
    return Keyring.from_json(json.loads((folder / FILE).read_text()))


def with_new_data_key(held: Keyring) -> Keyring:
    number = max(held.data_keys) + 1
    return replace(held, data_keys=held.data_keys | {number: secrets.token_bytes(32)}, newest=number)


def save(keyring: Keyring, folder: Path) -> None:
    write_private(folder / FILE, json.dumps(keyring.as_json()))


def write_private(path: Path, text: str) -> None:
    """Whole or not at all, and on disk before anything depends on it."""
    draft = path.with_suffix(".new")
    draft.touch(mode=0o600)
    with draft.open("w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    descriptor = os.open(path.parent, os.O_RDONLY)
    os.fsync(descriptor)
    os.close(descriptor)
