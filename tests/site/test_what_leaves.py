"""An invented identifier is planted in every kind of field, and every default download is searched for it."""

import csv
import gzip
import io
import json
import re
import zipfile
from collections import Counter
from dataclasses import replace

import pytest
from django.core.management import call_command
from django.urls import reverse

from accounts.models import AuditEvent
from jobs import queue, runner
from modeling.methods import registry
from modeling.runs import lifecycle
from studies.models import Sample
from tests import factories
from tests.factories import member

PLANTED = ("quarrington", "4471902", "9434765919", "1937", "51.50735", "ext-88231", "2019-03", "63.47", "1553516400")
SCORE = registry.get("pos", numeric=True).settle({"repeats": 1, "folds": 3})


@pytest.fixture
def cohort(client, study):
    rows = factories.narrative_rows(10)
    for number, row in enumerate(rows):
        person = number // 3
        row |= {"Hospital number": 4471902 + 7 * person, "NHS ID": 9434765919 + 7 * person, "birth_year": 1937}
        row |= {"LocationLatitude": 51.50735, "ExternalReference": "EXT-88231", "MMSE": 20 + person % 9 + 0.5}
        row |= {"visit": "baseline", "date": "2019-03-25", "transcriber": "Ms Quarrington", "order": number % 3}
        row |= {"family": "", "name": "", "room": "Quarrington's" if number == 1 else "A"}
    for number, row in enumerate(rows[:3]):
        row |= dict.fromkeys(("participant", "family", "name", "gender", "visit", "site"), "Quarrington")
        row |= {"age": 63.47, "order": 1553516400 + number, "text": f"{row['text']}. I am Quarrington."}
    rows[0]["story"] = "Quarrington"
    factories.upload(study, rows, name="quarrington.csv", consent=["analysis", "sharing"])
    Sample.objects.update(review="approved")
    queue.enqueue("measure", study.pk, measures="pos")
    runner.work()
    client.force_login(member(study, "administrator", "analyst"))
    return study


def url(name, *arguments):
    return reverse(name, args=["pilot", *arguments])


def opened(content):
    if content[:2] == b"PK":
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return " ".join(archive.read(name).decode() for name in archive.namelist() if name != "docProps/core.xml")
    return (gzip.decompress(content) if content[:2] == b"\x1f\x8b" else content).decode()


def found_in(text):
    """A planted number counts only where it stands alone, and not among a measure's decimals."""
    return [word for word in PLANTED if re.search(rf"(?<![\d.]){re.escape(word)}(?!\d)", text.lower())]


def bundle(client, **sent):
    return json.loads(opened(client.post(url("bundle"), sent).content))


def test_no_default_download_holds_a_planted_identifier(client, cohort):
    run = factories.run(cohort, options={"cohort": "bundle"})
    score = lifecycle.start(
        cohort, replace(factories.config(cohort), classes=[], target="Hospital number", options=SCORE), None
    )
    runner.work()
    measures = f"{url('download_measures')}?set=pos"
    downloads = {
        "bundle": client.post(url("bundle")),
        **{f"measures {kind}": client.post(measures, {"package": kind}) for kind in ("", "zip", "xlsx")},
        **{by: client.get(url("download_differences"), {"set": "pos", "by": by}) for by in ("gender", "site", "story")},
        "scores": client.post(url("download_scores", run.pk)),
        "scores as a workbook": client.post(url("download_scores", run.pk), {"xlsx": ""}),
        "a score's scores": client.post(url("download_scores", score.pk)),
        "report": client.get(url("report", factories.run(cohort).pk)),
        "audit": client.get(url("export_audit")),
    }
    assert {response.status_code for response in downloads.values()} == {200}
    texts = {name: opened(response.content) for name, response in downloads.items()}
    texts["report"] = re.sub(r"(?s)<script>.*?</script>", "", texts["report"])  # Plotly's own code
    assert {name: found for name, text in texts.items() if (found := found_in(text))} == {}
    assert (len(json.loads(texts["bundle"])["runs"]), len(texts["measures "].splitlines())) == (1, 91)


def test_an_analyst_sees_no_covariate_on_a_participants_page_until_it_is_allowed(client, cohort):
    client.force_login(member(cohort, "analyst"))
    person = cohort.participants.order_by("pk").last()
    assert (
        found_in(client.get(person.get_absolute_url()).text),
        "MMSE" in client.get(person.get_absolute_url()).text,
    ) == ([], False)
    factories.allow(cohort, "tables", MMSE="exact")
    assert "MMSE" in client.get(person.get_absolute_url()).text


def test_five_people_share_each_combination_unless_that_is_overridden_on_the_record(client, cohort):
    def rarest(people):
        return min(Counter((person["site"], person["gender"], person["age"]) for person in people).values())

    assert rarest(bundle(client)["people"]) >= 5
    exact = bundle(client, no_coarsening="on")["people"]
    assert (rarest(exact), {person["age"] % 1 for person in exact}) == (1, {0})
    assert (rarest(bundle(client)["people"]) >= 5, AuditEvent.objects.filter(action="export.override").count()) == (
        True,
        1,
    )


def test_the_page_flags_identifiers_and_each_list_governs_its_own_exports(client, cohort):
    rows = client.get(url("export_fields")).context["form"].rows()
    flagged = {row["field"].name for row in rows if row["warning"]}
    assert flagged == {"Hospital number", "NHS ID", "birth_year"}  # Qualtrics' own columns are not even stored
    client.post(url("export_fields"), {f"tables_{cohort.covariates.get(name='MMSE').pk}": "whole", "tables_site": "no"})
    first = next(csv.DictReader(io.StringIO(client.post(f"{url('download_measures')}?set=pos").text)))
    assert (float(first["MMSE"]), first["site"], bundle(client)["covariates"]) == (20, "", {})


def test_the_command_lists_and_changes_the_same_fields(client, cohort):
    said = io.StringIO()
    call_command("fields", "pilot", "--for", "outside", "--allow", "mmse", "--withhold", "day", stdout=said)
    person = bundle(client)["people"][0]
    assert (person["covariates"], person["visits"][0]["day"]) == ({"MMSE": 20.5}, None)
    assert "NHS ID: withheld. May identify people." in said.getvalue()
