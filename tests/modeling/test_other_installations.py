"""Model files, protocols and summaries, from one study to another."""

import io
import json

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from accounts.audit import OPERATOR
from features import sets, tasks
from features.tables import storing
from jobs import runner
from loquela.errors import UserError
from modeling.bundles.model_files import writing
from modeling.bundles.model_files.format import ModelFile
from modeling.bundles.sites import assignment, protocols, validations
from modeling.bundles.sites.assignment import AssignmentRequest
from modeling.bundles.sites.format import Protocol, SiteSummary
from modeling.bundles.sites.pooling import Pooling
from modeling.measures import follow_up, sample_values
from modeling.runs import lifecycle
from modeling.runs.requests import RunRequest, config_for
from studies import consent, erasure
from studies.formats.values.mapping import Mapping
from studies.trail import events, sentences
from tests import factories
from tests.factories import member

BOTH = ("analysis", "sharing")
GROUPS = {"case": ["Patient"], "control": ["Control"]}


def rows_at(*sites, each_site=14):
    """Synthetic. Four patients at each site use a rare word, and a name that redaction cannot know for one."""
    rows = factories.narrative_rows(each_site)
    names = list(dict.fromkeys(row["site"] for row in rows))
    rows = [row for row in rows if names.index(row["site"]) in sites]
    planted = list(dict.fromkeys(row["participant"] for row in rows if row["group"] == "Patient"))[:4]
    return [
        row | {"text": row["text"] + ". the xylographer quibblewick sang." * (row["participant"] in planted)}
        for row in rows
    ]


def written_from(run, **options):
    written = writing.start(run, OPERATOR, **options)
    runner.work()
    written.refresh_from_db()
    written.job.refresh_from_db()
    return written


def applied(study, protocol, **asked):
    received = protocols.receive(study, protocol, OPERATOR)
    chosen = assignment.of(study, protocol, AssignmentRequest(**asked), study.sites.all())
    started = validations.start(received, chosen, OPERATOR)
    runner.work()
    validation = received.validations.get(pk=started.pk)
    assert validation.job.error == ""
    return validation


@pytest.fixture
def trained(study):
    factories.upload(study, rows_at(0, 1), consent=BOTH)
    return factories.run(study, method="tfidf", sites=[study.sites.first().pk])


def test_a_model_leaves_without_rare_words_and_scores_alike_in_any_study(client, trained):
    home, content = trained.study, writing.export(written_from(trained), OPERATOR)
    protocol = Protocol.of_model(ModelFile.read(io.BytesIO(content)))
    at_home = applied(home, protocol, **GROUPS)
    assert validations.result_of(at_home).exclusions == {validations.TRAINED_ON: 14}
    other = factories.study("Other")
    others = {person.local_id for person in home.participants.exclude(site__in=trained.config.sites)}
    factories.upload(other, [row for row in rows_at(0, 1) if row["participant"] in others])

    client.force_login(member(other, "analyst"))
    page = client.post(reverse("receive_protocol", args=["other"]), {"file": SimpleUploadedFile("m", content)}).url
    assert "Word frequencies: Patient against Control" in client.get(page).text
    result = client.post(page, {f"group_{group.pk}": group.name for group in other.groups.all()}).url
    runner.work()
    assert "In 14 people whom it had never seen" in client.get(result).text
    summary = client.post(f"{result}summary/").content
    elsewhere = other.protocols.get().validations.get()
    scores = [
        {each.participant.local_id: each.outputs.probabilities for each in validation.members.all()}
        for validation in (at_home, elsewhere)
    ]
    assert (scores[0] == scores[1], len({tuple(each) for each in scores[0].values()})) == (True, 14)
    assert b'"the"' in content
    for secret in ("xylog", "quibble", *home.participants.values_list("code", flat=True)):
        assert secret.encode() not in content + summary
    sent = json.loads(summary)["content"]
    assert all(count is None or count == 0 or count >= 5 for row in sent["confusion"] for count in row)
    assert list(sent["metrics"]) == ["auc"]
    assert all(sentences.describe(list(events.of_study(study))) for study in (home, other))

    consent.withdraw(other.participants.first(), OPERATOR)
    with pytest.raises(UserError, match="has since withdrawn"):
        validations.export_summary(elsewhere, OPERATOR)
    assert client.post(f"{result}scores/", {"format": "csv"}).content.count(b"\n") == 1 + 13


def test_a_model_learns_only_from_those_who_share_and_goes_with_an_erasure(trained):
    refusing, erased = (each.participant for each in trained.members.filter(exclusion="")[:2])
    consent.record(refusing, consent.Action.REFUSED, ["sharing"], OPERATOR)
    written = written_from(trained)
    assert (writing.read(written).card.people, bool(trained.study.runs.get().locked)) == (13, True)
    writing.export(written, OPERATOR)
    assert erasure.erase(refusing, OPERATOR).exports == []
    assert [each["kind"] for each in erasure.erase(erased, OPERATOR).exports] == [f"Model file (run {trained.pk})"]
    written.refresh_from_db()
    assert written.content is None
    with pytest.raises(UserError, match="Write the file again"):
        writing.export(written, OPERATOR)


def test_neighbours_offer_the_linear_model_which_refuses_another_language_and_scores_without_groups(study):
    factories.upload(study, rows_at(0), consent=BOTH)
    run = factories.run(study, method="tfidf", options={"classifiers": "knn"})
    with pytest.raises(UserError, match=r"\(nearest neighbours\) has to keep .* \(logistic regression\)"):
        writing.start(run, OPERATOR)
    protocol = Protocol.of_model(writing.read(written_from(run, linear=True)))
    spanish, english = factories.study("Spanish", "es"), factories.study("English")
    factories.upload(spanish, "participant,text\nA,El perro corre.\n")
    with pytest.raises(UserError, match="reads English, and this study's texts are in Spanish"):
        protocols.receive(spanish, protocol, OPERATOR)
    factories.upload(english, "participant,group,age,text\nA,Other,3,Zork blip.\n")
    result = validations.result_of(applied(english, protocol))
    assert (result.participants, result.metrics, result.summary) == (1, {}, None)
    assert {"age", "amount of text"} <= set(result.unlike)
    protocol.model.settings.method = "encoder"
    protocol.model.settings.options = {"encoder": "/some/folder"}
    with pytest.raises(UserError, match="does not offer"):
        protocols.receive(english, protocol, OPERATOR)


@pytest.mark.slow
def test_three_studies_pooled_effects_equal_site_by_site_in_one(client, study):
    rows = rows_at(0, 1, 2, each_site=12)
    for number, row in enumerate(rows):  # the patients are older at the first site only
        is_older = row["group"] == "Patient" and row["site"] == rows[0]["site"]
        row |= {"gender": "", "age": 30 + 20 * is_older + number // 3 * 5 % 7}
    factories.upload(study, rows)
    protocol = protocols.write(study, OPERATOR, case="Patient", control="Control", measures=["lexicon"])
    files = []
    for site in range(3):
        own = factories.study(f"Site {site}")
        factories.upload(own, [row for row in rows if row["site"] == study.sites.all()[site].name])
        files.append(validations.export_summary(applied(own, protocol), OPERATOR))
    pooled = Pooling([("", SiteSummary.read(io.BytesIO(file))) for file in files])
    applied(study, protocol)  # which measures its samples
    chosen = sets.named(study.pk, "lexicon")
    values = sample_values.load(study, tasks.usable(study.pk, chosen.extractors), chosen, [])
    people = follow_up.first_visits(values, ["Patient", "Control"])
    expected = follow_up.by_site(people, ["Patient"], follow_up.differing(people, ["Patient"]))
    assert "age" in pooled.adjusted_for
    assert any("age" not in site.own_comparisons[0].adjusted_for for site in pooled.sites.values())
    assert len(expected) == len(pooled.effects) > 5
    for effect in pooled.effects:
        same = next(each for each in expected if each["measure"] == effect.measure)
        assert effect.g.estimate == pytest.approx(same["estimate"], abs=1e-9)
        assert (effect.g.i2, effect.q) == pytest.approx((same["i2"], same["q"]), abs=1e-9)

    def send(address, *contents):
        return client.post(address, {"files": [SimpleUploadedFile("s.json", each) for each in contents]}, follow=True)

    client.force_login(member(study, "analyst"))
    assert "same site, whose people would count twice" in send(reverse("new_pool", args=["pilot"]), *files[:1] * 2).text
    send(reverse("new_pool", args=["pilot"]), *files[:2])
    address = study.pools.get().get_absolute_url()
    assert "3 sites sent summaries of 36 people" in send(address, *files[1:]).text
    adjusted = protocols.write(
        study, OPERATOR, case="Patient", control="Control", measures=["lexicon"], covariates=["age"]
    )
    assert "another protocol" in send(address, validations.export_summary(applied(own, adjusted), OPERATOR)).text
    assert pooled.effects[0].label in client.get(f"{address}report/").text


def scanned(name, seed, columns="volume,noise", table="scan"):
    """A synthetic study without texts, in which the volume gives the group and the score."""
    study, rng = factories.study(name), np.random.default_rng(seed)
    people = [{"participant": f"P{n}", "group": "ABC"[n % 3], "MMSE": 20 + 3 * (n % 3) + n % 2} for n in range(30)]
    factories.upload(study, people, consent=BOTH, mapping=Mapping(participants=["table.csv"]))
    rows = "".join(f"P{n},{n % 3 + rng.normal(0, 0.2)},{rng.normal()}\n" for n in range(30))
    upload = storing.Upload(table, "t.csv", io.BytesIO(f"participant,{columns}\n{rows}".encode()))
    storing.store(study, list(study.sites.all()), upload, OPERATOR)
    return study


@pytest.mark.parametrize("question", [{"target": "MMSE"}, {"classes": {name: [name] for name in "ABC"}}])
def test_a_tables_model_of_a_score_or_of_three_classes_is_validated_on_a_table_with_its_columns(db, client, question):
    home, other = scanned("Home", 0), scanned("Other", 1, table="SCAN")
    asked = RunRequest("table", settings={"table": "scan", "repeats": 1, "folds": 3}, **question)
    run = lifecycle.start(home, config_for(home, asked, home.sites.all()), OPERATOR)
    runner.work()
    run.refresh_from_db()
    protocol = Protocol.of_model(writing.read(written_from(run)))
    validation = applied(other, protocol, **question)
    metrics = validations.result_of(validation).metrics
    assert (metrics.get("r2") or metrics["auc"])["value"] > 0.7
    client.force_login(member(other, "analyst"))
    assert "In 30 people whom it had never seen" in client.get(validation.get_absolute_url()).text
    with pytest.raises(AssertionError, match="lacks 1 of the columns that the model reads"):
        applied(scanned("Renamed", 2, "size,noise"), protocol)
