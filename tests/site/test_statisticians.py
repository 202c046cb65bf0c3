"""Tables of measures, and what else the API gives a script."""

import csv
import io
import json

import pyreadstat
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from accounts.audit import OPERATOR
from jobs import runner
from studies import consent
from studies.exports import spreadsheets
from tests import factories
from tests.factories import member
from tests.site.test_api import BASE, api_as

TEXTS = """participant,site,group,age,MMSE,visit,story,text
007,Ñuñoa,Patient,4;6,21,V10,Frog,Later words.
007,Ñuñoa,Patient,4;6,21,V2,Frog,The frog sat.
007,Ñuñoa,Patient,4;6,21,V2,Storm,It rained.
008,South,Control,5;3,30,V2,Frog,A dog ran home.
009,South,Control,5;3,30,V2,Frog,Withdrawn.
"""


def measured(api, address):
    response = api.get(address)
    if response.status_code == 202:
        runner.work()
        return api.get(address)
    return response


@pytest.fixture
def cohort(study):
    factories.upload(study, TEXTS)
    consent.withdraw(next(each for each in study.participants.all() if each.local_id == "009"), OPERATOR)
    return study


def test_several_sets_come_by_person_visit_or_sample_with_only_the_allowed_fields(cohort):
    head, analyst = api_as(member(cohort, "administrator")), api_as(member(cohort, "analyst"))
    file = SimpleUploadedFile("scan.csv", b"participant,words\n7,1.5\n")
    assert head.post(f"{BASE}/features", {"table": file}).json()["added"] == 1

    def table(query, api=analyst):
        return measured(api, f"{BASE}/measures/pos,scan?{query}").json()

    assert [len(table(f"by={unit}")) for unit in ("participant", "visit", "sample")] == [2, 3, 4]
    first = {row["site"]: row for row in table("by=participant")}["Ñuñoa"]
    stories = [row for row in table("by=sample") if (row["site"], row["visit"]) == ("Ñuñoa", "V2")]
    assert (first["visit"], first["samples"], first["tags"]) == ("V2", 2, sum(row["tags"] for row in stories))
    assert (first["age"], first["words"], {"MMSE", "site_id"} & set(first)) == (4, 1.5, set())
    assert analyst.get(f"{BASE}/measures/pos?ids=true").status_code == 404
    factories.allow(cohort, "tables", age="exact", MMSE="exact")
    rows = {row["site_id"]: row for row in table("by=participant&ids=true&without_story=storm", head)}
    assert {who: (row["age"], row["MMSE"], row["samples"], row["words"]) for who, row in rows.items()} == {
        "007": (4.5, 21, 1, 1.5),
        "008": (5.25, 30, 1, None),
    }
    assert cohort.exports.order_by("pk").last().kind == "Measures (pos, table:scan), with the sites' own ids"
    southern = api_as(member(cohort, "contributor", site="South"))
    assert sorted(row["site_id"] for row in southern.get(f"{BASE}/ids").json()) == ["008", "009"]
    assert [each.delete(f"{BASE}/features/scan").status_code for each in (southern, analyst, head)] == [404, 404, 204]


def test_the_page_measures_first_and_then_gives_the_file(client, cohort):
    client.force_login(member(cohort, "analyst"))
    address, choices = reverse("downloads", args=["pilot"]), {"set": "lexicon", "by": "visit", "format": "csv"}
    waiting = client.post(address, choices | {"ids": "on"}).url
    runner.work()
    assert "have been measured" in client.get(waiting).text
    rows = list(csv.DictReader(io.StringIO(client.post(address, choices | {"ids": "on"}).content.decode("utf-8-sig"))))
    assert (len(rows), "site_id" in rows[0]) == (3, False)


TABLE = [["site", "long", "Año " * 12 + "a", "Año " * 12 + "b"], ["Ñuñoa", -1.5, None, "=1+1"], ["", 2, 3.25, ""]]


@pytest.mark.parametrize(("suffix", "read"), [("sav", pyreadstat.read_sav), ("dta", pyreadstat.read_dta)])
def test_spss_and_stata_files_have_their_labels(tmp_path, suffix, read):
    (path := tmp_path / f"t.{suffix}").write_bytes(
        spreadsheets.written(TABLE, lambda name: f"{name} " + "é" * 200, suffix)
    )
    frame, about = read(path)
    assert about.variable_value_labels == {"site": {1: "Ñuñoa"}}
    assert [label[:6] for label in about.column_labels] == ["Where ", "long é", "Año Añ", "Año Añ"]
    assert frame.fillna(0).to_numpy().tolist() == [[1, -1.5, 0, "=1+1"], [0, 2, 3.25, ""]]


def test_a_csv_for_excel_says_its_encoding_and_can_have_decimal_commas():
    written = spreadsheets.written(TABLE, str, "csv-semicolons")
    assert written.startswith(b"\xef\xbb\xbf")
    assert written.decode().splitlines()[1:] == ["Ñuñoa;-1,5;;'=1+1", ";2;3,25;"]


@pytest.mark.slow
def test_a_script_gets_folds_predictions_the_report_a_model_and_a_pooled_result(study):
    factories.upload(study, factories.narrative_rows(12), consent=("analysis", "sharing"))
    api, (home, *others) = api_as(member(study, "administrator", "analyst")), study.sites.all()
    run = f"{BASE}/runs/{factories.run(study, method='tfidf', sites=[home.pk]).pk}"
    folds = api.get(f"{run}/folds").json()
    assert (len(folds), {row["fold"] for row in folds}) == (12, {1, 2, 3})
    assert "TRIPOD" in api.get(f"{run}/report").text
    prediction = api.post(f"{run}/predictions?site={others[0].name}").json()["id"]
    model = api.post(f"{run}/models").json()["id"]
    runner.work()
    assert api.get(f"{BASE}/predictions/{prediction}").json()["result"]["validated"] == 12
    assert {row["site"] for row in api.get(f"{BASE}/predictions/{prediction}/scores").json()} == {others[0].name}
    file = SimpleUploadedFile("m", api.get(f"{BASE}/models/{model}/file").content)
    protocol, summaries = api.post(f"{BASE}/protocols", {"model": file, "measures": ["lexicon"]}).content, []
    for site in others:
        asked = {"files": SimpleUploadedFile("p", protocol), "mapping": json.dumps({"sites": [site.name]})}
        validation = f"{BASE}/validations/{api.post(f'{BASE}/validations', asked).json()['id']}"
        runner.work()
        assert api.get(validation).json()["result"]["participants"] == len(api.get(f"{validation}/scores").json()) == 12
        summaries.append(SimpleUploadedFile("s", api.get(f"{validation}/summary").content))
    pooled = api.post("/api/pool", {"files": summaries}).json()
    assert [site["name"] for site in pooled["sites"]] == [site.name for site in others]
    assert (pooled["metrics"]["auc"]["value"] > 0, len(pooled["effects"]) > 5) == (True, True)


def test_z_scores_come_in_place_of_the_values(study):
    people = [{"participant": n, "group": "Control", "age": 5 + n % 7 / 2, "text": "Yes."} for n in range(1, 41)]
    factories.upload(study, [*people, {"participant": 41, "group": "Patient", "age": 6, "text": "No."}])
    rows = "".join(f"{n},{100 + n % 5 if n < 41 else 90}\n" for n in range(1, 42))
    api = api_as(member(study, "administrator"))
    api.post(f"{BASE}/features", {"table": SimpleUploadedFile("scan.csv", f"id,volume\n{rows}".encode())})
    table = measured(api, f"{BASE}/measures/scan?by=participant&z=true").json()
    assert max(abs(row["volume"] or 0) for row in table if row["group"] == "Control") < 2
    assert next(row["volume"] for row in table if row["group"] != "Control") < -3
