"""The example study in Chromium as each role, at laptop and tablet widths. axe-core finds nothing serious."""

import json

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

pytestmark = [pytest.mark.slow, pytest.mark.once]
expect.set_options(timeout=60_000)
PREPARE = """
import json
from accounts import links
from accounts.models import User
from studies import founding
from studies.models import Sample, Study
study, found = Study.objects.get(), {}
Sample.objects.filter(story__name="The storm").update(review="approved")
for role in ("contributor", "analyst", "reviewer", "administrator"):
    user = User.objects.for_email(f"{role}@example.org")[0]
    founding.add_member(study, user, [role], study.sites.first() if role == "contributor" else None, None)
    found[role] = links.issue(user)
print(json.dumps(found))
"""
PAGES = {
    "contributor": ["imports/", "review/", "participants/", "samples/", "samples/1/"],
    "administrator": ["consent/", "members/", "audit/", "settings/", "settings/holdout/", "settings/bundle/", "jobs/"],
    "analyst": [
        *("", "runs/", "runs/new/", "runs/new/?predict=score", *(f"runs/{number}/" for number in range(1, 9))),
        *("measures/", "measures/by/scores/", "measures/by/change/", "measures/by/sites/"),
    ],
    "reviewer": ["", "runs/8/", "measures/"],
}


def test_each_role_walks_through_the_example(loquela, page, screenshot, tmp_path):
    address = loquela.serve("demo")[1].split("/accounts")[0]
    study, links, faults = f"{address}/studies/example-study/", json.loads(loquela.python(PREPARE)), {}

    def look(name):
        expect(page.locator("progress:visible")).to_have_count(0)
        screenshot(f"walk-{name}")
        for violation in Axe().run(page).response["violations"]:
            if violation["impact"] in ("serious", "critical"):
                faults[name, violation["id"]] = violation["nodes"][0]["html"][:200]
        page.set_viewport_size({"width": 820, "height": 1100})
        page.wait_for_timeout(200)
        screenshot(f"walk-{name}-tablet")
        assert page.evaluate("document.documentElement.scrollWidth") <= 820, name
        page.set_viewport_size({"width": 1280, "height": 900})

    for role, paths in PAGES.items():
        page.goto(address + links[role])
        for path in paths:
            assert page.goto(study + path).ok
            look("-".join([role, *filter(None, path.replace("?", "/").split("/"))]))
        if role == "analyst":
            review_an_error_and_download_a_figure(page, study, look)
        if role == "reviewer":
            page.goto(study + "runs/8/")
            with page.expect_download() as download:
                page.get_by_role("link", name="Download the report").click()
            download.value.save_as(tmp_path / "report.html")
        page.get_by_role("button", name="Sign out").click()
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".heatmaplayer image")).to_be_attached()
    look("report")
    assert faults == {}


def review_an_error_and_download_a_figure(page, study, look):
    page.goto(study + "runs/8/")
    for kind, start in (("SVG", b"<svg"), ("PNG", b"\x89PNG"), ("CSV", b'\xef\xbb\xbf"series"')):
        with page.expect_download() as download:
            page.get_by_role("button", name=f"Download {kind}: Confusion matrix").click()
        assert download.value.path().read_bytes().startswith(start)
    page.get_by_role("group", name="Confusion matrix").locator(".nsewdrag").click(position={"x": 300, "y": 30})
    expect(page.get_by_role("heading", name="Control, placed in Patient")).to_be_visible()
    look("people")
    page.locator("tbody a").first.click()
    expect(page.locator("mark.evidence").first).to_be_visible()
    look("person")
    page.get_by_role("link", name="The participant's page").click()
    look("participant")
    page.goto(study + "runs/8/")
    page.get_by_role("button", name="Lock this run").click()
    page.get_by_label("Score", exact=True).select_option(index=1)
    page.get_by_role("button", name="Predict").click()
    expect(page.get_by_text("whom it has never seen")).to_be_visible()
    look("prediction")
