import subprocess
import sys

from django.core.management import get_commands

from loquela import usage
from tests.processes import MANAGE


def test_help_describes_every_command_of_ours_without_loading_django():
    done = subprocess.run([sys.executable, "-X", "importtime", MANAGE, "--help"], capture_output=True, text=True)
    listed = {line.split()[0] for line in done.stdout.splitlines() if line.startswith("  ") and line[2] != " "}
    assert listed == {name for name, app in get_commands().items() if app in usage.HEADINGS}
    assert "See its --help" not in done.stdout
    assert "django" not in done.stderr
