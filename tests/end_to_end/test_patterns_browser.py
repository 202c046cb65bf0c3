import pytest
from playwright.sync_api import expect

from loquela.example.study import table
from tests.end_to_end.test_browser import open_part
from tests.factories import narrative_rows


@pytest.mark.slow
def test_a_pattern_is_found_opened_and_read_in_context(loquela, page, screenshot, tmp_path):
    (tmp_path / "samples.csv").write_bytes(table(narrative_rows(24, 12)).read())
    owner = ("--admin", "owner@example.org")
    loquela("ingest", "pilot", tmp_path / "samples.csv", "--language", "en", "--consent", "analysis", *owner)
    contrast = ("--case", "Patient", "--control", "Control", "--set", "repeats=1")
    assert loquela.json("analyze", "pilot", "--method", "patterns", *contrast)["metrics"]["auc"]["value"] > 0.7
    loquela("analyze", "pilot", "--method", "lexicon", *contrast)
    page.goto(loquela.serve()[1])
    page.get_by_role("link", name="pilot").click()
    page.get_by_role("link", name="Word categories: Patient").click()
    screenshot("categories")
    page.go_back()
    page.get_by_role("link", name="Phrase patterns: Patient").click()
    open_part(page, "Top patterns")
    page.locator(".patterns summary").first.click()
    expect(page.locator("blockquote mark").first).to_be_visible()
    screenshot("patterns-result")

    page.get_by_role("link", name="Search and sort all patterns").click()
    screenshot("patterns")
    page.get_by_label("Word in a pattern").fill("boy")
    expect(page.locator(".chart")).to_have_count(0)
    page.locator(".patterns summary", has_text="the boy *").first.click()
    expect(page.locator("blockquote mark").first).to_contain_text("he boy ")
    screenshot("patterns-search")
