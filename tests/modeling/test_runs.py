import json
import re

import plotly.graph_objects as go
import pytest
from django.urls import reverse

from accounts.audit import OPERATOR
from features.models import CachedValue
from jobs import runner
from loquela.errors import UserError
from modeling.records.config import Condition
from modeling.runs import checks, lifecycle, snapshot
from studies import consent
from tests import factories
from tests.factories import member


@pytest.fixture
def cohort(study):
    factories.upload(study, factories.narrative_rows())
    return study


def test_the_flow_gives_each_exclusions_reason(cohort):
    factories.upload(cohort, "participant,site,group,text\n1,North clinic,,Hi.\n2,North clinic,Other,Hi.\n")
    consent.withdraw(cohort.participants.order_by("pk").first(), OPERATOR)
    too_old = sum(person.age > 42 for person in consent.permitted(cohort).exclude(age=None))
    summary = factories.run(cohort, conditions=[Condition.read("age", "..42", True)], covariates=["schooling"]).summary
    assert summary.exclusions == {
        "No consent for analysis": 1,
        "Filtered out by age": too_old,
        "Group unknown": 1,
        "In another group": 1,
    }
    assert summary.participants == 23 - too_old == sum(map(sum, summary.confusion["matrix"]))


def test_a_second_analysis_annotates_nothing_and_gives_the_same_numbers(cohort):
    first = factories.run(cohort)
    cached = list(CachedValue.objects.order_by("pk").values_list("pk", "stamp"))
    second = factories.run(cohort)
    assert (second.job.rounds, first.job.rounds) == (1, 2)  # only folds; before, annotation too
    assert list(CachedValue.objects.order_by("pk").values_list("pk", "stamp")) == cached
    assert second.summary == first.summary
    assert lifecycle.compare(first, second)["difference"] == pytest.approx({"value": 0, "low": 0, "high": 0}, abs=1e-6)


def test_only_runs_that_share_folds_are_compared(cohort):
    tags, words = factories.run(cohort), factories.run(cohort, method="tfidf")
    assert lifecycle.compare(tags, words)["difference"]["value"] == pytest.approx(
        tags.headline["value"] - words.headline["value"]
    )
    longer = factories.run(cohort, method="tfidf", options={"repeats": 2})
    assert lifecycle.compare(tags, longer) == (whole := lifecycle.compare(tags, words))
    with pytest.raises(UserError, match="same participants"):
        lifecycle.compare(tags, factories.run(cohort, options={"seed": 1}))
    consent.withdraw(tags.members.filter(exclusion="").first().participant, OPERATOR)
    assert lifecycle.compare(tags, words) != whole


def test_someone_who_withdraws_during_a_run_is_not_in_its_result(cohort):
    run = lifecycle.start(cohort, factories.config(cohort), OPERATOR)
    while not run.folds.exists():
        runner.execute(runner.claim())
    leaver = cohort.participants.first()
    consent.withdraw(leaver, OPERATOR)
    runner.work()
    run.refresh_from_db()
    assert (run.summary.participants, run.members.get(participant=leaver).scores.count()) == (23, 0)
    assert run.summary == factories.run(cohort).summary


def test_a_cancelled_run_keeps_nothing(cohort):
    run = lifecycle.start(cohort, factories.config(cohort), OPERATOR)
    while not run.folds.exists():
        runner.execute(runner.claim())
    lifecycle.cancel(run, OPERATOR)
    runner.work()
    assert (run.job.state, run.folds.count(), run.members.count()) == ("cancelled", 0, 0)


def test_relatives_and_people_with_a_copied_text_share_a_fold(study):
    rows = factories.narrative_rows()
    copied = " ".join(
        f"{a} {b}" for a in ("red", "green", "blue", "tall", "soft") for b in ["cat", "hen", "fox", "owl", "elk"]
    )
    for number in (0, 30):
        rows[number]["text"] += f" {copied}"
    rows[6]["family"] = rows[60]["family"] = "F1"
    factories.upload(study, rows)
    units = snapshot.load(factories.run(study)).cohort.people.cv_group
    assert (units[0], units[2]) == (units[10], units[20])
    assert units[0] != units[2]


def test_a_check_runs_as_a_job_and_is_refused_once_the_cohort_has_changed(cohort):
    run = factories.run(cohort)
    checks.start(run, "optimism", OPERATOR)
    runner.work()
    assert 0.5 < run.checks.get().summary["auc"] <= 1
    consent.withdraw(cohort.participants.first(), OPERATOR)
    checks.start(run, "learning", OPERATOR)
    runner.work()
    assert "cohort has changed" in run.checks.get(key="learning").job.error


def test_the_form_explains_an_impossible_design_and_queues_nothing(client, cohort):
    client.force_login(member(cohort, "analyst", site="North clinic"))
    address = reverse("new_run", args=[cohort.slug])
    form = client.get(address).context["form"]
    data = {field.name: field.value() for field in form if field.value() is not None} | {"design": "sites"}
    assert "needs two or more sites" in client.post(address, data).text
    assert not cohort.runs.exists()


def test_a_reviewer_sees_a_run_once_it_is_shared_and_only_in_aggregate(client, cohort):
    run = factories.run(cohort)
    client.force_login(member(cohort, "reviewer"))
    assert client.get(run.get_absolute_url()).status_code == 404
    lifecycle.share(run, True, OPERATOR)
    response = client.get(run.get_absolute_url())
    assert not any(code in response.text for code in cohort.participants.values_list("code", flat=True))
    sites = next(entry for entry in response.context["balance"] if entry["name"] == "site")
    assert [level["counts"] for level in sites["levels"]] == [[None, None]] * 3
    assert client.post(reverse("run_check", args=[cohort.slug, run.pk, "learning"])).status_code == 404


def test_a_sites_analyst_does_not_see_an_unshared_run_on_other_sites(client, cohort):
    client.force_login(member(cohort, "analyst", site="North clinic"))
    own = factories.run(cohort, sites=[cohort.sites.get(name="North clinic").pk], design="leave-one-out")
    assert [client.get(run.get_absolute_url()).status_code for run in (own, factories.run(cohort))] == [200, 404]


def test_figures_are_valid_plotly_and_a_groups_name_stays_text(client, cohort):
    cohort.groups.filter(name="Patient").update(name="<b>x</b></script>")
    run = factories.run(cohort, groups=("<b>x</b></script>", "Control"))
    client.force_login(member(cohort, "analyst"))
    text = client.get(run.get_absolute_url()).text
    figures = [json.loads(found) for found in re.findall(r'<script type="application/json">(.*?)</script>', text)]
    assert len([go.Figure(figure) for figure in figures]) == 8
    assert "<b>x" not in text + json.dumps(figures)
    assert "&lt;b&gt;x" in json.dumps(figures)
