"""Backup and restore, as real commands. Under PostgreSQL these move a study there from SQLite."""

import shutil
from pathlib import Path

import pytest

from loquela.example.study import table
from tests.factories import narrative_rows
from tests.processes import Installation

pytestmark = [pytest.mark.slow, pytest.mark.both]
STORED = Path(__file__).parent / "stored" / "format-1"
ANALYZE = ("analyze", "pilot", "--method", "pos", "--case", "Patient", "--control", "Control", "--set", "repeats=1")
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
    there, here = (each.json(*ANALYZE) for each in (source, loquela))
    assert (here["participants"], here["metrics"]) == (22, there["metrics"])
    assert loquela.python(OPEN_ALL).splitlines()[-1] == "23 69 {200}"


def test_a_stored_installation_opens_whole(loquela):
    """Synthetic, and written by the first release. Never regenerate it: add another beside it."""
    shutil.copytree(STORED / "keys", loquela.home / "keys")
    loquela("restore", STORED / "backup.zip")
    assert loquela.python(OPEN_ALL).splitlines()[-1] == "12 37 {200}"


def test_a_backup_names_a_lost_file_and_is_refused_by_keys_from_before_a_rotation(loquela, tmp_path):
    shutil.copytree(STORED / "keys", loquela.home / "keys")
    loquela("restore", STORED / "backup.zip")
    loquela("rotate_key")
    (recording,) = (path for path in (loquela.home / "files").rglob("*") if path.is_file())
    recording.unlink()
    assert recording.name in loquela("backup", "--to", tmp_path / "backup.zip", ok=False).stderr
    other = Installation(tmp_path / "other", {"DATABASE_URL": "", "REDIS_URL": ""})
    shutil.copytree(STORED / "keys", other.home / "keys")
    assert "lack the backup's data key" in other("restore", tmp_path / "backup.zip", ok=False).stderr
    shutil.copytree(loquela.home / "keys", other.home / "keys", dirs_exist_ok=True)
    other("restore", tmp_path / "backup.zip")
    assert other.python("from studies.models import Sample; print(Sample.objects.count())") == "37"
