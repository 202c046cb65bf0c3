"""Visits, scores and the sealed holdout, through stored studies."""

from dataclasses import replace
from datetime import UTC, date, datetime

import pytest
from django.urls import reverse

from accounts.audit import OPERATOR
from accounts.models import AuditEvent
from features import measures, tasks
from features.text import tags
from jobs import runner
from jobs.refusal import Refusal
from modeling import runs, snapshot
from modeling.methods import registry
from studies import redacting, sealing, visits
from studies.models import Sample, Visit
from tests import factories
from tests.factories import member


@pytest.fixture
def followed(study):
    """Everyone is at risk at baseline. Rows come in the wrong order; of the first three, nobody has an outcome."""
    rows = []
    for number, row in enumerate(factories.narrative_rows(10)[::3]):
        later = {"visit": "12 months", "date": "2021-03-01", "PANSS": 50 + number * 7 % 30, "text": f"Later {number}."}
        if number > 1:
            rows.append(row | later | {"group": row["group"] * (number > 2)})
        rows.append(
            row | {"visit": "Baseline", "date": "2020-03-01", "PANSS": 45 + number * 7 % 30, "group": "At risk"}
        )
    assert [p for p in factories.upload(study, rows).report["problems"] if not p["notice"]] == []
    return study


def rewrite(samples, text):
    for sample in samples:
        sample.original = text
        redacting.restart(sample)


def score_run(study, **more):
    options = registry.get("pos", numeric=True).settle({"repeats": 1, "folds": 3})
    recipe = replace(factories.recipe(study), classes=[], target="PANSS", options=options, **more)
    run = runs.start(study, recipe, OPERATOR)
    runner.work()
    run.refresh_from_db()
    return run


def test_labels_put_visits_in_order():
    ordered = ["Screening", "baseline_arm_1", "Week 2", "6 months", "1 year", "18m", "follow-up"]
    assert sorted(set(ordered), key=visits.rank) == ordered
    assert sorted(["V10", "V2"], key=visits.rank) == ["V2", "V10"]


def test_someone_without_a_follow_up_outcome_is_excluded_and_never_a_control(followed):
    summary = factories.run(followed, outcome_visit="12 months").summary
    assert summary["exclusions"] == {'No follow-up at "12 months"': 2, 'No group recorded at "12 months"': 1}
    assert summary["participants"] == summary["samples"] == 27


def test_a_sample_from_after_the_outcome_cannot_change_a_prediction(followed):
    first = factories.run(followed, outcome_visit="12 months")
    rewrite(Sample.objects.filter(visit__label="12 months"), "Quite different words, said afterwards.")
    baseline = Visit.objects.filter(label="Baseline").last()
    misfiled = Sample(
        participant=baseline.participant, visit=baseline, language="en", date=datetime(2021, 6, 1, tzinfo=UTC)
    )
    rewrite([misfiled], "Filed under baseline, but spoken after the outcome.")
    assert snapshot.outcomes(factories.run(followed, outcome_visit="12 months")) == snapshot.outcomes(first)


def test_an_outcome_dated_before_the_samples_excludes_that_person(followed):
    Visit.objects.filter(pk=Visit.objects.filter(label="12 months").last().pk).update(date=date(2019, 1, 1))
    summary = factories.run(followed, visit="Baseline", outcome_visit="12 months").summary
    assert summary["exclusions"]["Their outcome visit comes before their samples"] == 1


def test_a_later_score_is_predicted_beside_the_earlier_one(client, followed):
    run = score_run(followed, outcome_visit="12 months")
    assert run.summary["shortcuts"]["earlier score"]["r2"]["value"] > 0.9
    assert run.summary["shortcuts"]["mean"]["r2"]["value"] <= 0
    runs.share(run, True, OPERATOR)
    for role, points in (("analyst", 28), ("reviewer", 0)):
        client.force_login(member(followed, role))
        assert len(client.get(run.get_absolute_url()).context["figures"]["scatter"]["data"][0]["x"]) == points


def test_a_score_that_few_people_have_is_refused_with_the_count(followed):
    for visit in Visit.objects.filter(label="Baseline")[6:]:
        visit.covariates = {}
        visit.save()
    with pytest.raises(Refusal, match=r'too few participants in "PANSS": 6'):
        score_run(followed)


def test_a_participants_page_shows_their_visits_in_time(client, followed):
    client.force_login(member(followed, "analyst"))
    text = client.get(followed.participants.last().get_absolute_url()).text
    assert text.index("Baseline") < text.index("12 months") < text.index("day 365")


def test_a_language_without_controls_is_left_out_with_that_reason(study):
    factories.upload(study, factories.narrative_rows())
    moved = study.participants.filter(group__name="Patient").order_by("pk")[:4]
    Sample.objects.filter(participant__in=list(moved)).update(language="es")
    assert factories.run(study).summary["exclusions"] == {
        'Their language (es) has too few people in "Control" to compare them with': 4
    }


def test_a_sealed_participant_changes_no_figure_until_the_holdout_is_opened_once(client, study):
    factories.upload(study, factories.narrative_rows(10))
    client.force_login(member(study, "administrator", "analyst"))
    client.post(reverse("holdout", args=[study.slug]), {"share": 20})
    sealed = list(sealing.sealed(study))
    assert sorted(person.group.name for person in sealed) == ["Control"] * 3 + ["Patient"] * 3

    def figures():
        run = factories.run(study)
        return run, (run.summary, list(measures.table(tasks.usable(study.pk, [tags.TAGS]), tags.MEASURES)))

    run, before = figures()
    rewrite(Sample.objects.filter(participant__in=sealed), "Something else entirely.")
    assert figures()[1] == before
    address = reverse("open_holdout", args=[study.slug, run.pk])
    client.post(address)
    runner.work()
    final = study.runs.latest("pk")
    assert {m.participant for m in final.members.exclude(scores=None)} == set(sealed)
    assert "has been opened" in client.post(address, follow=True).text
    assert AuditEvent.objects.filter(action="holdout.open").count() == 1
