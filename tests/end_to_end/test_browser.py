"""The main job in Chromium, from an empty installation, through a real server and worker."""

import csv
import re

import pytest
from playwright.sync_api import expect

from loquela.example.study import table
from tests.factories import narrative_rows

expect.set_options(timeout=60_000)
CUT_OFF = """() => [...document.querySelectorAll(".js-plotly-plot")].flatMap((plot) => {
  const frame = plot.parentElement.getBoundingClientRect();
  const outside = (box) =>
    box.width && (box.left < frame.left - 1 || box.right > frame.right + 1 || box.top < frame.top - 1);
  const labels = [...plot.querySelectorAll(".xtitle, .ytitle, .ytick text")];
  return labels.filter((label) => outside(label.getBoundingClientRect())).map((label) => label.textContent);
})"""
CHARTS_FIT = """() => [...document.querySelectorAll(".js-plotly-plot")].every(
  (plot) => !plot.checkVisibility() || Math.abs(plot.querySelector("svg").clientWidth - plot.clientWidth) < 2)"""


def create_study(page, name, language, groups=""):
    page.get_by_role("link", name="New study").click()
    page.get_by_label("Name").fill(name)
    page.get_by_label("Language").select_option(language)
    page.get_by_label("Groups").fill(groups)
    page.get_by_role("button", name="Create the study").click()


def upload(page, path):
    page.get_by_role("link", name="Upload data").click()
    page.get_by_label("Choose files").set_input_files(path)
    page.get_by_label("Analysis", exact=True).check()
    page.get_by_role("button", name="Upload and preview").click()
    page.get_by_role("button", name="Import", exact=True).click()


def open_tab(page, name):
    page.get_by_role("navigation", name="Study").get_by_role("link", name=name, exact=True).click()


def new_analysis(page, title="Grammatical profile"):
    open_tab(page, "Runs")
    page.get_by_role("link", name="New analysis").click()
    page.get_by_text("Choose another method").click()
    method = page.get_by_role("link", name=re.compile(f"^{title}"))
    method.click()
    expect(method).to_have_attribute("aria-current", "true")


def open_part(page, name):
    page.get_by_role("navigation", name="Parts of the result").get_by_role("link", name=name).click()


def downloaded_csv(page, chart):
    with page.expect_download() as download:
        page.get_by_role("button", name=f"Download CSV: {chart}").click()
    return list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))


@pytest.mark.slow
@pytest.mark.both
def test_from_an_empty_installation_to_a_result(loquela, page, screenshot, tmp_path):
    (tmp_path / "samples.csv").write_bytes(table(narrative_rows(12, 12)).read())
    page.goto(loquela.serve()[1])
    screenshot("studies-empty")
    create_study(page, "Synthetic pilot", "English", "Control\nPatient")
    screenshot("overview-empty")
    upload(page, tmp_path / "samples.csv")
    expect(page.get_by_text("108 samples from 36 participants were imported")).to_be_visible()
    screenshot("import")
    for tab in ("Overview", "Upload", "Settings", "Samples"):
        open_tab(page, tab)
        screenshot(tab.lower())

    open_tab(page, "Members")
    page.get_by_label("Email").fill("reviewer@example.org")
    page.get_by_label("Reviewer").check()
    page.get_by_role("button", name="Add the member").click()
    invitation = page.locator(".copy input").input_value()
    screenshot("members")

    open_tab(page, "Participants")
    page.get_by_label("Group").select_option("Patient")
    expect(page.get_by_text("1 to 18 of 18")).to_be_visible()
    screenshot("participants")
    page.get_by_role("link", name="Add a participant").click()
    page.get_by_label("The site's own id").fill("LATE-1")
    screenshot("participant-form")
    page.get_by_role("button", name="Save").click()
    screenshot("participant")
    page.get_by_role("link", name="Add a sample").click()
    page.get_by_label("Text").fill("I walked to Aberystwyth with Philippa. Write to me at someone.real@clinic.example.")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#redacted")).to_contain_text("I walked to")
    expect(page.locator("#redacted")).not_to_contain_text("clinic.example")
    screenshot("sample")

    new_analysis(page)
    expect(page.get_by_text("Ready: 18 in Patient")).to_be_visible()
    page.get_by_text("How it is tested").click()
    page.get_by_label("Fixed holdout").check()
    expect(page.get_by_text("neither the training nor the test set")).to_be_visible()
    page.get_by_label("Unseen participants").check()
    expect(page.get_by_text("Ready: 18 in Patient")).to_be_visible()
    screenshot("analysis-form")
    page.get_by_role("button", name="Start the analysis").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("This run was cancelled")).to_be_visible()
    page.get_by_role("button", name="Run it again").click()
    expect(page.locator(".lead")).to_contain_text("Patient from Control")
    expect(page.get_by_role("group", name="Confusion matrix").locator(".heatmaplayer image")).to_be_attached()
    cells = downloaded_csv(page, "Confusion matrix")
    assert (list(cells[0]), sum(int(cell["People"]) for cell in cells)) == (
        ["True group", "Predicted group", "People"],
        36,
    )
    open_part(page, "Word classes")
    page.locator("details.opening summary", has_text="Pronoun").click()
    expect(page.get_by_text("Pronoun, personal, third person, masculine, singular, nominative")).to_be_visible()
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function(CHARTS_FIT)
    assert page.evaluate(CUT_OFF) == []
    page.set_viewport_size({"width": 1280, "height": 900})
    open_part(page, "Performance")
    curve = downloaded_csv(page, "ROC curve")
    assert {point["Series"] for point in curve} == {"Patient"}
    assert all(float(p["Interval from"]) <= float(p["Sensitivity"]) <= float(p["Interval to"]) for p in curve)
    before = page.locator("#predictive").inner_text()
    page.get_by_label("Cases in your population").fill("1")
    expect(page.locator("#predictive")).not_to_have_text(before, use_inner_text=True)
    open_part(page, "Can I trust it?")
    page.get_by_role("button", name="Run the optimism check").click()
    expect(page.get_by_text("Honest AUC")).to_be_visible()
    page.get_by_role("button", name="Share with all members").click()
    screenshot("result")

    new_analysis(page, "Word frequencies")
    page.get_by_role("button", name="Start the analysis").click()
    open_part(page, "Settings")
    page.get_by_role("link", name="Compare", exact=True).click()
    expect(page.locator(".lead")).to_contain_text("minus the second's")
    screenshot("compare")

    page.get_by_role("button", name="Sign out").click()
    screenshot("sign-in")
    page.goto(invitation)
    page.get_by_label("Password").fill("correct horse battery")
    page.get_by_role("button", name="Make my account").click()
    page.get_by_role("link", name="Synthetic pilot").click()
    expect(page.get_by_role("link", name="Grammatical profile")).to_be_visible()
    expect(page.get_by_role("link", name="Word frequencies")).to_have_count(0)
    screenshot("overview-reviewer")


@pytest.mark.corpus
@pytest.mark.slow
@pytest.mark.both
def test_cinderella(loquela, page, corpora):
    page.goto(loquela.serve()[1])
    create_study(page, "Cinderella", "Portuguese")
    upload(page, corpora / "cinderella" / "samples.csv")
    expect(page.get_by_text("60 samples from 60 participants were imported")).to_be_visible()
    new_analysis(page)
    page.get_by_role("button", name="Start the analysis").click()
    expect(page.locator(".lead")).to_contain_text("told AD from control better than chance")
