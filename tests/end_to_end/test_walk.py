"""Each role's work in Chromium, at laptop and phone widths. axe-core finds nothing serious."""

import json
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from loquela.example.narratives import STORIES
from loquela.example.study import table
from tests.end_to_end.test_browser import CHARTS_FIT, CUT_OFF, open_part, open_tab
from tests.factories import narrative_rows

pytestmark = [pytest.mark.slow, pytest.mark.once]
expect.set_options(timeout=60_000)
STUDY, SITE, PASSWORD = "Synthetic pilot", "North clinic", "correct horse battery"
PREPARE = """
import json
from accounts.sign_in import links
from accounts.models import User
from studies.members import memberships
from studies.models import Sample, Study
study, found = Study.objects.get(), {}
Sample.objects.filter(story__name="The storm").update(review="approved")
for role in ("contributor", "analyst", "reviewer", "administrator"):
    user = User.objects.for_email(f"{role}@example.org")[0]
    memberships.add(study, user, [role], study.sites.first() if role == "contributor" else None, None)
    found[role] = links.issue(user)
print(json.dumps(found))
"""
SCROLLING_SIDEWAYS = """() => [...document.querySelectorAll("main table")]
  .filter((table) => table.checkVisibility() && table.getBoundingClientRect().right > 390)
  .map((table) => table.innerText.slice(0, 60))"""
PAGES = {
    "contributor": ["imports/", "review/", "participants/", "samples/", "samples/1/"],
    "administrator": [
        "consent/",
        "members/",
        "audit/",
        "settings/",
        "settings/holdout/",
        "settings/bundle/?runs",
        "jobs/",
    ],
    "analyst": [
        *("", "runs/", "runs/new/", "runs/new/?predict=score", "runs/new/?predict=early", "runs/compare/?run=8&run=3"),
        *("runs/4/patterns/", "runs/5/timelines/", *(f"runs/{number}/" for number in range(1, 9))),
        *("measures/", "measures/by/scores/", "measures/by/change/", "measures/by/sites/"),
    ],
    "reviewer": ["", "runs/8/", "measures/"],
}


@pytest.fixture
def look(page, screenshot):
    """Saves the page at both widths. The test fails if it overflows, or if axe-core objects."""
    faults = {}

    def look(name):
        expect(page.locator("progress:visible")).to_have_count(0)
        screenshot(f"walk-{name}")
        for violation in Axe().run(page, options={"resultTypes": ["violations"]}).response["violations"]:
            if violation["impact"] in ("serious", "critical"):
                faults[name, violation["id"]] = violation["nodes"][0]["html"][:200]
        page.set_viewport_size({"width": 390, "height": 800})
        page.wait_for_function(CHARTS_FIT)
        screenshot(f"walk-{name}-phone")
        if page.evaluate("document.documentElement.scrollWidth") > 390:
            faults[name, "too wide for a phone"] = page.url
        if wide := page.evaluate(SCROLLING_SIDEWAYS):
            faults[name, "a table too wide for a phone"] = wide
        if cut_off := page.evaluate(CUT_OFF):
            faults[name, "labels cut off"] = cut_off
        page.set_viewport_size({"width": 1280, "height": 900})
        page.wait_for_function(CHARTS_FIT)

    yield look
    assert faults == {}


def press(page, name):
    page.get_by_role("button", name=name).click()


def follow(page, name):
    page.get_by_role("link", name=name).click()


def go_without_the_pretrained_part(page):
    """It would be downloaded."""
    for box in page.get_by_label("Use the pretrained language model").all():
        box.uncheck()


def join(page, invitation):
    press(page, "Sign out")
    page.goto(invitation)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Make my account")
    follow(page, STUDY)


def sign_in(page, role):
    press(page, "Sign out")
    page.get_by_label("Email").fill(f"{role}@example.org")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    follow(page, STUDY)


def test_four_roles_go_from_an_empty_installation_to_a_report(loquela, page, look, tmp_path):
    rows = [row for row in narrative_rows(24, 8) if row["site"] == SITE]
    rows[0]["text"] += " Write to me at someone.real@clinic.example."
    people = list(dict.fromkeys(row["participant"] for row in rows))
    decisions = [
        {"participant": person, "date": "2024-01-15", "analysis": "no" if person == people[-1] else "yes"}
        for person in people
    ]
    for name, content in (("samples.csv", rows), ("consent.csv", decisions)):
        (tmp_path / name).write_bytes(table(content).read())

    page.goto(loquela.serve()[1])
    invitations = found_a_study(page, look)
    join(page, invitations["contributor"])
    upload_and_review(page, look, tmp_path / "samples.csv")
    join(page, invitations["administrator"])
    record_consent(page, look, tmp_path / "consent.csv")
    join(page, invitations["analyst"])
    analyse_and_share(page, look)
    join(page, invitations["reviewer"])
    comment_and_take_the_report(page, look, tmp_path / "report.html")
    sign_in(page, "analyst")
    follow(page, "Combined: Patient against Control")
    expect(page.locator("#comments")).to_contain_text("Please add a second site.")

    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".heatmaplayer image")).to_be_attached()
    expect(page.get_by_text("69 samples from 23 consenting participants at 1 site").first).to_be_visible()
    look("new-report")


def found_a_study(page, look):
    look("new-studies")
    follow(page, "New study")
    page.get_by_label("Name").fill(STUDY)
    page.get_by_label("Language").select_option("English")
    page.get_by_label("Sites").fill(f"{SITE}\nHarbour hospital")
    page.get_by_label("Groups").fill("Control\nPatient")
    page.get_by_label("Stories").fill("\n".join(STORIES))
    look("new-study")
    press(page, "Create the study")
    look("new-overview")
    follow(page, "Add members")
    invitations = {}
    for role in ("contributor", "administrator", "analyst", "reviewer"):
        page.get_by_label("Email").fill(f"{role}@example.org")
        page.get_by_label(f"{role.capitalize()}:").check()
        if role == "contributor":
            page.get_by_label("Site", exact=True).select_option(SITE)
        press(page, "Add the member")
        expect(page.get_by_text(f"{role}@example.org").first).to_be_visible()
        own = page.locator("section > div", has_text=f"{role}@example.org")
        invitations[role] = own.get_by_label("Invitation link").input_value()
    look("new-members")
    return invitations


def upload_and_review(page, look, path):
    follow(page, "Upload data")
    page.get_by_label("Choose files").set_input_files(path)
    press(page, "Upload and preview")
    expect(page.get_by_text("72 samples from 24 participants are ready")).to_be_visible()
    expect(page.get_by_text("Consent to analysis is not ticked")).to_be_visible()
    look("new-preview")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("No consent was recorded")).to_be_visible()
    look("new-imported")
    follow(page, "Review the redactions")
    follow(page, "Start with the riskiest")
    expect(page.locator("#original")).to_contain_text("clinic.example")
    expect(page.locator("#redacted")).not_to_contain_text("clinic.example")
    look("new-review")
    press(page, "Approve")
    expect(page.get_by_role("link", name="71 waiting")).to_be_visible()


def record_consent(page, look, path):
    expect(page.get_by_text("Nobody can be analysed yet")).to_be_visible()
    look("new-overview-unconsented")
    follow(page, "Record consent")
    page.get_by_label("Table").set_input_files(path)
    page.get_by_role("button", name="Record", exact=True).click()
    expect(page.get_by_text("24 decisions were recorded")).to_be_visible()
    look("new-consent")


def analyse_and_share(page, look):
    follow(page, "New analysis")
    expect(page.get_by_text("Ready: 11 in Patient, 12 in Control")).to_be_visible()
    go_without_the_pretrained_part(page)
    look("new-analysis")
    press(page, "Start the analysis")
    expect(page.locator(".lead")).to_contain_text("Patient from Control", timeout=300_000)
    look("new-result")
    page.get_by_role("group", name="Confusion matrix").locator(".nsewdrag").click(position={"x": 30, "y": 30})
    expect(page.get_by_role("heading", name="Control, predicted as Control")).to_be_visible()
    page.locator("tbody a").first.click()
    look("new-person")
    open_tab(page, "Runs")
    follow(page, "Combined: Patient against Control")
    press(page, "Share with all members")
    expect(page.get_by_role("button", name="Stop sharing")).to_be_visible()


def comment_and_take_the_report(page, look, path):
    follow(page, "Combined: Patient against Control")
    expect(page.get_by_role("link", name="People and scores")).to_have_count(0)
    open_part(page, "Comments")
    page.get_by_label("Your comment").fill("Please add a second site.")
    press(page, "Add the comment")
    expect(page.locator("#comments")).to_contain_text("reviewer@example.org")
    look("new-result-reviewer")
    with page.expect_download() as download:
        follow(page, "Download the report")
    download.value.save_as(path)


def test_each_role_walks_through_the_example(loquela, page, look, tmp_path):
    address = loquela.serve("demo")[1].split("/accounts")[0]
    study, links = f"{address}/studies/example-study/", json.loads(loquela.python(PREPARE))
    for role, paths in PAGES.items():
        page.goto(address + links[role])
        for path in paths:
            assert page.goto(study + path).ok
            name = "-".join([role, *re.findall(r"\w+", path)])
            look(name)
            for part in page.locator(".section-tabs a").all()[1:]:
                part.click()
                look(f"{name}-{part.get_attribute('href')[1:]}")
        if role == "analyst":
            review_an_error_and_download_a_figure(page, study, look)
            ask_which_words_differ_among_women(page, study, look)
        if role == "reviewer":
            page.goto(study + "runs/8/")
            with page.expect_download() as download:
                page.get_by_role("link", name="Download the report").click()
            download.value.save_as(tmp_path / "report.html")
        page.get_by_role("button", name="Sign out").click()
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".heatmaplayer image")).to_be_attached()
    look("report")


def review_an_error_and_download_a_figure(page, study, look):
    page.goto(study + "runs/8/")
    for kind, start in (("SVG", b"<svg"), ("PNG", b"\x89PNG"), ("CSV", b'\xef\xbb\xbf"True group"')):
        with page.expect_download() as download:
            page.get_by_role("button", name=f"Download {kind}: Confusion matrix").click()
        assert download.value.path().read_bytes().startswith(start)
    assert sum(int(line.split(",")[2]) for line in download.value.path().read_text().splitlines()[1:]) == 71
    page.get_by_role("group", name="Confusion matrix").locator(".nsewdrag").click(position={"x": 300, "y": 30})
    expect(page.get_by_role("heading", name="Control, predicted as Patient")).to_be_visible()
    look("people")
    page.locator("tbody a").first.click()
    expect(page.locator("mark.evidence").first).to_be_visible()
    look("person")
    page.get_by_role("link", name="The participant's page").click()
    look("participant")
    page.goto(study + "runs/8/")
    open_part(page, "Apply it")
    page.get_by_role("button", name="Lock this run").click()
    page.get_by_label("Score", exact=True).select_option(index=1)
    page.get_by_role("button", name="Predict").click()
    expect(page.get_by_text("whom it has never seen")).to_be_visible()
    look("prediction")


def ask_which_words_differ_among_women(page, study, look):
    page.goto(study)
    follow(page, "New analysis")
    page.get_by_label("Female").check()
    go_without_the_pretrained_part(page)
    press(page, "Start the analysis")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Patient against Control (women")
    expect(page.get_by_text("Is it better than chance?").first).to_be_visible(timeout=600_000)
    open_part(page, "What differs")
    page.locator("#what-differs").get_by_role("button").first.click()
    expect(page.locator("#what-differs .in-context")).to_be_visible()
    look("women")
