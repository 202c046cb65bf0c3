"""The measures page, a sample's language and a discourse run in Chromium, through a real server and worker."""

import pytest
from playwright.sync_api import expect

from loquela.example.study import table
from tests.end_to_end.test_browser import create_study, new_analysis, open_part, open_tab, upload
from tests.modeling.test_measures_page import family_rows


@pytest.mark.slow
def test_from_measures_to_a_discourse_run_with_a_reference_corpus(loquela, page, screenshot, tmp_path):
    (tmp_path / "samples.csv").write_bytes(table(family_rows(16, 12)).read())
    # Backwards, since passages that repeat the study's texts are dropped.
    passages = (" ".join(reversed(row["text"].split())) for row in family_rows(30, 12)[-60:])
    (tmp_path / "corpus.txt").write_text("\n".join(passages))
    page.goto(loquela.serve()[1])
    create_study(page, "Synthetic families", "English", "Control\nPatient\nWell relative")
    upload(page, tmp_path / "samples.csv")
    expect(page.get_by_text("120 samples from 60 participants were imported")).to_be_visible()

    open_tab(page, "Measures")
    expect(page.get_by_text("differences from Control hold up")).to_be_visible()
    page.get_by_label("Age", exact=True).check()
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_text("after adjusting for age")).to_be_visible()
    page.get_by_role("link", name="MATTR").first.click()
    expect(page.get_by_role("heading", name="MATTR")).to_be_visible()
    screenshot("measures")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download every sample's values").click()
    assert len(download.value.path().read_text().splitlines()) == 121
    page.get_by_role("link", name="how each is defined").click()
    screenshot("measure-reference")

    open_tab(page, "Samples")
    page.locator("tbody a[href*='/samples/']").first.click()
    expect(page.get_by_text("Words 1 to 30 of")).to_be_visible()
    page.locator("#speech-graph").get_by_role("button", name="Next").click()
    expect(page.get_by_text("Words 31 to 60 of")).to_be_visible()
    page.get_by_text("This sample's measures").click()
    screenshot("sample-language")

    new_analysis(page, "Discourse measures")
    expect(page.get_by_text("Ready: 24 in Patient, 24 in Control")).to_be_visible()
    page.get_by_label("Well relative", exact=True).first.select_option("Controls")
    expect(page.get_by_text("36 in Control + Well relative")).to_be_visible()
    page.get_by_text("This method's settings").click()
    with page.expect_response(lambda response: response.request.method == "POST") as preview:
        page.get_by_label("Or upload one").set_input_files(tmp_path / "corpus.txt")
    preview.value.finished()
    screenshot("discourse-form")
    page.get_by_role("button", name="Start the analysis").click()
    open_part(page, "What differs")
    page.get_by_label("Up", exact=True).select_option("k-near")
    expect(page.locator("#discourse-people .ytitle")).to_have_text("k-near (z-score)")
    screenshot("discourse-result")
