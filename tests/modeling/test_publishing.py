"""Predictions, error review, comments and the report."""

import re

import numpy as np
import pytest
from django.urls import reverse

from accounts.audit import OPERATOR
from jobs import runner
from modeling.fitting.model import Prediction, majority
from modeling.results import error_review
from modeling.results.paper import report
from modeling.runs import lifecycle, predictions
from studies import consent
from studies.models import Sample
from tests import factories
from tests.factories import member


@pytest.fixture
def trained(study):
    """A locked run on two sites. At the third, and for two people at the first, it has seen nobody."""
    rows = factories.narrative_rows(12, 8)
    for row in rows[:6]:
        row["group"] = ""
    for row in rows[:3]:
        row["age"] = 99
    factories.upload(study, rows)
    run = factories.run(study, sites=[site.pk for site in study.sites.exclude(name="Hill university")])
    predictions.lock(run, OPERATOR)
    run.refresh_from_db()
    return run


def predicted(run, site=None):
    prediction = predictions.start(run, site and run.study.sites.get(name=site), OPERATOR)
    runner.work()
    prediction.refresh_from_db()
    assert prediction.job.error == ""
    return prediction


def test_people_without_a_group_get_a_score_with_its_drivers_and_a_flag_if_unlike(client, trained):
    prediction = predicted(trained)
    old, other = (score.outputs for score in prediction.scores.order_by("participant"))
    assert ("age" in old.unlike, "age" in other.unlike) == (True, False)
    assert sum(other.probabilities) == pytest.approx(1)
    assert len(other.drivers) == 12
    client.force_login(member(trained.study, "analyst"))
    assert "no diagnosis, and must not" in client.get(reverse("prediction", args=["pilot", prediction.pk])).text


def test_an_external_sites_labels_change_its_metrics_and_not_its_scores(trained):
    first = predicted(trained, "Hill university")
    groups = {group.name: group for group in trained.study.groups.all()}
    for person in trained.study.participants.filter(site__name="Hill university"):
        person.group = groups["Control" if person.group.name == "Patient" else "Patient"]
        person.save()
    swapped = predicted(trained, "Hill university")
    margins = [[score.outputs.margins for score in each.scores.order_by("participant")] for each in (first, swapped)]
    assert (margins[0] == margins[1], len(margins[0])) == (True, 12)
    assert first.summary.metrics["auc"]["value"] == pytest.approx(1 - swapped.summary.metrics["auc"]["value"])


def test_a_withdrawal_makes_a_new_version_that_takes_in_nobody_new(trained):
    consent.withdraw(trained.members.filter(exclusion="").first().participant, OPERATOR)
    factories.upload(trained.study, "participant,site,group,text\nlate,North clinic,Patient,He went home.\n")
    newer = predicted(trained).run
    newer.refresh_from_db()
    assert (newer.version, newer.replaces, newer.size) == (2, trained, trained.size - 1)
    assert predicted(trained).run == newer
    assert len(lifecycle.preview(trained.study, lifecycle.todays(newer)).y) == trained.size


def test_a_runs_people_show_an_analyst_no_age_over_89(client, trained):
    trained.study.participants.update(age=97)
    client.force_login(member(trained.study, "analyst"))
    page = client.get(reverse("run_people", args=["pilot", trained.pk])).text
    assert (">97<" in page, ">90 or more<" in page) == (False, True)


def test_a_cell_of_the_matrix_lists_exactly_its_people_and_marks_only_approved_text(client, trained):
    client.force_login(member(trained.study, "analyst"))
    for true, row in enumerate(trained.summary.confusion["matrix"]):
        for placed, count in enumerate(row):
            rows = client.get(
                reverse("run_people", args=["pilot", trained.pk]), {"true": true, "placed": placed}
            ).context["rows"]
            assert len(rows) == count
    address = reverse("run_person", args=["pilot", trained.pk, rows[0]["participant"].code])
    assert client.get(address).context["withheld"] == 3
    Sample.objects.update(review="approved")
    assert 'class="evidence' in client.get(address).text


def test_words_and_patterns_are_marked_with_their_direction():
    drivers = [{"feature": "the * ran", "each_use": 1.0}, {"feature": "home", "each_use": -1.0}]
    assert error_review.marked(Sample(redacted="The dog ran home, homeless."), drivers) == [
        ("The dog ran", 1),
        (" ", 0),
        ("home", -1),
        (", homeless.", 0),
    ]


def test_a_reviewer_comments_on_a_shared_run_and_takes_its_self_contained_report(client, trained):
    lifecycle.share(trained, True, OPERATOR)
    client.force_login(member(trained.study, "reviewer"))
    page = client.post(reverse("comment", args=["pilot", trained.pk]), {"text": "<script>x</script>"}, follow=True)
    assert "&lt;script&gt;x" in page.text
    report = re.sub(r"(?s)<script>.*?</script>", "", client.get(reverse("report", args=["pilot", trained.pk])).text)
    assert "66 samples from 22 consenting participants at 2 sites" in report
    assert "3-fold cross-validation" in report
    assert re.findall(r'(?:src|href|hx-get|action)="[^"#]', report) == []
    assert report.count("For the authors") >= 10


def test_the_methods_paragraph_counts_sites_that_gave_data_and_names_each_restriction(study):
    factories.upload(study, factories.narrative_rows(6))
    study.sites.create(name="Not yet recruiting", language="en")
    run = factories.run(study, stories=[study.stories.get(name="The storm").pk], options={"relatives": "without"})
    said = report.methods(run)
    assert 'at 3 sites, restricted to task "The storm" and people without a relative' in said["participants"]
    assert "by 3-fold cross-validation." in said["validation"]


def test_a_newcomers_probability_agrees_with_the_decision_of_most_models():
    def model(*chances):
        case = np.array(chances)
        both = np.column_stack((1 - case, case))
        return Prediction(np.arange(2), both, both, both.argmax(axis=1), np.full((2, 2), 0.5))

    said = majority([model(0.45, 0.7), model(0.4, 0.8), model(0.9, 0.45)])
    assert said.decisions.tolist() == [0, 1]
    assert said.probabilities[:, 1] == pytest.approx([0.45, 0.65])
