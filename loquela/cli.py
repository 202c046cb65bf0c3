"""The `loquela` command, which `manage.py` also runs."""

import gc
import os
import sys


def main() -> None:
    # Loading the libraries makes millions of objects that all stay. Searching them for garbage as often as Python
    # does by default, and once more at the end, would take a good part of a short command's time.
    gc.set_threshold(100_000)
    if sys.argv[1:] in ([], ["help"], ["--help"], ["-h"]):
        from loquela import usage

        print(usage.overview())
    elif sys.argv[1:] in (["version"], ["--version"]):
        from importlib.metadata import version

        print(version("loquela"))
    else:
        from django.core.management import execute_from_command_line

        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "loquela.settings")
        execute_from_command_line()
        gc.freeze()
