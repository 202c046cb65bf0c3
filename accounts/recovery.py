"""The recovery secret opens the keys inside a backup. The installation keeps what seals them, but not the secret."""

import json
from dataclasses import dataclass

from django.conf import settings

from accounts import keyring

FILE = "recovery.json"


@dataclass(frozen=True)
class Recovery:
    key: bytes
    checked: bool  # the operator has shown that they hold the secret


def load() -> Recovery | None:
    if not (settings.KEYS / FILE).exists():
        return None
    stored = json.loads((settings.KEYS / FILE).read_text())
    return Recovery(bytes.fromhex(stored["key"]), stored["checked"])


def save(recovery: Recovery) -> None:
    keyring.write_private(settings.KEYS / FILE, json.dumps({"key": recovery.key.hex(), "checked": recovery.checked}))


def retire() -> None:
    """The next backup gets a new secret."""
    (settings.KEYS / FILE).unlink(missing_ok=True)
