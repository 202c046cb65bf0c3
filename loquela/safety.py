"""Settings that would expose a study stop the server from starting."""

import stat
from urllib.parse import urlsplit

from django.conf import settings

from accounts import shared_keys
from loquela.errors import UserError

LOOPBACK = ("127.0.0.1", "localhost", "::1")


def require_safe(host: str) -> None:
    shared_keys.require_keys_folder()
    address = urlsplit(settings.PUBLIC_URL)
    if settings.PUBLIC_URL and address.scheme != "https" and address.hostname not in LOOPBACK:
        raise UserError("LOQUELA_URL must start with https://. Without TLS, passwords and texts would travel in clear.")
    if host not in LOOPBACK and not settings.PUBLIC_URL:
        raise UserError("To listen beyond this machine, put a TLS proxy in front and set LOQUELA_URL to its address.")
    if (keyring := settings.KEYS / "keyring.json").stat().st_mode & stat.S_IROTH:
        raise UserError(f"The keys are in a file that other users can read. Run: chmod 600 {keyring}")
