from datetime import timedelta

import pytest
from django.utils import timezone

from jobs import liveness, queue, runner
from jobs.kinds import Kind, Queue
from jobs.logs import PrivateFormatter
from jobs.models import Job
from tests.jobs.handlers import log


@pytest.fixture(autouse=True)
def kinds(db, settings):
    log.clear()
    settings.JOB_KINDS = {
        "parent": Kind("Parent", Queue.LONG, "tests.jobs.handlers.parent", undo="tests.jobs.handlers.undo"),
        "child": Kind("Child", Queue.SHORT, "tests.jobs.handlers.child"),
    }


def finished(job):
    runner.work()
    job.refresh_from_db()
    assert job.finished
    return job


def lose_worker():
    Job.objects.filter(state="running").update(heartbeat=timezone.now() - timedelta(hours=1))
    liveness.sweep()


def test_the_last_child_requeues_its_parent():
    assert finished(queue.enqueue("parent", 1, names=["a", "b"])).state == "done"
    assert log == ["parent 0", "a", "b", "parent 1"]


def test_a_childs_failure_fails_the_parent_with_its_cause_and_stops_its_siblings():
    job = finished(queue.enqueue("parent", 1, names=["refuse", "b"]))
    assert (job.state, job.error, log) == ("failed", "The cause.", ["parent 0", "undone"])


def test_an_unexpected_errors_message_is_neither_stored_nor_logged(caplog):
    caplog.handler.setFormatter(PrivateFormatter())
    job = finished(queue.enqueue("child", 1, name="crash"))
    assert "KeyError" in job.error
    assert "KeyError" in caplog.text
    assert "Thackeray" not in job.error + caplog.text


def test_a_cancelled_job_cannot_write():
    job = queue.enqueue("child", 1, name="a")
    claimed = runner.claim()
    queue.cancel(job)
    runner.execute(claimed)
    assert (finished(job).state, log) == ("cancelled", [])


def test_a_stale_attempt_cannot_write_once_the_job_is_claimed_again():
    job = queue.enqueue("child", 1, name="a")
    first = runner.claim()
    lose_worker()
    second = runner.claim()
    runner.execute(first)
    assert log == []
    runner.execute(second)
    assert (finished(job).state, log) == ("done", ["a"])


def test_a_job_that_keeps_killing_its_worker_fails():
    job = queue.enqueue("child", 1, name="a")
    for _ in range(liveness.MOST_CRASHES):
        assert runner.claim() == job
        lose_worker()
    assert "stopped 3 times" in finished(job).error


def test_short_jobs_go_first_and_studies_take_turns():
    jobs = [queue.enqueue("parent", study, names=[]) for study in (1, 1, 2)] + [queue.enqueue("child", 3, name="a")]
    assert [runner.claim() for _ in jobs] == [jobs[3], jobs[0], jobs[2], jobs[1]]


def test_jobs_with_one_lock_run_one_after_another():
    first, second = (queue.enqueue("parent", 1, lock="same", names=[name]) for name in "ab")
    runner.work()
    assert log == ["parent 0", "a", "parent 1", "parent 0", "b", "parent 1"]
    assert finished(first).finished <= finished(second).started
