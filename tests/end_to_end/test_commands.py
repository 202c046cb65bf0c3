"""Commands as real processes, with real Celery workers."""

import csv
import io
import signal
import subprocess
import sys
import urllib.request

import psutil
import pytest

from loquela.example.study import table
from tests import interview
from tests.conftest import ROOT
from tests.factories import narrative_rows

CONTRAST = ("--case", "Patient", "--control", "Control")


@pytest.fixture
def samples(tmp_path):
    (tmp_path / "samples.csv").write_bytes(table(narrative_rows()).read())
    return tmp_path / "samples.csv"


@pytest.mark.spawn
def test_ingest_measure_and_analyze(loquela, samples):
    report = loquela.json("ingest", "pilot", samples, "--language", "en", "--consent", "analysis")
    assert report == {"participants": 24, "samples": 72, "groups": {"Control": 12, "Patient": 12}, "problems": []}
    assert len(list(csv.DictReader(io.StringIO(loquela("measure", "pilot", "pos").stdout)))) == 72
    analyze = ("analyze", "pilot", "--method", "pos", *CONTRAST, "--set", "repeats=2")
    one, two = (loquela.json(*analyze, LOQUELA_WORKERS=workers) for workers in "13")
    assert one["confusion"]["labels"] == ["Control", "Patient"]
    assert {"length", "demographics", "site"} < set(one["shortcuts"])
    assert {key for key in one if one[key] != two[key]} == {"run", "runs_tried"}
    assert 'no group "Contrl"' in loquela(*analyze, "--control", "Contrl", ok=False).stderr


@pytest.mark.slow
def test_a_bad_table_names_its_cause_and_leaves_no_study(loquela, tmp_path):
    (tmp_path / "bad.csv").write_text("participant,group\n1,A\n")
    assert (
        'language "xx" is unknown' in loquela("ingest", "s", tmp_path / "bad.csv", "--language", "xx", ok=False).stderr
    )
    assert "bad.csv, row 1" in loquela("ingest", "s", tmp_path / "bad.csv", "--language", "en", ok=False).stderr
    assert "none yet" in loquela("measure", "s", "pos", ok=False).stderr


@pytest.mark.slow
@pytest.mark.spawn
def test_an_interrupted_import_leaves_nothing(loquela, samples):
    ingest = loquela.start("ingest", "pilot", samples, "--language", "en")
    assert any("Removing identifiers" in line for line in ingest.stderr)
    ingest.send_signal(signal.SIGINT)
    assert ingest.wait() == 130
    assert loquela.python("from studies.models import *; print(Study.objects.count(), Sample.objects.count())") == "0 0"
    assert [path for path in (loquela.home / "files").rglob("*") if path.is_file()] == []


@pytest.mark.slow
@pytest.mark.spawn
def test_ctrl_c_stops_the_server_and_its_worker(loquela):
    server, link = loquela.serve()
    with urllib.request.urlopen(link.split("/link/")[0] + "/login/") as response:
        assert "default-src 'self'" in response.headers["Content-Security-Policy"]
    family = psutil.Process(server.pid).children(recursive=True)
    server.send_signal(signal.SIGINT)
    assert server.wait(30) == 0
    alive = psutil.wait_procs(family, timeout=5)[1]
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []
    assert len(family) >= 3


@pytest.mark.corpus
@pytest.mark.slow
@pytest.mark.both
def test_cinderella(loquela, corpora):
    path = corpora / "cinderella" / "samples.csv"
    report = loquela.json("ingest", "cinderella", path, "--language", "pt", "--consent", "analysis")
    assert report["groups"] == {"AD": 20, "MCI": 20, "control": 20}
    result = loquela.json("analyze", "cinderella", "--method", "pos", "--case", "AD", "--control", "control")
    assert (result["participants"], result["metrics"]["auc"]["low"] > 0.6) == (40, True)


@pytest.mark.slow
@pytest.mark.once
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_works_outside_the_checkout(loquela, tmp_path, samples, source):
    def run(*command):
        return subprocess.run(
            command, cwd=tmp_path, env=loquela.environment, check=True, capture_output=True, text=True
        )

    uv, target = ROOT / ".venv" / "bin" / "uv", f"git+file://{ROOT}"
    run(sys.executable, "-m", "venv", "--without-pip", "clean")
    if source == "wheel":
        run("git", "clone", ROOT, "checkout")
        run(uv, "build", "--wheel", "--python", sys.executable, "--out-dir", "dist", "checkout")
        target = next((tmp_path / "dist").glob("*.whl"))
    run(uv, "pip", "install", "--python", "clean", target)
    run("clean/bin/loquela", "ingest", "pilot", samples, "--language", "en", "--consent", "analysis")
    analyzed = run("clean/bin/loquela", "analyze", "pilot", "--method", "combined", *CONTRAST, "--set", "repeats=1")
    assert "Patient from Control" in analyzed.stdout
    (tmp_path / "101.wav").write_bytes(interview.encoded(interview.mixed()))
    assert "market" in run("clean/bin/loquela", "transcribe", "--language", "en", "--model", "tiny", "101.wav").stdout
    if source == "wheel":  # once is enough, since both hold the same files
        assert "example study is ready" in run("clean/bin/loquela", "demo", "--no-serve").stdout
    pages = "from django.test import Client; print([Client(HTTP_HOST='localhost').get(p).status_code for p in %r])"
    paths = ["/accounts/login/", "/static/loquela/site.css", "/static/plotly/plotly.min.js"]
    assert "[200, 200, 200]" in run("clean/bin/loquela", "shell", "--command", pages % paths).stdout
