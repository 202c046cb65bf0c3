"""Each statement of the report about how a run was made, on runs for which it is true and false."""

import random
from copy import copy
from dataclasses import replace

import pytest
from django.urls import reverse

from accounts.audit import OPERATOR
from jobs import queue, runner
from loquela.example import people, timelines
from modeling.methods import registry
from modeling.records.summary import Adjusted
from modeling.results.paper import report, tripod
from modeling.runs import lifecycle
from modeling.runs.requests import RunRequest, config_for
from studies import consent
from studies.participants import sealing
from tests import factories


def finished(started):
    runner.work()
    started.refresh_from_db()
    assert started.job.error == ""
    return started


def asked(study, method="tfidf", settings=None, **more):
    groups = {} if {"target", "classes"} & set(more) else {"case": ["Patient"], "control": ["Control"]}
    request = RunRequest(method, settings={"folds": 3, "repeats": 1} | (settings or {}), **groups, **more)
    return finished(lifecycle.start(study, config_for(study, request, study.sites.all()), OPERATOR))


def text_of(run):
    return " ".join([*report.methods(run).values(), *(item.answer for item in tripod.checklist(run))])


def assert_said_of_exactly(runs, statements):
    """`statements` names, for each, the runs of which it is true. It must be said of those, and of no other."""
    texts = {name: text_of(run) for name, run in runs.items()}
    assert all(0 < len(names.split()) < len(runs) for names in statements.values())
    said = {statement: {name for name, text in texts.items() if statement in text} for statement in statements}
    assert said == {statement: set(names.split()) for statement, names in statements.items()}


@pytest.mark.slow
def test_statements_about_the_design_and_the_model(study):
    rows = factories.narrative_rows(12, 2)
    numbers = {person: n for n, person in enumerate(dict.fromkeys(row["participant"] for row in rows))}
    for row in rows:
        row["split"] = "test" if numbers[row["participant"]] % 3 == 0 else "train"
    factories.upload(study, rows)
    tags = {"representations": "meta", "classifiers": "logistic"}
    runs = {
        "plain": asked(study),
        "repeated": asked(study, settings={"repeats": 2, "seed": 9, "inner_folds": 2}),
        "loo": asked(study, design="leave-one-out", sites=["North clinic"]),
        "stories": asked(study, design="stories"),
        "sites": asked(study, design="sites"),
        "holdout": asked(study, design="holdout"),
        "smote": asked(study, "pos", tags | {"balance": "smote"}),
        "chosen": asked(study, "pos", tags | {"representations": "meta,narrow", "separate": "gender"}),
        "neighbours": asked(study, "pos", tags | {"classifiers": "knn", "adjust": True}, covariates=["schooling"]),
        "score": asked(study, target="schooling"),
    }
    classes = "plain repeated loo stories sites holdout smote chosen neighbours"
    assert_said_of_exactly(
        runs,
        {
            "by 3-fold cross-validation.": "plain smote chosen neighbours score",
            "repeated 2 times": "repeated",
            "with seed 9": "repeated",
            "up to 2 inner folds": "repeated",
            "leave-one-out cross-validation, with the same number of each class": "loo",
            "AUC was computed over all folds": "loo",
            "at 1 site.": "loo",
            "everyone who was scored came from one site": "loo",
            "each story was held out": "stories",
            "telling another story": "stories",
            "leave-one-site-out": "sites",
            "came from another site": "sites",
            "Each site was scored by a model of the others": "sites",
            "by a fixed holdout set": "holdout",
            "AUC was computed on the holdout": "holdout",
            "less the 12 who were held out": "holdout",
            "None by design": "plain repeated loo smote chosen neighbours score",
            "AUC was computed within folds": "plain repeated stories sites smote chosen neighbours",
            "allow for the variance that cross-validation adds": classes.replace("holdout", ""),
            "majority decision": "repeated stories",
            "SMOTE": "smote",
            "gave each class the same total weight": "plain repeated loo stories sites holdout chosen",
            "a probability of 0.5 at equal priors": classes,
            "The classes were Patient and Control": classes,
            "chose among 2 candidates": "chosen",
            "Each gender with 10 or more": "chosen",
            "were standardised on the training fold": "smote chosen neighbours",
            "missing was set to the training fold's mean": "smote chosen neighbours",
            "and schooling were regressed out": "neighbours",
            "and it read: Meta tags.": "smote neighbours",
            "site alone": "plain repeated stories smote chosen neighbours score",
            "The outcome was schooling": "score",
            "We report R²": "score",
            "This is the only run": "score",
            "one of 9 runs": classes,
        },
    )


@pytest.mark.slow
def test_statements_about_who_and_what_was_read(study):
    rng = random.Random(1)
    rows = timelines.rows(people.cast(rng, 16), rng, 3, 4)
    numbers = {person: n for n, person in enumerate(dict.fromkeys(row["participant"] for row in rows))}
    for row in rows:
        number = numbers[row["participant"]]
        row |= {"family": "F" if number in (1, 2) else "", "age": 40 + number % 7, "visit": "Baseline"}
        row["ward"] = "A" if (row["group"] == "Patient") == (number % 5 > 0) else "B"
        row["clinic"] = row["group"][::-1]
        row["group"] = "Other" if number >= 40 else row["group"]
    factories.upload(study, rows)
    alone = {"relatives": "without"}
    runs = {
        "plain": asked(study, settings=alone),
        "kin": asked(study),
        "women": asked(study, settings=alone, genders=["female"], where={"age": "40-60"}, languages=["en"]),
        "matched": asked(study, settings=alone, match=True, visit="Baseline", outcome_visit="Baseline"),
        "three": asked(study, settings=alone, classes={name: [name] for name in ("Patient", "Control", "Other")}),
        "early": asked(study, settings=alone | {"early": "chunks", "early_rule": "c2"}),
        "tuned": asked(study, settings=alone | {"early": "writings", "early_threshold": "erde50"}),
        "ward": asked(study, settings=alone, covariates=["ward"]),
        "clinic": asked(study, settings=alone, covariates=["clinic"]),
        "blend": asked(study, "combined", alone | {"representations": "tfidf,narrow", "classifiers": "ridge"}),
        "joint": asked(study, "combined", alone | {"representations": "tfidf,fragments"}),
    }
    assert_said_of_exactly(
        runs,
        {
            "people without a relative": " ".join(set(runs) - {"kin"}),
            "never stood on both sides": "kin",
            "age from 40 to 60, gender female, language English": "women",
            "matched on age": "matched",
            'visit "Baseline" and': "matched",
            'as recorded at the visit "Baseline"': "matched",
            "Each class was set against the rest": "three",
            "by the highest probability": "three",
            "in ten chunks, with an alert at the second": "early",
            "writing by writing, with an alert at the first": "tuned",
            "threshold was tuned": "tuned",
            "ward.": "ward",
            "overlapped too little in": "clinic",
            "joined by non-negative weights": "blend",
            "was removed from Grammar": "blend",
            "One ridge regression was fitted to all parts": "joint",
            "age and site within the training classes was then subtracted": "joint",
            "same total weight": " ".join(set(runs) - {"joint"}),
        },
    )
    assert "covariate-adjusted AUC" in text_of(runs["ward"])
    assert "covariate-adjusted AUC" not in text_of(runs["clinic"])


@pytest.mark.slow
def test_a_holdout_says_whether_it_was_used_before_and_whether_it_was_scored_before(client, cohort, analyst):
    def opened(run):
        return finished(lifecycle.open_holdout(run, OPERATOR))

    def seal():
        sealing.seal(cohort, sealing.random_share(cohort.participants.filter(seals=None), 0.3), OPERATOR)

    seal()
    clean = opened(chosen := asked(cohort))
    again = finished(lifecycle.start(cohort, lifecycle.todays(clean), OPERATOR))
    asked(cohort)
    third = finished(lifecycle.start(cohort, lifecycle.todays(clean), OPERATOR))
    seal()
    runs = {"clean": clean, "again": again, "third": third, "late": opened(chosen), "ordinary": chosen}
    statements = {
        "No run had used the holdout": "clean again third",
        "sealed only after earlier runs": "late",
        "This is its first scoring": "clean late",
        "already been scored once": "again",
        "already been scored 2 times": "third",
        "between its opening and this run": "third",
    }
    assert_said_of_exactly(runs, statements)
    for name, run in runs.items():
        top = client.get(run.get_absolute_url()).text.partition("section-tabs")[0]
        assert {each for each in statements if each in top} == {each for each in statements if name in statements[each]}


def test_the_checklist_has_the_statements_items_and_16_21_and_22_answer_their_own_questions(cohort):
    items = {item.number: item for item in tripod.checklist(asked(cohort))}
    lettered = {
        3: "abc",
        5: "ab",
        6: "abc",
        8: "abc",
        9: "abc",
        12: "abcdefg",
        18: "abcdef",
        20: "abc",
        23: "ab",
        27: "abc",
    }
    assert list(items) == [f"{n}{letter}" for n in range(1, 28) for letter in lettered.get(n, [""])]
    assert items["16"].answer.startswith("None by design")
    assert items["21"].answer == (
        "Development and tuning drew on 24 people (12 in Patient and 12 in Control), in 3 training folds, each "
        "without the 8 whom it held out. 24 people were scored: 12 in Patient and 12 in Control."
    )
    assert (items["22"].answer.startswith("This report holds no model"), bool(items["22"].left)) == (True, True)


def test_statements_about_what_was_read_follow_the_settings(cohort):
    """The models that these need are large, so one finished run is described with other settings."""
    run = asked(cohort)

    def described(method, without_versions=(), **options):
        other = copy(run)
        settled = registry.get(method).settle(options)
        other.config = replace(run.config, method=method, options=settled)
        other.versions = {name: version for name, version in run.versions.items() if name not in without_versions}
        return other

    runs = {
        "words": run,
        "speech": described("speech", ["en"]),
        "table": described("table", ["en"], table="LIWC"),
        "encoder": described("encoder", ["en"]),
        "pretrained": described("combined", representations="tfidf,states,voice"),
        "without": described("combined", representations="tfidf,states", pretrained=False),
        "narrowed": described("tfidf", cohort="bundle", window=30, index_date="onset"),
    }
    assert_said_of_exactly(
        runs,
        {
            "replaced by surrogates": "words encoder pretrained without narrowed",
            "No text entered the models": "speech table",
            "Texts (English) were processed with spaCy": "words pretrained without narrowed",
            "Recordings were measured acoustically": "speech pretrained",
            'the table "LIWC" were computed elsewhere': "table",
            "The encoder was": "encoder",
            "SmolLM2": "pretrained",
            "approved texts with consent to sharing": "narrowed",
            "the 30 days before an index date": "narrowed",
        },
    )


def test_statements_about_the_cohort_and_the_runs_history(cohort):
    """One finished run is described with other settings and findings."""
    run, story, group = asked(cohort), cohort.stories.first(), cohort.groups.get(name="Patient")
    options, subgroups = run.config.options, run.summary.subgroups

    def described(config=None, summary=None, **fields):
        other = copy(run)
        other.config, other.summary = replace(run.config, **config or {}), run.summary.model_copy(update=summary)
        vars(other).update(fields)
        return other

    by_site = {"adjusted": Adjusted(metrics=run.summary.metrics, by=["site"], people=24, compared=1)}
    runs = {
        "plain": described(summary={"adjusted": None}),
        "narrowed": described(
            {"stories": [story.pk], "among": [group.pk], "options": options | {"relatives": "with"}},
            {"adjusted": None, "exclusions": {"Filtered out by age": 2}},
        ),
        "languages": described(summary={"adjusted": None, "subgroups": {"language": subgroups["gender"]}}),
        "adjusted": described(summary=by_site),
        "score": described({"target": "schooling", "options": options | {"classifiers": ["ridge"]}}, by_site),
        "sites": described({"design": "sites"}, {"adjusted": None, "shortcuts": {}}),
        "renewed": described(summary={"adjusted": None}, locked=run.created, version=2),
    }

    def all_but(*names):
        return " ".join(set(runs) - set(names))

    assert_said_of_exactly(
        runs,
        {
            f'task "{story.name}"': "narrowed",
            "group Patient": "narrowed",
            "people with a relative": "narrowed",
            "Those who were left out are counted": "narrowed",
            "Nobody at the run's sites was left out": all_but("narrowed"),
            "Each language had its own model": "languages",
            "Performance was estimated within each site": all_but("languages"),
            "Not examined.": "languages",
            "covariate-adjusted AUC": "adjusted",
            "the R² of the variance that is not explained by site": "score",
            "compares people only within a site": "adjusted score",
            "The method was compared with": all_but("sites"),
            "The characteristics are given for each site": "sites",
            "everyone served for both": all_but("sites"),
            "The run is locked, so": "renewed",
            "This is version 2": "renewed",
        },
    )
    before, later = text_of(run), ("each person's first visit", "A model file was written")
    for label in ("Year 1", "Year 2"):
        run.members.first().participant.visits.create(label=label)
    run.written_models.create(job=queue.enqueue("measure", cohort.pk), digest="0" * 64)
    assert [(each in before, each in text_of(run)) for each in later] == [(False, True)] * 2


def test_the_report_has_table_1_until_someone_leaves(client, cohort, analyst):
    run = asked(cohort)
    address = reverse("report", args=["pilot", run.pk])
    assert client.get(address).context["table"].lines[0].cells[:3] == ["12", "12", "24"]
    consent.withdraw(cohort.participants.first(), OPERATOR)
    page = client.get(address)
    assert (page.context["table"], "some of its people are no longer covered" in page.text) == (None, True)
