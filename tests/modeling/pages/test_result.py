"""What a result's pages say, where it could mislead."""

import random
from datetime import date, timedelta

import pytest
from django.urls import reverse

from accounts.audit import OPERATOR
from loquela.example import people, timelines
from modeling.evidence.top_patterns import consistent
from modeling.records.estimate import estimate
from modeling.records.outputs import Outputs
from modeling.results import chances, error_review, glossary, result_page, trust
from modeling.results.explorer import patterns
from studies import consent
from studies.exports import fields
from studies.models import Audience, Sample
from studies.participants import sealing
from tests import factories


def address(name, run, *more):
    return reverse(name, args=["pilot", run.pk, *more])


def test_with_unequal_groups_the_probability_agrees_with_the_prediction(client, cohort, analyst):
    for person in cohort.participants.filter(group__name="Patient")[:6]:
        consent.withdraw(person, OPERATOR)
    run = factories.run(cohort, method="tfidf", options={"repeats": 2})
    page = client.get(address("run_people", run))
    assert all((row["fit"] > 0.5) == (row["true"] == row["placed"]) for row in page.context["rows"])
    assert "threshold for Patient is a probability of 0.50" in page.text
    stored = [score.outputs for member in run.members.all() for score in member.scores.all()]
    assert any(each.decision == 1 and each.probabilities[1] < 0.5 for each in stored)  # the case that confused


def test_a_promising_result_whose_interval_holds_chance_is_not_said_to_have_enough_people(cohort):
    run = factories.run(cohort, method="tfidf")
    for each in run.summary.classes:
        each["people"] = 35
    verdicts = []
    for low in (0.49, 0.55):
        run.summary.adjusted.metrics["auc"] = run.summary.metrics["auc"] = estimate(0.75, low, 0.85)
        verdicts += [each.verdict for each in trust.answers(run) if "enough people" in each.question]
    assert verdicts == ["caution", "good"]


def test_the_middle_model_is_one_that_made_the_majority():
    scored = [Outputs([], [1 - p, p], int(p > 0.5), [0.5, 0.5]) for p in (0.01, 0.55, 0.6)]
    assert chances.of_the_middle_model(scored, 1, [1, 1]) == pytest.approx([0.45, 0.55])


def test_a_cell_whose_people_were_sealed_later_says_so_and_any_two_runs_can_be_compared(client, cohort, analyst):
    run, women = factories.run(cohort, method="tfidf"), factories.run(cohort, method="tfidf", genders=["female"])
    page = client.get(reverse("compare_runs", args=["pilot"]), {"run": [run.pk, women.pk]})
    assert "analysed different people: 24 in the first, and 12 in the second" in page.text
    assert page.context["comparison"].settings == [("Genders", ["–", "female"])]

    cell = {"true": 1, "placed": 1}
    theirs = [row["participant"].pk for row in client.get(address("run_people", run), cell).context["rows"]]
    sealing.seal(cohort, theirs, OPERATOR)
    text = client.get(address("run_people", run), cell).text
    assert (f"{len(theirs)} of its people are now in a sealed" in text, "Nobody is in this cell" in text) == (
        True,
        False,
    )


def test_a_confounded_run_leads_with_the_adjusted_figure_everywhere(client, study):
    rows = factories.narrative_rows(12, 1)[::3]
    for number, row in enumerate(rows):
        row["transcriber"] = "A" if (row["group"] == "Patient") == (number % 9 > 1) else "B"
    factories.upload(study, rows)
    run = factories.run(study, method="tfidf")
    client.force_login(factories.member(study, "analyst"))
    for page in (run.get_absolute_url(), address("report", run)):
        first, second, *_ = client.get(page).context["leading"]
        assert (first["title"], first["value"]) == ("Adjusted AUC", run.summary.adjusted.metrics["auc"]["value"])
        assert (second["title"], second["value"]) == ("Plain AUC", run.summary.metrics["auc"]["value"])
    listed = client.get(reverse("runs", args=["pilot"])).text
    assert f"adjusted for transcriber; unadjusted {second['value']:.2f}" in listed

    Sample.objects.update(review=Sample.Review.APPROVED)
    few, many = (client.get(address("run_words", run, 0), query) for query in ({"count": 1}, {"count": 20}))
    quoted = [passage for side in many.context["sides"] for passage in side["passages"]]
    assert {passage.match.lower() for passage in quoted} == {run.summary.evidence["terms"]["classes"][0][0]["name"]}
    assert all(reverse("sample", args=["pilot", passage.sample]) in many.text for passage in quoted)
    assert ("Show more passages" in few.text, "Show more passages" in many.text) == (True, False)


def test_sensitivity_is_explained_for_the_number_of_groups():
    def meaning(classes):
        return result_page.metrics({"sensitivity": {"value": 1, "low": 1, "high": 1}}, classes)[0]["meaning"]

    assert ("cases" in meaning(2), "cases" in meaning(3), "averaged over the groups" in meaning(3)) == (
        True,
        False,
        True,
    )


def test_terms_are_explained_where_they_occur():
    assert [term for term, _ in glossary.terms_in(["Word TF-IDF", "Tuned for ERDE50"])] == ["TF-IDF", "ERDE"]


def test_the_lists_of_patterns_do_not_contradict_themselves_and_sort_by_what_they_show():
    def listed(label, pairs, entries=()):
        weights = [{"words": words.split(), "weight": weight} for words, weight in pairs.items()]
        named = [{"name": name, "score": score, "ratio": ratio, "fillers": []} for name, score, ratio in entries]
        return {"gender": "", "label": label, "pairs": weights, "patterns": named}

    entries = [("a *", 0.001, 2), ("b *", 0.009, 0.8), ("c *", 0.004, None)]
    cases, controls = lists = consistent([listed(1, {"i am": 5}, entries), listed(0, {"i am": 2, "we go": 1})])
    assert cases["pairs"] == [{"words": ["i", "am"], "weight": 3}]
    assert controls["pairs"] == [{"words": ["we", "go"], "weight": 1}]
    shown = patterns.matching(cases["patterns"], "", "score")
    assert [(entry["name"], entry["per_thousand"]) for entry in shown] == [("c *", 4), ("a *", 1)]
    assert consistent(lists) == lists


def test_a_word_that_counted_by_being_scarce_is_not_marked_against_its_row():
    drivers = error_review.sized(
        [{"feature": "i", "weight": -1, "each_use": 1}, {"feature": "sad", "weight": 2, "each_use": 2}]
    )
    assert error_review.marked(Sample(redacted="I am sad"), drivers) == [("I am ", 0), ("sad", 1)]


def test_a_timeline_dates_and_opens_every_writing_but_keeps_the_calendar_at_the_site(client, study):
    rng = random.Random(1)
    rows = timelines.rows(people.cast(rng, 4), rng, 3, 3)
    factories.upload(study, [row | {"date": date(2021, 3, 1) + timedelta(7 * (n % 3))} for n, row in enumerate(rows)])
    run = factories.run(study, method="tfidf", options={"early": "writings"})
    Sample.objects.update(review=Sample.Review.APPROVED)

    def timeline(*roles):
        client.force_login(factories.member(study, *roles))
        return client.get(address("run_timeline", run, study.participants.first().code))

    page = timeline("analyst")
    assert [row["writing"].when for row in page.context["rows"]] == ["Day 1", "Day 8", "Day 15"]
    assert (page.text.count('class="passage"'), "2021" in page.text, "Marked words" in page.text) == (3, False, True)
    factories.allow(study, Audience.TABLES, day=fields.WITHHELD)
    assert "Day 8" not in timeline("analyst").text
    assert "2021" in timeline("analyst", "contributor").context["rows"][0]["writing"].when
