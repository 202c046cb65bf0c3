import csv
import gzip
import io
import zipfile

import openpyxl
import pytest
from django.urls import reverse

from accounts.audit import OPERATOR
from jobs import runner
from jobs.refusal import Refusal
from modeling.bundles import packing, unpacking
from studies import consent
from studies.models import Sample
from studies.spreadsheets import variable_names
from tests import factories
from tests.factories import member


@pytest.fixture
def cohort(study):
    rows = [row | {"age": row["age"] + 0.25, "date": "2021-03-04"} for row in factories.narrative_rows(10)]
    factories.upload(study, rows, consent=("analysis", "sharing"))
    Sample.objects.update(review="approved")
    return study


def test_a_bundles_round_trip_reproduces_a_run_made_on_its_cohort(cohort):
    refuser, unreviewed = cohort.participants.order_by("pk")[:2]
    consent.record(refuser, "refused", ["sharing"], OPERATOR)
    Sample.objects.filter(pk=unreviewed.samples.first().pk).update(review="pending")
    factories.run(cohort)  # on people whom the bundle lacks, so it stays behind
    original = factories.run(cohort, options={"cohort": "bundle", "adjust": True}, covariates=["schooling"])
    packed = packing.pack(cohort, OPERATOR)
    assert [
        w for w in (refuser.code, "SYN-", "2021") if w.encode() in gzip.decompress(packed).split(b'"runs"')[0]
    ] == []
    bundle = unpacking.read(io.BytesIO(packed))
    copy, (repeated,) = unpacking.unpack(bundle, OPERATOR)
    runner.work()
    repeated.refresh_from_db()
    assert (copy.participants.count(), original.summary["samples"]) == (29, 86)
    assert packing.folds_of(repeated) == packing.folds_of(original) == bundle.runs[0].folds
    assert {key for key, value in original.summary.items() if repeated.summary[key] != value} == {"exclusions"}


@pytest.mark.parametrize(
    "content", [b"", b"plain", gzip.compress(b'{"format": 2}', mtime=0), gzip.compress(b"{}", mtime=0)[:-4]]
)
def test_what_is_no_bundle_is_refused(content):
    with pytest.raises(Refusal, match="not a Loquela bundle"):
        unpacking.read(io.BytesIO(content))


def test_scores_leave_with_a_dictionary_without_those_who_withdrew_and_with_formulas_inert(client, cohort):
    cohort.sites.filter(name="North clinic").update(name="=HYPERLINK(1)")
    run = factories.run(cohort)
    consent.withdraw(cohort.participants.first(), OPERATOR)
    client.force_login(member(cohort, "analyst"))
    address = reverse("download_scores", args=["pilot", run.pk])
    with zipfile.ZipFile(io.BytesIO(client.post(address).content)) as archive:
        data, dictionary = (
            list(csv.DictReader(io.StringIO(archive.read(n).decode("utf-8-sig")))) for n in archive.namelist()
        )
    assert (len(data), [row["variable"] for row in dictionary]) == (29, list(data[0]))
    assert "'=HYPERLINK(1)" in {row["site"] for row in data}
    book = openpyxl.load_workbook(io.BytesIO(client.post(address, {"xlsx": ""}).content))
    assert {cell.data_type for row in book["data"] for cell in row if cell.value == "=HYPERLINK(1)"} == {"s"}


def test_variable_names_suit_r_and_spss():
    assert variable_names(["NOUN|Number=Sing", "Año", "año", "2nd", "with", "字"]) == [
        *("noun_number_sing", "ano", "ano_2", "x_2nd", "x_with", "x"),
    ]
