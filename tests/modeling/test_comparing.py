"""Every method on one question, and the combined method where there are recordings."""

import html
import random
import re

import pytest
from django.urls import reverse

from accounts.audit import OPERATOR
from features.models import CachedValue
from jobs import runner
from loquela.example import people, recordings
from loquela.example.study import table
from modeling.runs import lifecycle, snapshot
from studies import consent
from studies.importing.options import Options
from studies.importing.start import start
from tests import factories
from tests.factories import member


@pytest.fixture
def voiced(study):
    """Synthetic: the narrators also read aloud, and one refuses the analysis of their voice."""
    cast = people.cast(random.Random(1), 6)
    files = [("told.csv", table(factories.narrative_rows(6))), ("read.csv", table(recordings.rows(cast)))]
    options = Options(consent=["analysis", "voice"], may_add_names=True)
    start(study, None, [*files, *recordings.files(cast, 1)], options, OPERATOR)
    runner.work()
    consent.record(study.participants.order_by("pk").first(), "refused", ["voice"], OPERATOR)
    return study


def submit(client, study, *buttons, predict="", **changes):
    """The analysis form as it opens, with few folds."""
    address = reverse("new_run", args=[study.slug]) + f"?predict={predict}"
    form = client.get(address).context["form"]
    given = {field.name: field.value() for field in form if field.value() not in (None, "")} | {
        "set_folds": 3,
        "set_repeats": 1,
    }
    return client.post(address, given | changes | dict.fromkeys(buttons, ""), follow=True)


def compared(client, study, **choices):
    """The page of the comparison as it first appears, and once all its runs have ended."""
    client.force_login(member(study, "analyst"))
    first = submit(client, study, "all_methods", **choices)
    runner.work()
    assert [run.job.error for run in study.runs.all() if run.headline is None] == []
    return first, client.get(first.request["PATH_INFO"])


@pytest.mark.slow
def test_every_method_that_can_predict_a_score_runs_on_the_same_folds(client, study):
    factories.upload(study, factories.narrative_rows(6))
    first, last = compared(client, study, predict="score", target="schooling")
    assert ("0 of 5 methods have finished" in first.text, "Voice and prosody was left out" in first.text) == (
        True,
        True,
    )
    assert len({run.checksum for run in study.runs.all()}) == 1
    assert last.context["left_out"] == [
        "Personal phrases",
        "Phrase patterns",
        "Voice and prosody",
        "Pretrained encoder",
    ]
    drawn = [trace["x"][0] for trace in last.context["figure"]["data"]]
    assert drawn == sorted((run.headline["value"] for run in study.runs.all()), reverse=True)
    assert not study.runs.filter(seen=False).exists()
    links = re.findall(r'href="([^"]+)">Compare with', last.text)
    assert len(links) == 4
    assert "minus the second's" in client.get(html.unescape(links[0])).text

    lifecycle.share(study.runs.first(), True, OPERATOR)
    client.force_login(member(study, "reviewer"))
    shared = client.get(first.request["PATH_INFO"]).context
    assert (len(shared["rows"]), shared["left_out"]) == (1, [])


@pytest.mark.slow
def test_methods_that_hear_fewer_people_are_set_apart(client, voiced):
    page = compared(client, voiced)[1]
    assert page.context["apart"] == ["Voice and prosody"]
    assert (page.context["paired"], page.context["left_out"]) == (7, ["Pretrained encoder"])


@pytest.mark.slow
def test_combined_keeps_everyone_and_hears_only_those_who_consent(client, voiced):
    client.force_login(member(voiced, "analyst"))
    submit(client, voiced)
    runner.work()
    run = voiced.runs.get()
    assert (run.summary.exclusions, run.summary.samples) == ({}, 17 * 4 + 3)
    assert {part["name"]: part["score"] for part in run.summary.evidence["blend"]["parts"]}["Voice"] > 0
    assert run.summary.shortcuts["recording"].metrics["auc"]["value"] is not None
    report = client.get(reverse("report", args=["pilot", run.pk])).text
    assert "Voice and Voice quality" in report
    code = run.members.filter(exclusion="", heard=True).first().participant.code
    person = client.get(reverse("run_person", args=["pilot", run.pk, code]))
    assert person.context["withheld"] == 3  # the recording has no text that awaits approval
    unheard = run.members.get(heard=False).participant
    assert not CachedValue.objects.filter(sample__participant=unheard, sample__recording__isnull=False).exists()
    assert (snapshot.is_current(run), snapshot.outdated([run])) == (True, set())
    consent.record(voiced.participants.get(code=code), "withdrawn", ["voice"], OPERATOR)
    assert (snapshot.departed(run), snapshot.outdated([run])) == (1, {run.pk})
