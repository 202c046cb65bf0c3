"""The product's settings, with a scratch home."""

import atexit
import os
import shutil
import tempfile

os.environ["LOQUELA_HOME"] = tempfile.mkdtemp(prefix="loquela-test-")
os.environ["LOQUELA_PRETRAINED"] = "0"  # it is slow, so only the tests that are about it ask for it
atexit.register(shutil.rmtree, os.environ["LOQUELA_HOME"], ignore_errors=True)

from loquela.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
