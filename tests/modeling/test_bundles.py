import gzip
import io

import pytest
from django.urls import reverse

from accounts.audit import OPERATOR
from jobs import runner
from loquela.errors import UserError
from modeling.bundles import packing, unpacking
from modeling.records.config import Condition
from modeling.runs import lifecycle
from modeling.runs.shared_facts import Facts
from studies import consent
from studies.models import Sample, Visit
from tests import factories
from tests.factories import member

BUNDLE = {"cohort": "bundle"}


def untidy_rows():
    """Synthetic: families across two sites, very old people, a rare ward, and a day's samples out of order."""
    rows = factories.narrative_rows(16)[:96]
    for number, row in enumerate(rows):
        person, story = divmod(number, 3)
        row["age"] = 91 + person / 2 if person % 5 == 0 else row["age"] + 0.25
        row["family"] = f"SYN-F{person % 16}" if person % 16 < 11 else ""
        row["ward"] = "Annex" if person in (7, 9, 11) else "AB"[person % 3 % 2]
        row |= {"date": f"2021-03-04 {15 - story}:00", "order": story}
    return rows


@pytest.fixture
def cohort(study):
    factories.upload(study, untidy_rows(), consent=("analysis", "sharing"))
    Sample.objects.update(review="approved")
    first, second, third = study.participants.order_by("pk")[:3]
    for refuser in (first, second):
        consent.record(refuser, "refused", ["sharing"], OPERATOR)
    Sample.objects.filter(pk=third.samples.first().pk).update(review="pending")
    factories.allow(study, "outside", schooling="exact", ward="exact")
    return study


def read(study):
    return unpacking.read(io.BytesIO(packing.pack(study, OPERATOR)))


def round_trip(study):
    _, repeated = unpacking.unpack(bundle := read(study), OPERATOR)
    runner.work()
    for run in repeated:
        run.refresh_from_db()
    return bundle, repeated


@pytest.mark.parametrize(
    "choices",
    [
        {"options": {"adjust": True}, "covariates": ["schooling", "ward"]},
        {"options": {"relatives": "with"}, "conditions": [Condition("schooling", high=95)]},
        {"method": "tfidf", "design": "sites", "options": {"early": "writings"}},
    ],
    ids=["old people and a rare covariate", "relatives who do not share", "timelines within a day"],
)
def test_a_round_trip_reproduces_a_run_made_on_the_bundles_cohort(cohort, choices):
    if choices.get("design") == "sites":  # or the families would leave nobody to train on
        cohort.participants.update(family_hash="")
    original = factories.run(cohort, **choices | {"options": choices["options"] | BUNDLE})
    bundle, (repeated,) = round_trip(cohort)
    assert packing.folds_of(repeated) == packing.folds_of(original) == bundle.runs[0].folds
    assert {key for key, value in original.summary if getattr(repeated.summary, key) != value} == {"exclusions"}


def test_a_bundle_holds_only_what_may_be_shared(cohort):
    refuser = cohort.participants.order_by("pk").first()
    packed = gzip.decompress(packing.pack(cohort, OPERATOR))
    assert [word for word in (refuser.code, "SYN-", "2021", "Annex") if word.encode() in packed] == []
    people = read(cohort).people
    assert (len(people), sum(len(visit.samples) for person in people for visit in person.visits)) == (30, 89)
    exact = unpacking.read(io.BytesIO(packing.pack(cohort, OPERATOR, coarsen=False))).people
    assert max(person.age for person in exact) == 90


@pytest.mark.slow
def test_runs_that_the_bundle_would_not_reproduce_stay_behind_and_the_page_says_why(client, cohort):
    everyone, stale = factories.run(cohort), factories.run(cohort, options=BUNDLE)
    person = stale.members.filter(exclusion="").first().participant
    person.group = cohort.groups.exclude(pk=person.group_id).get()
    person.save()
    fresh = factories.run(cohort, options=BUNDLE)
    assert [run.score for run in read(cohort).runs] == [fresh.headline]
    client.force_login(member(cohort, "administrator"))
    listed = dict(client.get(reverse("bundle", args=["pilot"]), {"runs": ""}).context["runs"])
    assert ("bundle lacks" in listed[everyone], "changed" in listed[stale], listed[fresh]) == (True, True, "")


def test_a_run_on_a_visit_that_is_named_by_its_date_does_not_spoil_the_bundle(cohort):
    Visit.objects.update(label="Spring 2021")
    factories.run(cohort, options=BUNDLE, visit="Spring 2021")
    assert round_trip(cohort)[1] == []


def test_a_run_stays_behind_if_renaming_would_change_which_visit_came_first(cohort):
    person = cohort.participants.order_by("pk").last()
    person.visits.update(label="2022", date=None)
    person.visits.create(label="2021").samples.add(person.samples.first())
    factories.run(cohort, options=BUNDLE)
    assert ["renames" in obstacle for _, obstacle in packing.runs_of(cohort, Facts(cohort))] == [True]


@pytest.mark.parametrize(
    ("choices", "reason"),
    [
        ({"method": "speech", "options": {}}, "no recordings"),
        ({"options": {"window": 30, "index_date": "ward"}}, "no calendar dates"),
    ],
)
def test_what_a_bundle_lacks_cannot_be_analysed_as_its_cohort(cohort, choices, reason):
    with pytest.raises(UserError, match=reason):
        lifecycle.preview(cohort, factories.config(cohort, **choices | {"options": choices["options"] | BUNDLE}))


def test_a_repeated_runs_page_says_whether_it_agrees_with_the_bundle(client, cohort):
    factories.run(cohort, options=BUNDLE)
    bundle = read(cohort)
    bundle.runs.append(bundle.runs[0].model_copy(update={"score": {"value": 0.123, "low": 0.1, "high": 0.2}}))
    copy, repeated = unpacking.unpack(bundle, OPERATOR)
    runner.work()
    client.force_login(member(copy, "analyst"))
    same, other = (client.get(run.get_absolute_url()).text for run in repeated)
    assert ("gave the same result" in same, "gave the same result" in other, "0.123" in other) == (True, False, True)


@pytest.mark.parametrize(
    "content", [b"", b"plain", gzip.compress(b'{"format": 2}', mtime=0), gzip.compress(b"{}", mtime=0)[:-4]]
)
def test_what_is_no_bundle_is_refused(content):
    with pytest.raises(UserError, match="not a Loquela bundle"):
        unpacking.read(io.BytesIO(content))


@pytest.mark.slow
def test_a_run_that_reads_transcribers_codes_stays_behind_and_one_that_does_not_goes(cohort):
    for sample in Sample.objects.all():
        sample.turns = [{"speaker": "PAR", "own": True, "coding": {"length": 3}}]
        sample.save(update_fields=["turns"])
    for parts in ("tfidf", "tfidf,language-sample"):
        factories.run(cohort, method="combined", options=BUNDLE | {"representations": parts})
    words, coded = (obstacle for _, obstacle in packing.runs_of(cohort, Facts(cohort)))
    assert (words, "what transcribers coded" in coded) == ("", True)
