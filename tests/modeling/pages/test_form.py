"""The analysis form, and finding runs again."""

import pytest
from django.urls import reverse

from accounts.models import AuditEvent
from jobs import runner
from modeling.forms.filters import RangeField
from modeling.records.config import Condition
from modeling.runs import lifecycle, selection
from studies.models import Sample
from tests import factories

NEW = reverse("new_run", args=["pilot"])
HTMX = {"HX-Request": "true"}


def as_sent(form):
    """What a browser would post for the form as it is shown."""
    sent = {}
    for field in form:
        value = field.value()
        if isinstance(field.field, RangeField):
            ends = value if isinstance(value, list) else field.field.widget.decompress(value)
            sent |= {f"{field.name}_from": ends[0] or "", f"{field.name}_to": ends[1] or ""}
        elif value is not None and value is not False:
            sent[field.name] = value
    return sent


def blank(client, query=""):
    return as_sent(client.get(NEW + query).context["form"])


def test_another_method_keeps_the_groups_filters_and_matching(client, cohort, analyst):
    patient, control = (f"group_{cohort.groups.get(name=name).pk}" for name in ("Patient", "Control"))
    chosen = {patient: "1", control: "0", "genders": ["female", "male"], "age_from": "18-90", "set_folds": 2}
    sent = blank(client, "?method=pos") | chosen | {"earlier_method": "pos", "earlier_question": "groups"}
    redrawn = client.post(NEW + "?method=tfidf", sent | {"match": "on"}, headers=HTMX).context["form"]
    assert not redrawn.sections()["method"].open
    assert not redrawn.differs_from_default("set_seed")
    assert (redrawn["match"].value(), cohort.runs.count()) == (True, 0)
    client.post(NEW + "?method=tfidf", as_sent(redrawn) | {"match": ""})
    config = cohort.runs.get().config
    assert (config.method, config.outcome_names, config.genders) == (
        "tfidf",
        ["Patient", "Control"],
        ["female", "male"],
    )
    assert (config.conditions, config.options["folds"]) == ([Condition("age", low=18, high=90)], 2)
    assert config.options["classifiers"] == ["logistic"]  # the new method's own


def test_a_new_run_from_anothers_settings_is_the_same_run(client, cohort, analyst):
    choices = {"conditions": [Condition("age", low=4.5), Condition("schooling", high=30)], "covariates": ["schooling"]}
    sites = [site.pk for site in cohort.sites.all()[:2]]
    config = factories.config(cohort, "tfidf", "leave-one-out", {"seed": 7}, sites=sites, **choices)
    first = lifecycle.start(cohort, config, analyst)
    client.post(NEW + "?method=tfidf", blank(client, f"?like={first.pk}"))
    assert cohort.runs.exclude(pk=first.pk).get().config == config


@pytest.mark.parametrize(
    ("typed", "low", "high"),
    [
        (["70-80", ""], 70, 80),
        (["70 – 80", ""], 70, 80),
        (["", "70 to 80"], 70, 80),
        (["70", ""], 70, None),
        (["", "80"], None, 80),
        (["4;6", "7"], 4.5, 7),
        (["70", "70"], 70, 70),
    ],
)
def test_a_range_is_read_as_it_is_typed(typed, low, high):
    assert RangeField("age").clean(typed) == Condition("age", low=low, high=high)


def test_a_column_of_text_offers_its_common_values_and_no_rare_one(client, study):
    rows = factories.narrative_rows(8, 1)[::3]
    hands = ["both"] + ["left"] * 8 + ["right, mostly"] * 15
    factories.upload(study, [row | {"hand": hand} for row, hand in zip(rows, hands, strict=True)])
    client.force_login(factories.member(study, "analyst"))
    name = f"where_{study.covariates.get(name='hand').pk}"
    form = client.get(NEW).context["form"]
    assert [box.choice_label for box in form[name]] == ["left", "right, mostly"]
    preview = client.post(NEW, as_sent(form) | {name: ["right, mostly"]}, headers=HTMX)
    assert sum(size for _, size in preview.context["sizes"]) == 15


def test_the_controls_are_the_group_that_is_marked_so(client, cohort, analyst):
    def suggested():
        form = client.get(NEW).context["form"]
        return {group.name: form[f"group_{group.pk}"].value() for group in cohort.groups.all()}

    assert suggested() == {"Patient": "0", "Control": "1"}
    cohort.groups.update(is_control=False)
    assert suggested() == {"Patient": None, "Control": None}
    cohort.groups.filter(name="Patient").update(is_control=True)
    assert suggested() == {"Patient": "1", "Control": "0"}


def test_early_detection_is_a_question_that_preselects_the_stories_with_an_order(client, study):
    rows = [
        row | {"order": n if row["story"] == "The storm" else ""}
        for n, row in enumerate(factories.narrative_rows(4, 1))
    ]
    factories.upload(study, rows)
    client.force_login(factories.member(study, "analyst"))
    assert "set_early" not in blank(client)
    client.post(NEW + "?predict=early", blank(client, "?predict=early"))
    assert study.runs.get().title == "Personal phrases: Patient against Control (early detection, The storm)"


def test_in_a_large_study_the_job_selects_the_cohort_and_the_page_does_not(client, cohort, analyst, monkeypatch):
    monkeypatch.setattr(lifecycle, "MOST_CHECKED_AT_ONCE", 50)
    sent = blank(client, "?method=tfidf") | {"age_from": "120"}
    with monkeypatch.context() as patch:
        patch.delattr(selection, "select")
        assert "This study is large" in client.post(NEW + "?method=tfidf", sent, headers=HTMX).text
        address = client.post(NEW + "?method=tfidf", sent).url
    runner.work()
    assert "can be analysed (filtered out by age" in client.get(address).text


@pytest.mark.slow
def test_runs_are_named_by_what_sets_them_apart_and_can_be_found_renamed_and_archived(client, cohort, analyst):
    def started(**choices):
        return lifecycle.start(cohort, factories.config(cohort, "tfidf", options={"repeats": 5}, **choices), analyst)

    def listed(**query):
        return list(client.get(reverse("runs", args=["pilot"]), query).context["runs"])

    full, women, men = started(), started(genders=["female"]), started(genders=["male"])
    assert [full.title, women.title] == [
        "Word frequencies: Patient against Control (folds: 3)",
        "Word frequencies: Patient against Control (women, folds: 3)",
    ]
    assert (listed(words="MEN"), listed(method="pos"), listed(question="score")) == ([men], [], [])
    client.post(reverse("rename_run", args=["pilot", full.pk]), {"name": "  For the <b>paper "})
    assert list(map(str, listed(words="paper"))) == ["For the <b>paper"]
    client.post(reverse("rename_run", args=["pilot", full.pk]), {"name": ""})
    assert listed(words="paper") == []
    for _ in range(2):
        client.post(reverse("archive_run", args=["pilot", women.pk]), {"archived": "yes"})
    assert (listed(), listed(show="archived")) == ([men, full], [women])
    assert AuditEvent.objects.filter(action="run.archive").count() == 1

    runner.work()
    assert lifecycle.tried(full) == 3
    notices = reverse("notices", args=["pilot"])
    assert (client.get(notices).text.count('class="notice'), "3 of your analyses" in client.get(notices).text) == (
        1,
        True,
    )
    client.post(reverse("dismiss_notices", args=["pilot"]))
    assert client.get(notices).text.strip() == ""


def test_the_form_says_how_long_the_language_model_would_take_and_offers_to_go_without(client, cohort, analyst):
    assert "processor core" not in client.get(NEW).text
    Sample.objects.update(words=10_000)
    page = client.get(NEW)
    assert "about 30 minutes of one processor core" in page.text
    assert [field.name for field in page.context["form"].sections()["pretrained"].fields] == ["set_pretrained"]


def test_the_default_run_starts_without_the_studys_table_of_features(client, cohort, analyst):
    cohort.feature_tables.create(name="liwc")
    assert client.post(NEW, blank(client)).status_code == 302
