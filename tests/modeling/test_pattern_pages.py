from datetime import date, timedelta

import pytest
from django.urls import reverse
from django.utils.html import strip_tags

from accounts.audit import OPERATOR
from features.models import CachedValue
from loquela.errors import UserError
from modeling.runs import cohorts, lifecycle, selection
from studies import consent
from studies.models import Sample
from tests import factories

ASIDE = ". Honestly I cannot {} the <b> picture, {}."


def analysed(study, consent):
    rows = factories.narrative_rows(8, 5)
    verbs = ("see", "follow", "explain")
    rows = [
        r | {"text": r["text"] + ASIDE.format(verbs[n % 3], "oh " * (n % 11) + "no") * (r["group"] == "Patient")}
        for n, r in enumerate(rows)
    ]
    factories.upload(study, rows, consent=consent)
    run = factories.run(study, method="patterns", options={"gender_minimum": 5, "topical_share": 1, "patterns": 200})
    entry = next(e for e in run.summary.evidence["patterns"]["lists"][0]["patterns"] if e["name"] == "i cannot *")
    return run, reverse("run_pattern", args=[study.slug, run.pk, entry["number"]])


def test_passages_follow_role_review_and_consent(study, client):
    run, url = analysed(study, ("analysis", "quotation"))
    assert "parse" not in CachedValue.objects.values_list("key", flat=True)
    users = {role: factories.member(study, role) for role in ("analyst", "reviewer", "contributor")}

    def passages(role):
        client.force_login(users[role])
        response = client.get(url)
        return response.content.count(b"<mark>I cannot ") if response.status_code == 200 else response.status_code

    assert [passages(role) for role in users] == [0, 404, 404]
    lifecycle.share(run, True, OPERATOR)
    assert [passages(role) for role in users] == [0, 0, 5]
    assert b"the &lt;b&gt; picture" in client.get(url).content
    one, other = study.participants.filter(group__name="Patient")[:2]
    Sample.objects.filter(participant__in=[one, other]).update(review=Sample.Review.APPROVED)
    assert [passages(role) for role in users] == [2, 2, 5]
    consent.withdraw(one, OPERATOR)
    assert [passages(role) for role in users] == [1, 1, 5]
    client.force_login(factories.member(factories.study("Another"), "analyst"))
    assert [client.get(each).status_code for each in (url, url.rsplit("/", 2)[0] + "/")] == [404, 404]


def test_the_explorer_searches_and_sorts_and_no_reviewer_is_quoted_text_without_consent(study, client):
    run, url = analysed(study, ("analysis",))
    lifecycle.share(run, True, OPERATOR)
    Sample.objects.update(review=Sample.Review.APPROVED)
    client.force_login(factories.member(study, "reviewer"))
    assert "consents to quotation" in (detail := client.get(url).text)
    assert "explain 100%" in strip_tags(detail)

    def names(**query):
        columns = client.get(reverse("run_patterns", args=[study.slug, run.pk]), query).context["columns"]
        return [entry["name"] for entry in columns[0]["entries"]]

    assert set(names(search="I  CANNOT expl")) == {"i cannot *", "i * explain", "* cannot explain"}
    assert names(search="annot") == []
    assert names(sort="name") == sorted(names(), key=lambda name: name.lstrip("* ")) != names(sort="no such order")
    report = client.get(reverse("report", args=[study.slug, run.pk])).text
    assert ("Uses per 1,000 words" in report, "In context" in report) == (True, False)
    assert client.get(reverse("run_pattern", args=[study.slug, run.pk, 9999])).status_code == 404


@pytest.fixture
def timelines(study):
    """Everyone posts every ten days from 1 January. Four cases have an index date that can be used."""
    onsets = ["2020-03-01"] * 4 + ["2019-01-01", "", "03/04/2020"] + [""] * 5 + ["2020-01-12"]
    rows = [
        {"participant": person, "group": "Patient" if person < 7 else "Control", "Onset": onset, "text": f"Day {day}"}
        | {"date": date(2020, 1, 1) + timedelta(day)}
        for person, onset in enumerate(onsets)
        for day in range(0, 200, 10)
    ]
    factories.upload(study, rows)
    return study


def days_kept(study, **options):
    members = selection.select(study, factories.config(study, "patterns", options=options))
    start = Sample.objects.earliest("date").date.timestamp()
    return [m.exclusion or [round((row.date - start) / 86400) for row in cohorts.sample_rows([m])] for m in members]


def test_a_window_ends_before_the_index_date_and_a_control_gets_a_seeded_one(timelines):
    kept = days_kept(timelines, window=30, index_date="onset")
    assert kept[:4] == [[30, 40, 50]] * 4
    assert kept[4:7] == [
        "No sample in the window",
        "No index date",
        "Their index date is not written as year-month-day",
    ]
    assert [days[-1] - days[0] for days in kept[7:12]] == [20] * 5
    assert len({days[0] for days in kept[7:12]}) > 1
    assert kept[12] == [0, 10]
    assert days_kept(timelines, window=30, index_date="onset") == kept
    assert days_kept(timelines, window=30, index_date="onset", seed=1) != kept
    assert len(days_kept(timelines, window=900, index_date="onset")[7]) == 20


def test_a_window_without_its_column_is_refused(timelines):
    with pytest.raises(UserError, match="needs both"):
        days_kept(timelines, window=30)
    with pytest.raises(UserError, match="columns of text are: Onset"):
        days_kept(timelines, window=30, index_date="diagnosis")
