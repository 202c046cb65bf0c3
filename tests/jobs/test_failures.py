import sqlite3
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from jobs import failures, processes, queue, runner, worker
from jobs.kinds import Kind, Queue
from studies.views import study as study_views
from tests.factories import member


def full_database(*_):
    """What Django raises when SQLite has no room."""
    database = sqlite3.connect(":memory:")
    try:
        database.executescript("PRAGMA max_page_count = 2; CREATE TABLE t (a); INSERT INTO t VALUES (zeroblob(99999))")
    except sqlite3.OperationalError as error:
        raise OperationalError from error
    finally:
        database.close()


@pytest.fixture
def job(transactional_db, settings):
    settings.JOB_KINDS = {"fill": Kind("Fill", Queue.SHORT, "tests.jobs.test_failures.full_database")}
    return queue.enqueue("fill", 1)


def test_a_job_that_fills_the_disk_says_so_and_is_not_tried_again(job):
    runner.work()
    job.refresh_from_db()
    assert (job.state, job.attempt, "is full" in job.error) == ("failed", 1, True)


def test_a_page_names_a_full_disk(client, study, monkeypatch):
    client.force_login(member(study, "analyst"))
    client.raise_request_exception = False
    monkeypatch.setattr(study_views.rules, "to", full_database)
    page = client.get(study.get_absolute_url())
    assert (page.status_code, "disk is full" in page.text) == (503, True)


def test_waiting_for_the_database_has_an_end(transactional_db, monkeypatch):
    def refused():
        raise OperationalError

    monkeypatch.setattr(failures, "PATIENCE_SECONDS", 0.1)
    with pytest.raises(OperationalError):
        failures.once_reachable(refused)


def test_a_job_is_not_taken_for_dead_when_a_laptop_wakes(job, monkeypatch, settings):
    settings.CHORES = []
    monkeypatch.setattr(worker, "SWEEP_SECONDS", 0)
    monkeypatch.setattr(processes, "cores", lambda: 0)
    watcher, now = worker.Worker(), timezone.now()
    runner.claim()
    states = []
    for seconds in (0, 3600, 3603, 3620):  # its heartbeat never comes back
        monkeypatch.setattr(timezone, "now", lambda seconds=seconds: now + timedelta(seconds=seconds))
        watcher.tend()
        job.refresh_from_db()
        states.append(job.state)
    assert states == ["running", "running", "running", "queued"]
