"""The measures page, the sample's panel and the discourse run's panels, through requests."""

import csv
import html
import io
import json
import random
import re

import numpy as np
import plotly.graph_objects as go
import pytest
from django.urls import reverse

from accounts.audit import OPERATOR
from features.registry import MEASURE_SETS
from jobs import runner
from jobs.models import Job
from loquela.example import narratives, people
from loquela.example.people import CONTROL, PATIENT, RELATIVE
from modeling.runs import lifecycle, selection
from modeling.runs.config import contrast
from studies import consent
from studies.models import Sample
from tests import factories
from tests.factories import member


def family_rows(each_site=10, sentences=5):
    rng = random.Random(1)
    rows = narratives.rows(people.with_relatives(people.cast(rng, each_site), rng), rng)
    kept = [row for row in rows if row["story"] != "The storm"]
    return [row | {"text": ". ".join(row["text"].split(". ")[:sentences])} for row in kept]


@pytest.fixture
def cohort(study):
    factories.upload(study, family_rows())
    return study


def opened(client, study, name="measures", *args, **query):
    """The page once its jobs are done."""
    url = reverse(name, args=[study.slug, *args])
    client.get(url, query)
    runner.work()
    return client.get(url, query)


def read(response):
    return list(csv.DictReader(io.StringIO(response.content.decode())))


def charts(response):
    found = re.findall(r'<script type="application/json">(.*?)</script>', response.content.decode())
    figures = [json.loads(each) for each in found]
    for figure in figures:
        go.Figure(figure)  # refuses a property that Plotly does not know
    return figures


def test_the_page_measures_once_and_its_means_are_of_participants(client, cohort):
    client.force_login(member(cohort, "analyst"))
    url = reverse("measures", args=[cohort.slug])
    assert [client.get(url).context["job"].active for _ in range(2)] == [True, True]
    runner.work()
    assert Job.objects.filter(kind="measure").count() == 1
    factories.upload(cohort, [family_rows()[0] | {"text": "One more short sample."}])
    gone = cohort.participants.filter(group__name=CONTROL).order_by("pk").last()
    consent.withdraw(gone, OPERATOR)
    page = opened(client, cohort, measure="words")
    samples = read(client.post(reverse("download_measures", args=[cohort.slug])))
    assert gone.code not in {row["participant"] for row in samples}
    assert samples[-1]["mattr"] == ""
    assert "Needs 50 words: mattr, mtld" in samples[-1]["missing"]
    controls = {row["participant"] for row in samples if row["group"] == CONTROL}
    means = [np.mean([float(row["words"]) for row in samples if row["participant"] == code]) for code in controls]
    assert page.context["shown"]["reference"] == pytest.approx(
        {"people": 14, "mean": np.mean(means), "sd": np.std(means, ddof=1)}
    )
    assert sorted(charts(page)[1]["data"][0]["y"]) == pytest.approx(sorted(means))
    listed = read(client.get(reverse("download_differences", args=[cohort.slug])))
    pronouns = next(row for row in listed if (row["measure"], row["group"]) == ("pronouns", PATIENT))
    assert 0 < float(pronouns["g_low"]) < float(pronouns["g"]) < float(pronouns["g_high"])
    assert float(pronouns["p"]) < float(pronouns["q"])

    schooling = f"covariate-{cohort.covariates.get(name='schooling').pk}"
    adjusted = client.get(url, {"adjust": ["age", "length", "site", schooling], "measure": "words"})
    assert adjusted.context["shown"]["p"] > page.context["shown"]["p"]
    assert "after adjusting for age, amount of text, site, schooling" in adjusted.content.decode()
    for facet, levels in (("gender", 2), ("site", 3), ("story", 2)):
        assert len(charts(client.get(url, {"by": facet}))[1]["data"]) == levels
    assert (
        client.get(url, {"set": "x", "by": "y", "adjust": "z", "against": "\0", "page": "-"}).context["base"] == CONTROL
    )


@pytest.mark.parametrize("key", [key for key in MEASURE_SETS if key != "surprisal"])
def test_every_set_of_measures_has_a_page(client, study, key):
    factories.upload(study, family_rows(4, 2)[::2])
    client.force_login(member(study, "analyst"))
    page = opened(client, study, set=key)
    if key in ("timing", "word-list"):
        assert "Missing values" in page.content.decode()
        return
    if key in ("speech", "voice"):
        assert "need recordings, and the study has none" in page.content.decode()
        return
    assert len(charts(page)) == 2
    if key == "pos":
        listed = read(client.get(reverse("download_differences", args=[study.slug]), {"set": key}))
        classes = [row for row in listed if row["group"] == PATIENT and row["measure"].isupper()]
        assert sum(float(row["mean"]) for row in classes) == pytest.approx(100)


def test_a_reviewer_gets_no_person_and_no_small_cell(client, study):
    rows = family_rows(10, 2)[::2]
    for row in rows[:2]:
        row["gender"] = "<b>rare</b>"
    factories.upload(study, rows)
    client.force_login(member(study, "reviewer"))
    page = opened(client, study)
    assert not any(person.code in page.content.decode() for person in study.participants.all())
    assert [set(box) & {"y", "q1"} for box in charts(page)[1]["data"]] == [{"q1"}] * 3
    by_gender = opened(client, study, by="gender").content.decode()
    assert "rare" not in by_gender
    assert "Nothing to compare" in by_gender  # the next smallest gender would reveal the rare one
    assert read(client.get(reverse("download_differences", args=[study.slug]), {"by": "gender"})) == []
    assert client.post(reverse("download_measures", args=[study.slug])).status_code == 404

    client.force_login(member(study, "analyst"))
    shown = opened(client, study, by="gender").content.decode()
    assert html.escape("<b>rare</b>") in shown
    assert "<b>rare" not in shown
    client.force_login(member(study, "analyst", site="North clinic"))
    assert {row["site"] for row in read(client.post(reverse("download_measures", args=[study.slug])))} == {
        "North clinic"
    }
    assert opened(client, study).context["people"] == study.participants.filter(site__name="North clinic").count()
    client.force_login(member(factories.study("Other"), "analyst"))
    assert client.get(reverse("measures", args=[study.slug])).status_code == 404


def test_a_failed_job_is_shown_and_can_be_tried_again(client, study):
    factories.upload(study, "participant,text\n1,Hello there.\n")
    client.force_login(member(study, "analyst"))
    url = reverse("measures", args=[study.slug])
    Job.objects.filter(pk=client.get(url).context["job"].pk).update(state="failed", error="The disk is full.")
    assert "The disk is full." in client.get(url).content.decode()
    client.post(reverse("retry_measures", args=[study.slug]))
    assert "Nothing to compare" in opened(client, study).content.decode()


def test_the_samples_panel_shows_only_readable_text(client, study):
    text = "The dog saw <script> signs. It barked at the cat. A storm came over the hills."
    factories.upload(study, [{"participant": "1", "text": text}, {"participant": "2", "text": "Yes"}])
    sample, short = Sample.objects.order_by("pk")
    client.force_login(member(study, "analyst"))
    assert opened(client, study, "sample_language", sample.pk).status_code == 404
    client.force_login(member(study, "contributor"))
    panel = opened(client, study, "sample_language", sample.pk)
    assert "".join(token["word"] + token["gap"] for token in panel.context["tokens"]) == sample.redacted
    assert '<span data-class="NOUN" title="Noun, singular">dog</span>' in panel.content.decode()
    assert "<script>" not in panel.content.decode()
    coherence, graph = charts(panel)
    assert [value is None for value in coherence["data"][0]["y"]] == [True, False, False]
    assert graph["data"][0]["text"][:3] == ["the", "dog", "saw"]
    assert "Needs 10 words" in opened(client, study, "sample_language", short.pk).content.decode()
    consent.withdraw(sample.participant, OPERATOR)
    assert "is not measured" in opened(client, study, "sample_language", sample.pk).content.decode()


def test_the_papers_four_contrasts_can_be_chosen(cohort):
    def sizes(cases, controls, relatives):
        named = [("", list(cohort.groups.filter(name__in=names))) for names in (cases, controls)]
        config = factories.config(cohort, "discourse", options={"relatives": relatives})
        config = type(config)(**vars(config) | {"classes": contrast(named)})
        return np.bincount([each.label for each in selection.included(selection.select(cohort, config))]).tolist()

    assert sizes([PATIENT], [RELATIVE], "with") == [7, 7]
    assert sizes([PATIENT], [CONTROL], "without") == [15, 8]
    assert sizes([PATIENT], [CONTROL, RELATIVE], "any") == [22, 15]
    assert sizes([RELATIVE], [CONTROL], "any") == [15, 7]


def test_neighbours_are_never_relatives_and_are_shown_only_to_analysts(client, cohort):
    run = factories.run(cohort, method="discourse", design="leave-one-out", groups=(PATIENT, RELATIVE))
    lifecycle.share(run, True, OPERATOR)
    gone = cohort.participants.filter(group__name=PATIENT).first()
    consent.withdraw(gone, OPERATOR)
    url, family = reverse("discourse_people", args=[cohort.slug, run.pk]), {}
    for person in cohort.participants.all():
        family[person.code] = person.family or person.code
    client.force_login(member(cohort, "analyst"))
    panel = client.get(url, {"x": "k_near", "y": "content_words"})
    rows = panel.context["page"].paginator.object_list
    assert len(rows) == sum(len(trace["x"]) for trace in charts(panel)[0]["data"]) == 21
    assert all(len(row["neighbours"]) in (4, 5) for row in rows)
    assert not any(family[row["code"]] == family[other["code"]] for row in rows for other in row["neighbours"])
    assert gone.code not in panel.content.decode()
    assert url in client.get(run.get_absolute_url()).content.decode()

    client.force_login(member(cohort, "reviewer"))
    result = client.get(run.get_absolute_url())
    assert "The features that were selected" in result.content.decode()
    assert charts(result)
    assert url not in result.content.decode()
    assert client.get(url).status_code == 404
    assert "Dependence on length" in client.get(reverse("measure_reference", args=[cohort.slug])).content.decode()
