import subprocess
import sys

import pytest
from django.core.management import get_commands

from loquela import usage
from tests.processes import MANAGE


def test_help_describes_every_command_of_ours_without_loading_django():
    done = subprocess.run([sys.executable, "-X", "importtime", MANAGE, "--help"], capture_output=True, text=True)
    listed = {line.split()[0] for line in done.stdout.splitlines() if line.startswith("  ") and line[2] != " "}
    assert listed == {name for name, app in get_commands().items() if app in usage.HEADINGS}
    assert "See its --help" not in done.stdout
    assert "django" not in done.stderr


@pytest.mark.slow
def test_a_command_that_analyses_nothing_loads_no_large_library(loquela):
    loquela("audit")
    loaded = {line.split("|")[-1].strip() for line in loquela("audit", PYTHONPROFILEIMPORTTIME="1").stderr.splitlines()}
    assert "django" in loaded
    assert loaded & {"sklearn", "spacy", "numba", "av", "celery"} == set()
