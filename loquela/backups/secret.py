"""Ask the operator for the recovery secret."""

import os
import sys
from getpass import getpass

from loquela.errors import UserError

VARIABLE = "LOQUELA_RECOVERY_SECRET"


def ask() -> str:
    if secret := os.environ.get(VARIABLE):
        return secret
    if not sys.stdin.isatty():
        raise UserError(
            "This backup needs its installation's keys, which its recovery secret opens. "
            f"Run the command in a terminal to type the secret, or set {VARIABLE}."
        )
    return getpass("Recovery secret: ")
