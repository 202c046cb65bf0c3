"""A coordinator corrects a synthetic master sheet in the browser, and two commands share a new study."""

import pytest
from playwright.sync_api import expect

from tests.end_to_end.test_browser import create_study
from tests.processes import wait_until
from tests.studies.sheets import as_csv, changed, master
from tests.studies.test_corrections import GOOD, WRONG

pytestmark = pytest.mark.slow


def preview(page, name, rows):
    page.get_by_role("link", name="Upload", exact=True).click()
    file = {"name": name, "mimeType": "text/csv", "buffer": as_csv(rows).encode()}
    page.get_by_label("Choose files").set_input_files(file)
    page.get_by_label("Analysis", exact=True).check()
    page.get_by_role("button", name="Upload and preview").click()
    expect(page.get_by_role("heading", name="Check the upload")).to_be_visible(timeout=120_000)


def confirm(page, button, outcome):
    page.get_by_role("button", name=button).click()
    expect(page.get_by_text(outcome)).to_be_visible(timeout=180_000)


def test_a_sheet_is_corrected_in_part_merged_and_undone(loquela, page, screenshot):
    page.goto(loquela.serve()[1])
    create_study(page, "Synthetic pilot", "English", "Control\nPatient")
    preview(page, "wrong.csv", [row | {"visit": "Baseline"} for row in [*WRONG, GOOD[4] | {"id": "P5"}]])
    confirm(page, "Import", "7 samples from 7 participants were imported")
    page.get_by_role("link", name="Overview", exact=True).click()
    expect(page.get_by_text("names that are nearly the same (2)")).to_be_visible(timeout=60_000)
    page.get_by_role("link", name="Needs attention").click()
    screenshot("correcting-attention")
    page.get_by_role("link", name="have the same text").click()
    screenshot("correcting-merge")
    confirm(page, "Merge them", "is now part of")

    preview(page, "good.csv", GOOD)
    page.get_by_label("Apply the change to the text of 001").check()
    screenshot("correcting-preview")
    confirm(page, "only the ticked changes", "1 change was applied. 7 changes were left out.")

    preview(page, "no sites.csv", [{"id": "77", "text": "We went out."}])
    page.get_by_label("The site of rows and files that name none").select_option("Harbour")
    screenshot("correcting-site")
    confirm(page, "Preview with this", "1 sample from 1 participant is ready")

    page.get_by_role("link", name="Upload", exact=True).click()
    page.get_by_role("link", name="wrong.csv").click()
    page.get_by_role("link", name="Undo this import").click()
    expect(page.get_by_text("No sample or participant will be deleted.")).to_be_visible()
    screenshot("correcting-undo")
    page.get_by_role("link", name="Settings").click()
    screenshot("correcting-settings")
    page.go_back()
    confirm(page, "Undo this upload", "This import was undone")
    page.get_by_role("link", name="Samples", exact=True).click()
    expect(page.get_by_role("cell", name="Garden", exact=True)).to_have_count(6)
    screenshot("correcting-samples")


def test_a_command_that_fails_leaves_a_new_study_to_the_other(loquela, tmp_path):
    (tmp_path / "good.csv").write_text(as_csv(master()))
    (tmp_path / "bad.csv").write_text("id,group\n1,A\n")
    (tmp_path / "fixed.csv").write_text(as_csv(changed(master(), row1={"age": 16})))
    bad, good = (
        loquela.start("ingest", "pilot", tmp_path / name, "--language", "en") for name in ("bad.csv", "good.csv")
    )
    wait_until(lambda: None not in (bad.poll(), good.poll()), 300)
    assert (bad.returncode, good.returncode) == (1, 0)
    (change,) = loquela.json("ingest", "pilot", tmp_path / "fixed.csv", "--replace")["changes"]
    assert [change[key] for key in ("participant", "field", "old", "new", "applied")] == [
        "001",
        "age",
        "61",
        "16",
        True,
    ]
