"""Model files and summaries between installations that have their own keys, through the real commands and pages."""

import csv
import json
import os
import random
import shutil
import subprocess
from contextlib import ExitStack
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from loquela.example.study import table
from modeling.bundles.sites.format import SiteSummary
from modeling.bundles.sites.pooling import Pooling
from tests import factories
from tests.conftest import ROOT, need
from tests.processes import Installation, own_servers

pytestmark = pytest.mark.slow
TERMS = ("--language", "en", "--consent", "analysis", "sharing")
TOKEN = "from loquela.api import tokens; print(tokens.issue(User.objects.get(), 'test', 1))"

SITE_BY_SITE = """
import json
from features import sets, tasks
from modeling.measures import follow_up, sample_values
study = Study.objects.get()
chosen = sets.named(study.pk, "lexicon")
values = sample_values.load(study, tasks.usable(study.pk, chosen.extractors), chosen, [])
people = follow_up.first_visits(values, ["Patient", "Control"])
effects = follow_up.by_site(people, ["Patient"], follow_up.differing(people, ["Patient"]))
print(json.dumps({each["measure"]: each["estimate"] for each in effects}))
"""


@pytest.fixture
def elsewhere(tmp_path):
    """Makes a further installation. Each runs its own worker, so they share no broker."""
    with ExitStack() as stack:

        def make(name):
            environment = stack.enter_context(own_servers()) | {"REDIS_URL": ""}
            installation = Installation(tmp_path / name, environment)
            stack.callback(installation.stop)
            return installation

        yield make


def ingest(installation, study, rows, *more):
    (path := installation.home.with_suffix(".csv")).write_bytes(table(rows).read())
    installation("ingest", study, path, *TERMS, *more)


def test_half_of_worry_scores_the_other_half_alike_in_a_second_installation(loquela, elsewhere, corpora, tmp_path):
    with (corpora / "worry" / "samples.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["group"] != "middle"]
    people = sorted({row["participant"] for row in rows})
    random.Random(0).shuffle(people)
    training = set(people[::2])
    planted = [row["participant"] for row in rows[::4] if row["participant"] in training and row["group"] == "high"]
    for row in rows:
        row["site"] = row["split"] = "train" if row["participant"] in training else "test"
        row["text"] += " I am a xylographer." * (row["participant"] in planted[:4])
        row["text"] += " My nurse is called Zebulon Quarrington." * (row["participant"] in planted[4:8])
    other, model, summary = elsewhere("other"), tmp_path / "model.json", tmp_path / "summary.json"
    ingest(loquela, "worry", rows)
    ingest(other, "worry", [row for row in rows if row["site"] == "test"])
    groups = ("--case", "high", "--control", "low")
    analyze = ("analyze", "worry", "--method", "tfidf", *groups)
    loquela("model", "worry", loquela.json(*analyze, "--site", "train", "--set", "repeats=1")["run"], "--to", model)
    here, there = (
        each.json("predict", "worry", "--model", model, *groups, "--ids", "--to", summary) for each in (loquela, other)
    )
    scores = [{row["site_id"]: row["probability of high"] for row in each["scores"]} for each in (here, there)]
    assert (scores[0] == scores[1], len(scores[1])) == (True, len(people) - len(training))
    assert (here["metrics"], here["confusion"]) == (there["metrics"], there["confusion"])
    unpruned = loquela.json(*analyze, "--design", "holdout")["metrics"]["auc"]["value"]
    print(f"{len(scores[1])} people: {there['metrics']['auc']['value']:.4f} as written, {unpruned:.4f} unpruned")
    assert there["metrics"]["auc"]["value"] == pytest.approx(unpruned, abs=0.02)
    left = (model.read_text(encoding="utf-8") + summary.read_text(encoding="utf-8")).lower()
    assert [word for word in ("xylog", "zebulon", "quarrington", '"worried"') if word in left] == ['"worried"']


def test_from_a_run_to_a_model_file_a_summary_and_a_pooled_page(loquela, elsewhere, page, screenshot, tmp_path):
    rows, other = factories.narrative_rows(30), elsewhere("other")
    sites = list(dict.fromkeys(row["site"] for row in rows))
    ingest(loquela, "pilot", [row for row in rows if row["site"] != sites[2]], "--admin", "lead@example.org")
    ingest(other, "clinic", [row for row in rows if row["site"] == sites[2]])
    groups = ("--case", "Patient", "--control", "Control")
    run = loquela.json(
        "analyze", "pilot", "--method", "combined", *groups, "--site", sites[0], "--set", "repeats=1", "folds=3"
    )["run"]

    def go(path):
        page.goto(urljoin(page.url, f"/studies/pilot/{path}"))

    def download(button, name):
        with page.expect_download() as started:
            page.get_by_role("button", name=button).or_(page.get_by_role("link", name=button)).click()
        started.value.save_as(tmp_path / name)
        return tmp_path / name

    page.goto(loquela.serve()[1])
    go(f"runs/{run}/model/")
    screenshot("sharing-new-model")
    page.get_by_role("button", name="Write the model file").click()
    expect(page.get_by_text("Its card")).to_be_visible(timeout=180_000)
    screenshot("sharing-model")
    model = download("Download the model file", "model.json")
    go("runs/protocols/new/")
    page.get_by_label("Model file").set_input_files(model)
    page.get_by_label("Word categories").check()
    screenshot("sharing-new-protocol")
    protocol = download("Download the protocol", "protocol.json")
    other("predict", "clinic", "--protocol", protocol, "--to", tmp_path / "theirs.json")

    go("runs/sharing/")
    page.get_by_label("Model file or protocol").set_input_files(protocol)
    page.get_by_role("button", name="Open it").click()
    page.get_by_label(sites[1]).check()
    screenshot("sharing-received")
    page.get_by_role("button", name="Run it").click()
    expect(page.get_by_text("In 30 people whom it had never seen")).to_be_visible(timeout=180_000)
    page.get_by_text("Exactly what would leave").click()
    screenshot("sharing-validation")
    ours = download("Download the summary", "ours.json")
    assert page.get_by_label("The summary's file").input_value() == ours.read_text(encoding="utf-8")

    go("runs/sharing/")
    page.get_by_label("The sites' summaries").set_input_files([ours, tmp_path / "theirs.json"])
    screenshot("sharing-index")
    page.get_by_role("button", name="Pool them").click()
    expect(page.get_by_text(loquela.json("pool", ours, tmp_path / "theirs.json")["sentence"])).to_be_visible()
    screenshot("sharing-pool")
    report = download("Download the report", "pooled.html")

    (tmp_path / "scan.csv").write_text(f"participant,volume\n{rows[0]['participant']},1.5\nnobody,2\n")
    go("imports/features/")
    page.get_by_label("File", exact=True).set_input_files(tmp_path / "scan.csv")
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_text('nobody in the study has the id "nobody"')).to_be_visible()
    screenshot("sharing-features")
    go("measures/download/?set=table:scan&format=sav")
    screenshot("sharing-downloads")
    assert download("Download the table", "scan.sav").read_bytes().startswith(b"$FL2")
    page.goto(report.as_uri())
    expect(page.locator(".chart svg").first).to_be_visible()


def test_three_installations_pooled_effects_equal_site_by_site_in_one(loquela, elsewhere, tmp_path):
    rows, protocol = factories.narrative_rows(12), tmp_path / "protocol.json"
    ingest(loquela, "pilot", rows)
    loquela("protocol", "pilot", "--case", "Patient", "--control", "Control", "--measures", "lexicon", "--to", protocol)
    summaries = []
    for number, site in enumerate(dict.fromkeys(row["site"] for row in rows)):
        own = elsewhere(f"site-{number}")
        summaries.append(tmp_path / f"summary-{number}.json")
        ingest(own, "clinic", [row for row in rows if row["site"] == site])
        own("predict", "clinic", "--protocol", protocol, "--to", summaries[-1])
    pooled = Pooling([("", SiteSummary.open(path)) for path in summaries])
    loquela("measure", "pilot", "lexicon")
    together = json.loads(loquela.python(SITE_BY_SITE))
    assert (len(pooled.sites), len(together) > 5) == (3, True)
    for effect in pooled.effects:
        assert effect.g.estimate == pytest.approx(together.pop(effect.measure), abs=1e-9)
    assert together == {}


def test_the_r_example_fits_a_model_on_a_runs_folds(loquela):
    need(shutil.which("Rscript"), "Rscript is not on PATH: install R, with the package httr")
    ingest(loquela, "pilot", factories.narrative_rows(), "--admin", "analyst@example.org")
    run = loquela.json(
        "analyze", "pilot", "--method", "tfidf", "--case", "Patient", "--control", "Control", "--set", "repeats=1"
    )
    address = loquela.serve()[1].split("/accounts")[0]
    command = ["Rscript", ROOT / "examples" / "analysis.R", address, "pilot", str(run["run"])]
    environment = os.environ | {"LOQUELA_TOKEN": loquela.python(TOKEN)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert "Held-out accuracy in 24 people" in done.stdout, done.stderr
