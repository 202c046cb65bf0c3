"""Backup and restore, as real commands. Under PostgreSQL these move a study there from SQLite."""

import json
import os
import pty
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from loquela.example.study import table
from tests.factories import narrative_rows
from tests.processes import Installation, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.both]
STORED = Path(__file__).parent / "stored" / "format-1"
ANALYZE = ("analyze", "pilot", "--method", "pos", "--case", "Patient", "--control", "Control", "--set", "repeats=1")
SECRET = re.compile(r"\w{4}(?:-\w{4}){6}")
SQLITE = {"DATABASE_URL": "", "REDIS_URL": ""}
USABLE = (
    "from studies import consent; from studies.models import *; print(consent.permitted(Study.objects.get()).count())"
)
# Opens every row, encrypted value and file, every run's pages, and the audit trail's chain.
OPEN_ALL = """
from django.apps import apps
from django.core.management import call_command
from django.test import Client
from modeling.models import Run
from studies.models import Membership, OwnedFile, Participant, Sample
for model in apps.get_models():
    for row in model._base_manager.all():
        assert not isinstance(row, OwnedFile) or len(row.open().read()) == row.size
call_command("audit", "--verify")
client = Client(HTTP_HOST="localhost")
client.force_login(Membership.objects.first().user)
pages = [each.get_absolute_url() for model in (Run, Participant, Sample) for each in model.objects.all()]
print(Participant.objects.count(), Sample.objects.count(), {client.get(page).status_code for page in pages})
"""


def test_a_restore_brings_back_everything_but_those_who_have_left_since(loquela, tmp_path):
    source = Installation(tmp_path / "source", {"DATABASE_URL": "", "REDIS_URL": ""})
    rows, backup = narrative_rows(), tmp_path / "backup.zip"
    (tmp_path / "t.csv").write_bytes(table(rows).read())
    source(
        "ingest", "pilot", tmp_path / "t.csv", "--language", "en", "--consent", "analysis", "--admin", "a@example.org"
    )
    running = source.start(*ANALYZE)
    assert any("Fitting" in line for line in running.stderr)
    source("backup", "--to", backup)
    assert running.wait() == 0
    source("withdraw", "pilot", rows[0]["participant"])
    source("withdraw", "pilot", rows[3]["participant"], "--erase")
    assert rows[0]["participant"].encode() not in backup.read_bytes()

    assert "needs its installation's keys" in loquela("restore", backup, ok=False).stderr
    shutil.copytree(source.home / "keys", loquela.home / "keys", dirs_exist_ok=True)
    ledger = loquela.home / "keys" / "ledger.jsonl"
    ledger.write_text("damaged\n")
    assert "is damaged" in loquela("restore", backup, ok=False).stderr
    assert "was cut short" in loquela(*ANALYZE, ok=False).stderr
    shutil.copy(source.home / "keys" / ledger.name, ledger)
    loquela("restore", backup)
    assert "already holds data" in loquela("restore", backup, ok=False).stderr
    assert "confirm_withdrawals pilot" in loquela(*ANALYZE, ok=False).stderr  # a copy of the keys may be old
    loquela("confirm_withdrawals", "pilot")
    there, here = (each.json(*ANALYZE) for each in (source, loquela))
    assert (here["participants"], here["metrics"]) == (22, there["metrics"])
    assert loquela.python(OPEN_ALL).splitlines()[-1] == "23 69 {200}"


def test_a_stored_installation_opens_whole(loquela):
    """Synthetic, and written by the first release. Never regenerate it: add another beside it."""
    shutil.copytree(STORED / "keys", loquela.home / "keys")
    restored = loquela("restore", STORED / "backup.zip").stdout
    assert "since" in restored
    loquela(*restored.split()[-2:])
    assert loquela.python(OPEN_ALL).splitlines()[-1] == "12 37 {200}"


def test_a_backup_names_a_lost_file_and_is_refused_by_keys_from_before_a_rotation(loquela, tmp_path):
    shutil.copytree(STORED / "keys", loquela.home / "keys")
    loquela("audit", "--verify")  # so its tables are newer than the backup's
    loquela("restore", STORED / "backup.zip")
    loquela("rotate_key")
    (recording,) = (path for path in (loquela.home / "files").rglob("*") if path.is_file())
    recording.unlink()
    assert recording.name in loquela("backup", "--to", tmp_path / "backup.zip", ok=False).stderr
    other = Installation(tmp_path / "other", {"DATABASE_URL": "", "REDIS_URL": ""})
    shutil.copytree(STORED / "keys", other.home / "keys")
    assert "recovery secret" in other("restore", tmp_path / "backup.zip", ok=False).stderr
    shutil.copytree(loquela.home / "keys", other.home / "keys", dirs_exist_ok=True)
    other("restore", tmp_path / "backup.zip")
    assert other.python("from studies.models import Sample; print(Sample.objects.count())") == "37"


@pytest.fixture
def source(tmp_path):
    """An installation with three people."""
    source = Installation(tmp_path / "source", SQLITE)
    (tmp_path / "t.csv").write_text("participant,text\nA,Hello there.\nB,Good day.\nC,Good night.\n")
    source("ingest", "pilot", tmp_path / "t.csv", "--language", "en", "--consent", "analysis", "--admin", "a@x.org")
    return source


def test_a_backup_and_its_secret_restore_a_bare_machine(loquela, source, tmp_path):
    backup = tmp_path / "backup.zip"
    (secret,) = SECRET.findall(source("backup", "--to", backup).stdout)
    source("rotate_key")
    source("withdraw", "pilot", "A", "--erase")
    again = source("backup", "--to", backup)
    assert (SECRET.findall(again.stdout), "--check" in again.stderr) == ([], True)
    source("backup", "--check", backup, LOQUELA_RECOVERY_SECRET=secret)
    assert source("backup", "--to", backup).stderr == ""
    for key in json.loads((source.home / "keys" / "keyring.json").read_text())["data_keys"].values():
        assert key.encode() not in backup.read_bytes()

    assert "does not open" in loquela("restore", backup, ok=False, LOQUELA_RECOVERY_SECRET=secret[:-1]).stderr
    loquela("restore", backup, LOQUELA_RECOVERY_SECRET=secret.lower().replace("-", " "))
    assert "confirm_withdrawals" in loquela("measure", "pilot", "pos", ok=False).stderr
    loquela("withdraw", "pilot", "B")
    loquela("confirm_withdrawals", "pilot")
    assert loquela.python(OPEN_ALL + USABLE).splitlines()[-2:] == ["2 2 {200}", "1"]
    assert '"erased"' in (loquela.home / "keys" / "ledger.jsonl").read_text()


def test_the_secret_is_typed_back_in_a_terminal_and_the_original_ledger_needs_no_confirming(source, tmp_path):
    ours, theirs = pty.openpty()
    command = source._command(["backup", "--to", tmp_path / "backup.zip"])
    with subprocess.Popen(command, env=source.environment, stdin=theirs, stdout=theirs, stderr=theirs) as backup:
        os.close(theirs)
        shown = ""
        while "Type it" not in shown:
            shown += os.read(ours, 1000).decode()
        os.write(ours, f"wrong\n{SECRET.search(shown)[0]}\n".encode())
    assert (backup.returncode, b"not the same" in os.read(ours, 1000)) == (0, True)
    os.close(ours)
    source("withdraw", "pilot", "A")
    for path in source.home.glob("loquela.sqlite3*"):
        path.unlink()
    assert source("restore", tmp_path / "backup.zip").stdout == "Restored.\n"
    assert source.python(USABLE) == "2"


def test_a_stopped_backup_leaves_no_partial_file(loquela, tmp_path):
    (folder := tmp_path / "backups").mkdir()
    slowly = "import time; from loquela.backups import writing; writing._write_files = lambda *_: time.sleep(60);"
    slowly += f"from django.core.management import call_command; call_command('backup', '--to', '{folder}/a.zip')"
    for stop, left in (("terminate", 0), ("kill", 1)):
        backup = loquela.start("shell", "--command", slowly)
        wait_until(lambda: list(folder.iterdir()))
        getattr(backup, stop)()
        backup.wait()
        assert len(list(folder.iterdir())) == left
    loquela("backup", "--to", folder / "b.zip")
    assert [path.name for path in folder.iterdir()] == ["b.zip"]
