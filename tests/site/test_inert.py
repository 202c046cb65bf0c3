"""Markup and formulas in every field that a user fills in come out as text."""

import io
import json
import re

import openpyxl
from django.urls import reverse

from accounts.audit import OPERATOR
from jobs import runner
from modeling.runs import lifecycle, predictions
from modeling.runs.requests import RunRequest, config_for
from studies.models import Sample
from tests import factories

PAYLOAD = "=1+1<b>x</b><script>alert(1)</script>"


def test_no_page_chart_report_or_workbook_runs_what_users_typed(client, study):
    marked = ("participant", "site", "group", "gender", "story")
    rows = [
        row | {name: PAYLOAD + row[name] for name in marked} | {"text": f"{row['text']} {PAYLOAD}", PAYLOAD: PAYLOAD}
        for row in factories.narrative_rows(12)
    ]
    batch = factories.upload(study, rows, name=f"{PAYLOAD.replace('/', '')}.csv", consent=("analysis", "sharing"))
    study.name = study.description = PAYLOAD
    study.save()
    study.stories.update(prompt=PAYLOAD)
    Sample.objects.update(review="approved")
    user = factories.member(study, "administrator", "analyst")
    user.name = PAYLOAD
    user.save()
    sites = list(study.sites.all())
    question = RunRequest(
        "pos", [f"{PAYLOAD}Patient"], [f"{PAYLOAD}Control"], settings={"repeats": 1}, covariates=[PAYLOAD]
    )
    run = lifecycle.start(study, config_for(study, question, sites[:2]), user)
    runner.work()
    run.refresh_from_db()
    predictions.lock(run, OPERATOR)
    run.refresh_from_db()
    prediction = predictions.start(run, sites[2], user)
    client.force_login(user)
    client.get(measures := reverse("measures", args=["pilot"]) + "?set=pos")
    client.post(reverse("comment", args=["pilot", run.pk]), {"text": PAYLOAD})
    runner.work()

    code, sample = run.members.first().participant.code, Sample.objects.first().pk
    named = [(name,) for name in ("overview", "participants", "samples", "settings", "members", "runs", "new_run")]
    named += [
        (name,) for name in ("jobs", "imports", "review", "consent", "audit", "holdout", "bundle", "compare_runs")
    ]
    named += [(name, run.pk) for name in ("run", "report", "run_people")] + [("run_person", run.pk, code)]
    named += [("participant", code), ("edit_participant", code), ("sample", sample), ("review_sample", sample)]
    named += [("import", batch.pk), ("prediction", prediction.pk)]
    addresses = ["/", measures, f"{measures}&by=site", *(reverse(name, args=["pilot", *rest]) for name, *rest in named)]
    for address in [*addresses, reverse("measures_further", args=["pilot", "sites"]) + "?set=pos"]:
        page = client.get(address).text
        figures = [json.loads(found) for found in re.findall(r'<script type="application/json">(.*?)</script>', page)]
        for figure in figures:  # these two go into its CSV, and are never drawn
            for name in ("table", "filters"):
                figure["layout"].get("meta", {}).pop(name, None)
        assert "&lt;b&gt;x" in page, address
        assert "<b>x" not in page + json.dumps(figures), address
    book = client.post(reverse("download_scores", args=["pilot", run.pk]), {"xlsx": ""}).content
    cells = [cell for sheet in openpyxl.load_workbook(io.BytesIO(book)) for row in sheet for cell in row]
    assert {cell.data_type for cell in cells if PAYLOAD in str(cell.value)} == {"s"}
