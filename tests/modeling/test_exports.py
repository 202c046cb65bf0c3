import csv
import io
import zipfile

import openpyxl
import pytest
from django.urls import reverse

from accounts.audit import OPERATOR
from studies import consent
from studies.exports.spreadsheets import variable_names
from tests import factories
from tests.factories import member


@pytest.fixture
def cohort(study):
    factories.upload(study, factories.narrative_rows(10))
    return study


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
