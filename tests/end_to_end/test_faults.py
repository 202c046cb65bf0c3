"""Real processes and servers are killed at bad moments. Nothing is lost or doubled, and the numbers stay the same."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen

import boto3
import psutil
import pytest
import redis

from loquela.example.study import table
from tests.conftest import need
from tests.factories import narrative_rows
from tests.processes import Installation, free_port, private_servers, wait_until

pytestmark = pytest.mark.slow
INGEST = ("--language", "en", "--consent", "analysis")
ANALYZE = ("analyze", "pilot", "--method", "pos", "--case", "Patient", "--control", "Control", "--json")
ANALYZE += ("--set", "classifiers=forest", "repeats=3")
COUNT = (
    "from studies.models import *; print(Participant.objects.count(), Sample.objects.count(), Upload.objects.count())"
)
WAKE = "from jobs import queue; queue.wake(20)"
START = """
from modeling.models import Run
from modeling.runs import lifecycle
first = Run.objects.get()
lifecycle.start(first.study, first.config, None)
"""
FOLLOW = """
import time
from modeling.models import Run
runs = Run.objects.order_by("pk")
while not ({condition}):
    time.sleep(0.02)
print(runs.last().job.error or runs.first().summary == runs.last().summary)
"""


@pytest.fixture
def samples(tmp_path):
    (tmp_path / "samples.csv").write_bytes(table(narrative_rows(12, 12)).read())
    return tmp_path / "samples.csv"


def reach(command, stage):
    assert any(stage in line for line in command.stderr)


def kill_all(process):
    for each in [*psutil.Process(process.pid).children(recursive=True), process]:
        each.kill()


@contextmanager
def mid_run(loquela, samples):
    """A standing worker is part-way through repeating a finished run; afterwards, the two must agree."""
    worker = loquela.start("worker")
    loquela("ingest", "pilot", samples, *INGEST)
    loquela(*ANALYZE)
    assert loquela.python(START + FOLLOW.format(condition="runs.last().folds.exists()")) == "False"
    yield worker
    assert loquela.python(FOLLOW.format(condition="not runs.last().job.active")) == "True"


@pytest.mark.spawn
def test_a_worker_is_killed_mid_fold(loquela, samples):
    with mid_run(loquela, samples) as worker:
        kill_all(worker)
        worker.wait()
        loquela.start("worker", LOQUELA_STALE_SECONDS="5")


@pytest.mark.spawn
@pytest.mark.parametrize("whole_group", [False, True])
def test_a_worker_that_is_asked_to_stop_leaves_the_rest_of_the_run_to_the_next(loquela, samples, whole_group):
    worker = loquela.start("worker")
    loquela("ingest", "pilot", samples, *INGEST)
    analysis = loquela.start(*ANALYZE, "repeats=100")
    reach(analysis, "Fitting")
    analysis.kill()  # or it would start a worker of its own
    if whole_group:  # as systemd does
        for process in psutil.Process(worker.pid).children():
            process.terminate()
    worker.terminate()
    assert worker.wait(120) == 0
    left = "from jobs.models import Job; print(*Job.objects.exclude(parent=None).values_list('state', flat=True))"
    assert set(loquela.python(left).split()) - {"done"} == {"queued"}


@pytest.mark.spawn
def test_one_of_a_workers_processes_is_killed_and_messages_come_twice(loquela, samples):
    with mid_run(loquela, samples) as worker:
        psutil.Process(worker.pid).children()[-1].kill()
        loquela.python(WAKE)


@pytest.mark.spawn
def test_a_worker_whose_idle_processes_are_killed_goes_on_taking_work(loquela, samples):
    loquela.environment["REDIS_URL"] = ""
    loquela("migrate")
    worker = loquela.start("worker")
    wait_until(lambda: loquela.python("from jobs import liveness; print(liveness.any_worker())") == "True")
    for process in psutil.Process(worker.pid).children():
        process.kill()
    assert loquela.json("ingest", "pilot", samples, *INGEST)["samples"] == 108


@pytest.mark.spawn
def test_a_worker_is_killed_mid_import(loquela, samples):
    worker = loquela.start("worker")
    wait_until(lambda: psutil.Process(worker.pid).children())
    ingest = loquela.start("ingest", "pilot", samples, *INGEST, "--json", LOQUELA_STALE_SECONDS="5")
    reach(ingest, "Removing identifiers")
    kill_all(worker)
    worker.wait()
    assert json.loads(ingest.communicate(timeout=180)[0])["samples"] == 108
    assert loquela.python(COUNT) == "36 108 0"


def test_redis_is_restarted_and_flushed_mid_run(loquela, samples, tmp_path):
    need(shutil.which("redis-server"), "redis-server is not on PATH")
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", tmp_path]
    loquela.environment["REDIS_URL"] = f"redis://127.0.0.1:{port}/0"
    server = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    try:
        with mid_run(loquela, samples):
            redis.Redis("127.0.0.1", port).flushall()
            server.kill()
            server.wait()
            server = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        loquela(*ANALYZE)  # the same worker takes new work
    finally:
        server.kill()


@pytest.fixture
def on_private_servers(tmp_path):
    present = shutil.which("redis-server") and Path("/usr/lib/postgresql").is_dir()
    need(present, "Debian's PostgreSQL and Redis are needed")
    with private_servers() as environment:
        loquela = Installation(tmp_path / "home", environment)
        try:
            yield loquela
        finally:
            loquela.stop()


def restart_postgresql(loquela):
    subprocess.run(loquela.environment["RESTART_POSTGRES"], shell=True, check=True, cwd="/", stdout=subprocess.DEVNULL)


def test_postgresql_is_restarted_mid_run(on_private_servers, samples):
    with mid_run(on_private_servers, samples):
        restart_postgresql(on_private_servers)


@pytest.mark.spawn
def test_a_command_with_its_own_worker_waits_out_a_restart_of_postgresql(on_private_servers, samples):
    loquela = on_private_servers
    loquela("ingest", "pilot", samples, *INGEST)
    analysis = loquela.start(*ANALYZE, "repeats=2")
    reach(analysis, "Fitting")
    restart_postgresql(loquela)
    result, messages = analysis.communicate(timeout=180)
    assert "Waiting for it to return" in messages
    assert "Traceback" not in messages
    assert '"frames"' not in messages
    assert json.loads(result)["participants"] == 36


def test_the_main_job_runs_in_spawned_processes_as_on_macos(loquela, samples):
    loquela.environment["LOQUELA_START_METHOD"] = "spawn"
    server, link = loquela.serve()
    assert loquela.json("ingest", "pilot", samples, *INGEST)["samples"] == 108
    assert json.loads(loquela(*ANALYZE, "repeats=1").stdout)["participants"] == 36
    assert json.load(urlopen(link.split("/accounts")[0] + "/ready"))["worker"]
    assert any("spawn_main" in " ".join(child.cmdline()) for child in psutil.Process(server.pid).children())


@pytest.mark.spawn
def test_a_killed_server_leaves_no_process_and_frees_its_port(loquela):
    server, link = loquela.serve()
    browser = HTTPConnection("127.0.0.1", port := urlsplit(link).port)
    browser.request("GET", "/health")
    assert browser.getresponse().read()
    time.sleep(3)  # longer than gunicorn's own limit for an idle connection
    browser.request("GET", "/health")
    assert browser.getresponse().status == 200
    family = psutil.Process(server.pid).children(recursive=True)
    server.kill()
    wait_until(lambda: not any(map(is_running, family)), seconds=20)
    socket.create_server(("127.0.0.1", port)).close()


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mounted = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", disk], capture_output=True)
    if mounted.returncode:
        pytest.skip("a small file system cannot be mounted here")
    yield disk
    subprocess.run(["umount", disk], check=True)


def fill(disk, leaving):
    (disk / "filler").unlink(missing_ok=True)
    (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - leaving))


def test_a_full_disk_is_named_and_the_work_succeeds_once_there_is_room(small_disk, samples):
    loquela = Installation(small_disk / "home", {"DATABASE_URL": "", "REDIS_URL": ""})
    full = f"The disk that holds {loquela.home} is full"
    loquela("compact")
    fill(small_disk, leaving=1_300_000)  # enough to begin
    assert full in loquela("ingest", "pilot", samples, *INGEST, ok=False).stderr.splitlines()[-1]
    (small_disk / "filler").unlink()
    loquela("ingest", "pilot", samples, *INGEST)
    assert loquela.python(COUNT) == "36 108 0"
    for room in (1_300_000, 0):
        fill(small_disk, leaving=room)
        assert full in loquela(*ANALYZE, ok=False).stderr.splitlines()[-1]
    (small_disk / "filler").unlink()
    assert json.loads(loquela(*ANALYZE, "repeats=1").stdout)["participants"] == 36


@pytest.mark.both
def test_two_sites_upload_at_once(loquela, samples, tmp_path):
    rows = narrative_rows(12, 12)
    for name, part in (("first", rows[:3]), ("a", rows[:72]), ("b", rows[36:])):
        (tmp_path / f"{name}.csv").write_bytes(table(part).read())
    loquela("ingest", "pilot", tmp_path / "first.csv", *INGEST)
    uploads = [loquela.start("ingest", "pilot", tmp_path / f"{name}.csv", *INGEST, "--json") for name in "ab"]
    assert sum(json.loads(upload.communicate(timeout=180)[0])["samples"] for upload in uploads) == 105
    assert loquela.python(COUNT) == "36 108 0"


def test_the_web_server_is_killed_mid_upload(loquela):
    server, link = loquela.serve()
    token = loquela.python(
        "from accounts.models import User; from loquela.api import tokens; from studies import founding;"
        "user = User.objects.get(); founding.create_study('Pilot', 'en', user); print(tokens.issue(user, 't', 1))"
    )
    head = (
        f"POST /api/studies/pilot/imports HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {token}\r\n"
        "Content-Type: multipart/form-data; boundary=b\r\nContent-Length: 90000000\r\n\r\n"
        '--b\r\nContent-Disposition: form-data; name="files"; filename="t.csv"\r\n\r\nparticipant,text\n'
    )
    with socket.create_connection(("127.0.0.1", urlsplit(link).port)) as connection:
        connection.sendall(head.encode() + b"1,Imogen Thackeray\n" * 1_500_000)  # more than the socket buffers
        kill_all(server)
    assert loquela.python(COUNT) == "0 0 0"
    assert not any(b"Thackeray" in path.read_bytes() for path in loquela.home.rglob("*") if path.is_file())


def test_a_full_file_store_refuses_the_upload_and_loses_nothing(loquela, samples, tmp_path):
    loquela("ingest", "pilot", samples, *INGEST)
    (tmp_path / "large.csv").write_text("participant,site,text\n" + "1,North clinic,Some words.\n" * 300_000)
    limited = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (5_000_000, 5_000_000));"
    limited += "from django.core.management import call_command;"
    limited += f"call_command('ingest', 'pilot', {str(tmp_path / 'large.csv')!r})"
    assert "File too large" in loquela("shell", "--command", limited, ok=False).stderr
    assert loquela.python(COUNT) == "36 108 0"
    assert [path for path in (loquela.home / "files").rglob("*") if path.is_file()] == []


@pytest.fixture
def s3(tmp_path):
    """A client for a private S3 store, and the environment of an installation that uses it."""
    weed = os.environ.get("SEAWEEDFS") or shutil.which("weed")
    need(weed, "SeaweedFS is not on PATH: install it, or set SEAWEEDFS")
    ports = {name: free_port() for name in ("master", "volume", "filer", "s3")}
    command = [weed, "server", f"-dir={tmp_path}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3", "-volume.max=0"]
    command += ["-master.volumeSizeLimitMB=64", *(f"-{name}.port={port}" for name, port in ports.items())]
    command += [f"-{name}.port.grpc={free_port()}" for name in ports]
    keys = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_DEFAULT_REGION": "us-east-1"}
    keys["AWS_EC2_METADATA_DISABLED"] = "true"
    endpoint = f"http://127.0.0.1:{ports['s3']}"
    server = subprocess.Popen(command, env=os.environ | keys, cwd=tmp_path, stderr=subprocess.DEVNULL)
    try:
        wait_until(lambda: socket.socket().connect_ex(("127.0.0.1", ports["s3"])) == 0)
        store = boto3.Session("test", "test", region_name="us-east-1").client("s3", endpoint_url=endpoint)
        store.create_bucket(Bucket="loquela")
        yield store, keys | {"AWS_ENDPOINT_URL": endpoint, "LOQUELA_S3_BUCKET": "loquela"}
    finally:
        server.kill()


def test_files_can_live_in_s3(loquela, s3, samples, tmp_path):
    store, environment = s3
    loquela.environment |= environment
    assert loquela.json("ingest", "pilot", samples, *INGEST)["samples"] == 108
    (tmp_path / "own.dic").write_text("%\n1\tanimals\n%\ndog\t1\ngoat\t1\n")
    loquela("analyze", "pilot", "--method", "lexicon", *ANALYZE[4:9], "--set", f"dictionary={tmp_path / 'own.dic'}")
    (stored,) = store.list_objects_v2(Bucket="loquela")["Contents"]  # the upload is gone, the dictionary stays
    assert b"goat" not in store.get_object(Bucket="loquela", Key=stored["Key"])["Body"].read()
    assert not (loquela.home / "files").exists()


def test_a_worker_that_shares_no_disk_works_through_a_rotation_and_an_erasure(s3, on_private_servers, tmp_path):
    server = on_private_servers
    server.environment |= s3[1]
    rows = narrative_rows(5, 5)
    for name, part in (("first", rows[:24]), ("all", rows)):
        (tmp_path / f"{name}.csv").write_bytes(table(part).read())
    key = server("worker_key").stdout.strip()
    remote = {"LOQUELA_HOME": str(tmp_path / "remote"), "LOQUELA_WORKER_KEY": key, "LOQUELA_WORKERS": "1"}
    assert "is wrong" in server("worker", ok=False, **remote | {"LOQUELA_WORKER_KEY": "another"}).stderr
    worker = server.start("worker", **remote)
    wait_until(lambda: psutil.Process(worker.pid).children())
    server("ingest", "pilot", tmp_path / "first.csv", *INGEST)
    server("rotate_key")
    os.utime(server.home / "keys" / "keyring.json", (0, 0))
    server("rotate_key", "--forget-old")
    server("withdraw", "pilot", rows[0]["participant"], "--erase")
    assert "was erased" in server("ingest", "pilot", tmp_path / "all.csv", *INGEST, ok=False).stderr
    result = server.json("analyze", "pilot", "--method", "tfidf", *ANALYZE[4:8], "--set", "repeats=1", "folds=3")
    assert result["participants"] == 14
    traces = "from jobs.models import Job; from tests.remains import nonces;"
    traces += "print(*{job.process.split(':')[1] for job in Job.objects.all()}, *{nonce[:4] for nonce in nonces()})"
    assert server.python(traces) == f"{psutil.Process(worker.pid).children()[-1].pid} 0002"
    assert not (tmp_path / "remote" / "keys").exists()
    assert "LOQUELA_WORKER_KEY" in server("worker", ok=False, LOQUELA_HOME=str(tmp_path / "keyless")).stderr
