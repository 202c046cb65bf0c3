import json
import os
import re
import shutil
import subprocess
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.urls import reverse

from accounts.audit import OPERATOR
from jobs import runner
from loquela import server
from loquela.example.study import table
from modeling.runs import lifecycle
from tests import factories
from tests.conftest import ROOT, need
from tests.factories import member
from tests.processes import free_port, wait_until

PUBLIC = {"LOQUELA_URL": "https://loquela.example.org"}
SESSION = """
from django.test import Client
from accounts.models import User
client = Client()
client.force_login(User.objects.get(email="a@example.org"))
print(client.cookies["sessionid"].value)
"""


def test_the_jobs_page_cancels_and_retries_and_a_notice_follows_the_end(client, study):
    factories.upload(study, factories.narrative_rows())
    client.force_login(user := member(study, "analyst"))
    run, notices = lifecycle.start(study, factories.config(study), user), reverse("notices", args=["pilot"])
    assert "no worker is running" in client.get(notices).text
    assert reverse("cancel_run", args=["pilot", run.pk]) in client.get(reverse("jobs", args=["pilot"])).text
    lifecycle.cancel(run, OPERATOR)
    retry = reverse("repeat_run", args=["pilot", run.pk])
    assert retry in client.get(reverse("jobs", args=["pilot"])).text
    result = client.post(retry).url
    runner.work()
    assert "has finished" in client.get(notices).text
    client.get(result)
    assert client.get(notices).text.strip() == ""


@pytest.mark.slow
def test_a_public_installation_passes_djangos_checks_and_an_unsafe_one_does_not_start(loquela):
    loquela("check", "--deploy", "--fail-level", "WARNING", **PUBLIC)
    assert "must start with https://" in loquela("serve", ok=False, LOQUELA_URL="http://loquela.example.org").stderr
    assert "LOQUELA_URL" in loquela("serve", "--host", "0.0.0.0", ok=False).stderr
    (loquela.home / "keys" / "keyring.json").chmod(0o644)
    assert "other users can read" in loquela("serve", ok=False).stderr


@pytest.mark.slow
def test_the_compose_file_is_valid_and_its_commands_run(loquela, tmp_path):
    compose = shutil.which("docker-compose")
    need(compose, "docker-compose is not on PATH")
    command = [
        compose,
        "--file",
        ROOT / "docker" / "compose.yaml",
        "--env-file",
        os.devnull,
        "config",
        "--format",
        "json",
    ]
    secrets = {"LOQUELA_DOMAIN": "loquela.example.org", "POSTGRES_PASSWORD": "a", "REDIS_PASSWORD": "b"}
    assert subprocess.run(command, capture_output=True).returncode != 0  # there is no default secret
    services = json.loads(subprocess.run(command, env=os.environ | secrets, capture_output=True, check=True).stdout)[
        "services"
    ]
    assert all("healthcheck" in service for service in services.values())
    assert [name for name, service in services.items() if "build" in service] == ["web"]
    assert "/backups" in [volume["target"] for volume in services["web"]["volumes"]]
    proxy_keeps = re.search(r"keepalive (\d+)s", (ROOT / "docker" / "Caddyfile").read_text())[1]
    assert int(proxy_keeps) < server.KEEPALIVE_SECONDS
    port = str(free_port())

    def native(words):  # on loopback, and on a free port
        return [word.replace("0.0.0.0", "127.0.0.1").replace("8000", port) for word in words]

    loquela.start(*native(services["web"]["command"]), **PUBLIC)
    probe = [sys.executable, *native(services["web"]["healthcheck"]["test"][2:])]
    wait_until(lambda: subprocess.run(probe, capture_output=True).returncode == 0)
    check = services["worker"]["healthcheck"]["test"][2:]
    loquela(*check, ok=False)
    loquela.start(*services["worker"]["command"], **PUBLIC)
    wait_until(lambda: json.load(urllib.request.urlopen(f"http://127.0.0.1:{port}/ready"))["worker"])
    loquela(*check)


@pytest.mark.slow
def test_fifty_people_browse_during_an_analysis_without_an_error(loquela, tmp_path):
    (tmp_path / "t.csv").write_bytes(table(factories.narrative_rows(12, 12)).read())
    address = loquela.serve()[1].split("/accounts")[0]
    loquela(
        "ingest", "pilot", tmp_path / "t.csv", "--language", "en", "--consent", "analysis", "--admin", "a@example.org"
    )
    analyze = ("analyze", "pilot", "--method", "pos", "--case", "Patient", "--control", "Control")
    loquela(*analyze, "--set", "repeats=1")
    headers = {"Cookie": f"sessionid={loquela.python(SESSION)}"}
    analysis = loquela.start(*analyze, "--set", "classifiers=all", "repeats=100")
    assert any("Fitting" in line for line in analysis.stderr)

    def browse(_):
        pages = (f"{address}/studies/pilot/{page}" for page in ("", "participants/", "samples/1/", "runs/", "runs/1/"))
        return [
            (answer := urllib.request.urlopen(urllib.request.Request(p, headers=headers))).url == p and answer.status
            for p in pages
        ]

    with ThreadPoolExecutor(50) as people:
        assert list(people.map(browse, range(50))) == [[200] * 5] * 50
    assert analysis.poll() is None
