import json
import re
import subprocess
import sys
from collections import Counter
from datetime import timedelta

import pytest
from django.contrib.staticfiles import finders
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from jobs import runner
from loquela.api import tokens
from loquela.example.study import table
from modeling.runs import lifecycle
from studies import consent
from tests import factories
from tests.conftest import ROOT
from tests.factories import member

BASE = "/api/studies/pilot"
SEED = """
from accounts.models import User
from loquela.api import tokens
from studies import founding
user = User.objects.for_email("a@example.org")[0]
founding.create_study("Pilot", "en", user)
print(tokens.issue(user, "test", 1))
"""


def api_as(user):
    return Client(headers={"Authorization": f"Bearer {tokens.issue(user, 'test', 1)}"}, enforce_csrf_checks=True)


def test_a_token_stops_working_when_it_expires_or_is_revoked(client, study):
    user = member(study, "analyst")
    expiring, revoked = api_as(user), api_as(user)
    assert [study["slug"] for study in expiring.get("/api/studies").json()] == ["pilot"]
    first, second = user.api_tokens.order_by("pk")
    user.api_tokens.filter(pk=first.pk).update(expires=timezone.now() - timedelta(seconds=1))
    client.force_login(user)
    client.post("/accounts/tokens/", {"revoke": second.pk})
    assert [each.get("/api/studies").status_code for each in (expiring, revoked, client)] == [401, 401, 401]


def test_upload_consent_run_and_result(study):
    api = api_as(member(study, "administrator", "analyst"))
    file = SimpleUploadedFile("t.csv", table(factories.narrative_rows()).read())
    started = api.post(f"{BASE}/imports", {"files": [file], "consent": ["analysis"]}).json()
    runner.work()
    assert api.get(f"{BASE}/imports/{started['id']}").json()["report"]["samples"] == 72
    code = api.get(f"{BASE}/participants").json()["items"][0]["code"]
    withdrawal = {"action": "withdrawn", "purposes": ["analysis"]}
    assert (
        api.post(f"{BASE}/participants/{code}/consent", withdrawal, content_type="application/json").status_code == 204
    )
    assert consent.permitted(study).count() == 23
    question = {"method": "pos", "case": ["Patient"], "control": ["Control"], "settings": {"repeats": 1}}
    refused = api.post(f"{BASE}/runs", question | {"case": ["Nobody"]}, content_type="application/json")
    assert (refused.status_code, 'no group "Nobody"' in refused.json()["detail"]) == (400, True)
    run = api.post(f"{BASE}/runs", question, content_type="application/json").json()
    runner.work()
    full = api.get(f"{BASE}/runs/{run['id']}/result").json()
    assert (full["participants"], "balance" in full) == (23, True)
    scores = api.post(f"{BASE}/runs/{run['id']}/scores").json()
    placed = Counter((row["observed"], row["predicted"]) for row in scores)
    names = full["confusion"]["labels"]
    assert [[placed[true, other] for other in names] for true in names] == full["confusion"]["matrix"]
    reviewer = api_as(member(study, "reviewer"))
    assert reviewer.get(f"{BASE}/runs/{run['id']}/result").status_code == 404
    lifecycle.share(study.runs.get(), True, None)
    masked = reviewer.get(f"{BASE}/runs/{run['id']}/result").json()
    assert masked["metrics"] == full["metrics"]
    assert not {"balance", "characteristics", "subgroups", "exclusions"} & set(masked)


def test_an_upload_takes_a_mapping_and_consent_takes_the_sites_own_ids(study):
    def upload(api, mapping, **more):
        file = SimpleUploadedFile("t.csv", b"who,gender,date,text\n007,1,03/04/2021,We went out.\n")
        return api.post(f"{BASE}/imports", {"files": [file], "mapping": json.dumps(mapping), **more})

    api = api_as(member(study, "administrator"))
    assert "is no field" in upload(api, {"columns": {"who": "person"}}).json()["detail"]
    assert upload(api, {"date_order": "ymd"}).status_code == 422
    assert upload(api_as(member(study, "contributor")), {}, add_names=True).status_code == 400
    upload(api, {"columns": {"who": "participant"}, "values": {"gender": {"1": "female"}}, "date_order": "dmy"})
    runner.work()
    person = study.participants.get()
    assert (person.gender, person.samples.get().date.month, consent.permitted(study).count()) == ("female", 4, 0)
    decisions = SimpleUploadedFile("c.csv", b"participant,analysis,date\n007,yes,2021-03-25\n8,yes,2021-03-25\n")
    report = api.post(f"{BASE}/consent", {"table": decisions}).json()
    assert (report["recorded"], [problem["line"] for problem in report["problems"]]) == (1, [3])
    assert consent.permitted(study).get() == person


def served_with_token(loquela, tmp_path):
    (tmp_path / "t.csv").write_bytes(table(factories.narrative_rows()).read())
    address = loquela.serve()[1].split("/accounts")[0]
    return address, loquela.python(SEED)


def notebook(loquela, tmp_path, address, token):
    command = [
        sys.executable,
        ROOT / "examples" / "notebook.py",
        address,
        "pilot",
        tmp_path / "t.csv",
        "Patient",
        "Control",
    ]
    return subprocess.run(command, env=loquela.environment | {"LOQUELA_TOKEN": token}, capture_output=True, text=True)


@pytest.mark.slow
def test_the_notebook_example_and_then_schemathesis(loquela, tmp_path):
    address, token = served_with_token(loquela, tmp_path)
    assert "Patient from Control" in notebook(loquela, tmp_path, address, token).stdout
    (tmp_path / "schemathesis.toml").write_text('[parameters]\n"path.study" = "pilot"\n')
    command = [
        ROOT / ".venv" / "bin" / "schemathesis",
        "run",
        f"{address}/api/openapi.json",
        "--checks",
        "not_a_server_error",
    ]
    command += ["--header", f"Authorization: Bearer {token}", "--max-examples", "30", "--seed", "1"]
    done = subprocess.run([*command, "--phases", "coverage,fuzzing"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.slow
def test_the_estimators_example_runs_without_django():
    code = "import runpy, sys; runpy.run_path('examples/estimators.py'); assert 'django' not in sys.modules"
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True)
    assert float(done.stdout) > 0.7


def test_the_reference_page_loads_its_scripts_from_this_server(client, db):
    addresses = re.findall(r'(?:src|href)="([^"]+)"', client.get("/api/docs").text)
    assert any("swagger-ui-bundle" in address for address in addresses)
    assert all(finders.find(address.removeprefix("/static/")) for address in addresses)
