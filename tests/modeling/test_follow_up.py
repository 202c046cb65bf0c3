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
from loquela.errors import UserError
from modeling.methods import registry
from modeling.records.config import Condition
from modeling.results import error_review
from modeling.results.paper import report
from modeling.runs import lifecycle, snapshot
from studies.exports.description import Description
from studies.models import Sample, Visit
from studies.participants import sealing, visits
from studies.review import redacting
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
    config = replace(factories.config(study), classes=[], target="PANSS", options=options, **more)
    run = lifecycle.start(study, config, OPERATOR)
    runner.work()
    run.refresh_from_db()
    return run


def test_labels_put_visits_in_order():
    ordered = ["Screening", "baseline_arm_1", "Week 2", "6 months", "1 year", "18m", "follow-up"]
    assert sorted(set(ordered), key=visits.rank) == ordered
    assert sorted(["V10", "V2"], key=visits.rank) == ["V2", "V10"]


def test_someone_without_a_follow_up_outcome_is_excluded_and_never_a_control(followed):
    summary = factories.run(followed, outcome_visit="12 months").summary
    assert summary.exclusions == {'No follow-up at "12 months"': 2, 'No group recorded at "12 months"': 1}
    assert summary.participants == summary.samples == 27


def test_a_sample_from_after_the_outcome_cannot_change_a_prediction(followed):
    first = factories.run(followed, outcome_visit="12 months")
    rewrite(Sample.objects.filter(visit__label="12 months"), "Quite different words, said afterwards.")
    baseline = Visit.objects.filter(label="Baseline").last()
    misfiled = Sample(
        participant=baseline.participant, visit=baseline, language="en", date=datetime(2021, 6, 1, tzinfo=UTC)
    )
    rewrite([misfiled], "Filed under baseline, but spoken after the outcome.")
    again = factories.run(followed, outcome_visit="12 months")
    before, after = (snapshot.fold_outputs(run, snapshot.members_of(run)) for run in (first, again))
    assert after == before


def test_an_outcome_dated_before_the_samples_excludes_that_person(followed):
    Visit.objects.filter(pk=Visit.objects.filter(label="12 months").last().pk).update(date=date(2019, 1, 1))
    summary = factories.run(followed, visit="Baseline", outcome_visit="12 months").summary
    assert summary.exclusions["Their outcome visit comes before their samples"] == 1


def test_a_later_score_is_predicted_beside_the_earlier_one(client, followed):
    run = score_run(followed, outcome_visit="12 months")
    assert run.summary.shortcuts["earlier score"].metrics["r2"]["value"] > 0.9
    assert run.summary.shortcuts["mean"].metrics["r2"]["value"] <= 0
    lifecycle.share(run, True, OPERATOR)
    for role, points in (("analyst", 28), ("reviewer", 0)):
        client.force_login(member(followed, role))
        assert len(client.get(run.get_absolute_url()).context["figures"]["scatter"]["data"][0]["x"]) == points


def test_a_score_that_few_people_have_is_refused_with_the_count(followed):
    for visit in Visit.objects.filter(label="Baseline")[6:]:
        visit.covariates = {}
        visit.save()
    with pytest.raises(UserError, match=r'too few participants in "PANSS": 6'):
        score_run(followed)


def test_a_participants_page_shows_their_visits_in_time(client, followed):
    client.force_login(member(followed, "analyst"))
    text = client.get(followed.participants.last().get_absolute_url()).text
    assert text.index("Baseline") < text.index("12 months") < text.index("day 365")


def test_a_language_without_controls_is_left_out_with_that_reason(study):
    factories.upload(study, factories.narrative_rows())
    moved = study.participants.filter(group__name="Patient").order_by("pk")[:4]
    Sample.objects.filter(participant__in=list(moved)).update(language="es")
    assert factories.run(study).summary.exclusions == {
        'Their language (es) has too few people in "Control" to compare them with': 4
    }


def test_a_sealed_participant_changes_no_figure_until_the_holdout_is_opened_once(client, study):
    factories.upload(study, factories.narrative_rows(10))
    client.force_login(member(study, "administrator", "analyst"))
    client.post(reverse("holdout", args=[study.slug]), {"share": 20, "confirm": ""})
    sealed = list(sealing.sealed(study))
    assert sorted(person.group.name for person in sealed) == ["Control"] * 3 + ["Patient"] * 3

    def figures():
        run = factories.run(study)
        return run, (
            run.summary,
            list(measures.export(study, tasks.usable(study.pk, [tags.TAGS]), tags.MEASURES, None)),
        )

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


def test_people_sealed_after_a_run_leave_it_and_its_report_says_that_they_were_seen(study):
    factories.upload(study, factories.narrative_rows(10))
    run = factories.run(study)
    sealing.seal(study, sealing.random_share(study.participants.all(), 0.2), OPERATOR)
    assert (snapshot.departed(run), snapshot.is_current(run), snapshot.outdated([run])) == (6, False, {run.pk})
    assert not set(error_review.per_person(run, study.participants.all())) & {each.pk for each in sealing.sealed(study)}
    final = lifecycle.open_holdout(run, OPERATOR)
    runner.work()
    final.refresh_from_db()
    assert "sealed only after earlier runs" in report.methods(final)["validation"]


def test_age_is_that_at_the_visit_which_is_read(study):
    rows = factories.narrative_rows()[::3]
    for visit, age in (("year 1", "6;03"), ("year 2", "7;03")):
        factories.upload(
            study, [row | {"visit": visit, "age": age, "text": f"{row['text']} That was {visit}."} for row in rows]
        )
    for visit, age in (("", 6.25), ("year 2", 7.25)):
        assert set(lifecycle.preview(study, factories.config(study, visit=visit)).people.age) == {age}


@pytest.mark.parametrize(
    ("typed", "kept"), [("4..7", [4, 4.5, 5.5, 7.92]), ("5", [5.5]), ("4;6..7;06", [4.5, 5.5]), ("7.5..", [7.92, 8])]
)
def test_a_range_of_ages_takes_in_its_last_whole_year(typed, kept):
    assert list(filter(Condition.read("age", typed, True).holds, [3.9, 4, 4.5, 5.5, 7.92, 8])) == kept


def test_a_sample_that_is_added_by_hand_joins_the_chosen_visit_and_can_be_deleted(client, followed):
    client.force_login(member(followed, "contributor"))
    person, form = followed.participants.last(), {"text": "A late story.", "language": "en"}
    address, later = reverse("new_sample", args=["pilot", person.code]), person.visits.get(label="12 months")
    assert "visit" in client.post(address, form).context["form"].errors
    client.post(address, form | {"visit": later.pk})
    added = Sample.objects.latest("pk")
    assert (added.original, added.visit) == ("A late story.", later)
    client.post(reverse("delete_sample", args=["pilot", added.pk]))
    assert (person.samples.count(), AuditEvent.objects.latest("pk").action) == (2, "sample.delete")


def test_a_visits_date_and_a_great_age_at_it_stay_at_the_site(client, study):
    factories.upload(study, "participant,visit,age,text\nA,2019-03-25,93,Hello.\nA,2021-03-25,95,Again.\n")
    factories.allow(study, "tables", age_at_visit="years")
    client.force_login(member(study, "analyst"))
    page = client.get(study.participants.get().get_absolute_url()).text
    assert ("visit 2" in page, "2021-03" in page, "age at visit 90" in page, "visit 95" in page) == (True, False) * 2
    exported = Description(study, study.participants.all(), "tables").visits.values()
    assert {visit.covariates["age at visit"] for visit in exported} == {90}
