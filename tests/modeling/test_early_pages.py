import json
import random
import re

import plotly.graph_objects as go
import pytest
from django.urls import reverse

from accounts.audit import OPERATOR
from loquela.errors import UserError
from loquela.example import people, timelines
from modeling.results import printout
from modeling.runs import lifecycle
from studies import consent
from studies.models import Sample
from tests import factories
from tests.factories import member

QUICK = {"early": "writings", "representations": "dpp-expei"}


def posts(each_site=8):
    rng = random.Random(1)
    return timelines.rows(people.cast(rng, each_site), rng, 5, 8)


@pytest.fixture
def run(study):
    rows = posts()
    for first in list({row["participant"]: row for row in rows[::-1] if row["group"] == "Patient"}.values())[:4]:
        first["text"] += " I saw a zebra, my zebra."
    factories.upload(study, rows)
    return factories.run(study, method="personal", options=QUICK | {"repeats": 2})


def address(name, run, *more):
    return reverse(name, args=[run.study.slug, run.pk, *more])


def figures(page):
    return [go.Figure(json.loads(f)) for f in re.findall(r'<script type="application/json">(.*?)</script>', page)]


def test_the_pages_agree_with_the_summary_and_hide_a_term_that_four_people_use(client, run):
    client.force_login(member(run.study, "analyst"))
    (_, alarms), (_, found) = run.summary.replay.confusion
    pages = [client.get(run.get_absolute_url()).text, client.get(address("report", run)).text, printout.as_text(run)]
    assert all(f"rule C1 alerted {found} of 12 people in Patient" in page for page in pages)
    assert "hx-get" not in pages[1].partition("<script>")[0]
    assert {"Patient alerted", "Rule C2", "Control, personal"} <= {t.name for f in figures(pages[0]) for t in f.data}
    listed = client.get(address("run_timelines", run))
    assert [count for _, count in listed.context["tabs"]] == [found, 12 - found, alarms, 12 - alarms]
    assert len(client.get(address("run_timelines", run), {"outcome": "True positive"}).context["rows"]) == found
    for row in listed.context["rows"]:
        pages.append(client.get(address("run_timeline", run, row["participant"].code)).text)
        marked = [trace.x[0] for trace in figures(pages[-1])[0].data if trace.name == "Alert"]
        assert marked == ([row["alert"]] if row["alert"] else [])
    assert not any("zebra" in page.lower() for page in [*pages[2:], pages[0], listed.text])


def test_timelines_are_for_analysts_and_of_those_who_still_consent(client, run):
    lifecycle.share(run, True, OPERATOR)
    leaver = run.study.participants.first()
    addresses = [address("run_timelines", run), address("run_timeline", run, leaver.code)]
    for outsider in (member(run.study, "reviewer"), member(run.study, "analyst", site="North clinic")):
        client.force_login(outsider)
        assert addresses[0] not in client.get(run.get_absolute_url()).text
        assert [client.get(each).status_code for each in addresses] == [404, 404]
    client.force_login(member(run.study, "analyst"))
    consent.withdraw(leaver, OPERATOR)
    assert leaver.code not in client.get(addresses[0]).text
    assert client.get(addresses[1]).status_code == 404


def test_a_term_is_quoted_only_from_text_that_the_reader_may_see(client, run):
    def quoted(user):
        client.force_login(user)
        sides = client.get(address("term_contexts", run, 0)).context["sides"]
        return [(kind, context) for side in sides for kind, own in side["found"].items() for context in own]

    lifecycle.share(run, True, OPERATOR)
    analyst, reviewer = member(run.study, "analyst"), member(run.study, "reviewer")
    assert quoted(analyst) == []
    Sample.objects.update(review=Sample.Review.APPROVED)
    assert quoted(reviewer) == []  # nobody has agreed to quotation
    found, texts = quoted(analyst), " ".join(sample.redacted for sample in Sample.objects.all())
    assert {context.match.lower() for _, context in found} == {run.summary.top[0]["name"]}
    for kind, context in found:
        sentence = context.before + context.match + context.after
        assert sentence in texts
        assert (kind == "personal") == sentence.startswith("I ")
    assert client.get(address("term_contexts", run, 999)).status_code == 404


def test_a_term_is_quoted_only_from_samples_that_the_run_read(client, run):
    Sample.objects.update(review=Sample.Review.APPROVED)
    read, term = list(Sample.objects.values_list("pk", flat=True)), run.summary.top[0]["name"]
    factories.upload(run.study, [row | {"text": f"Later, {term} {n}."} for n, row in enumerate(posts())])
    factories.run(run.study, method="personal", options={"representations": "dpp-expei"})
    Sample.objects.exclude(pk__in=read).update(review=Sample.Review.APPROVED)
    client.force_login(member(run.study, "analyst"))
    page = client.get(address("term_contexts", run, 0)).text
    assert ("<mark>" in page, "Later" in page) == (True, False)


def test_samples_without_date_or_order_are_refused_before_anything_is_queued(study):
    factories.upload(study, factories.narrative_rows())
    with pytest.raises(UserError, match="72 of these 72 have neither a date nor an order"):
        lifecycle.start(study, factories.config(study, options={"early": "chunks"}), OPERATOR)
    assert not study.runs.exists()
