"""The review queue and the lists, through their pages. All people here are invented."""

import io
import json

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.urls import reverse
from playwright.sync_api import expect

from accounts.models import AuditEvent
from jobs import batches, runner
from loquela.example.study import table
from studies.models import ListedTerm, Participant, Sample
from studies.review import redacting
from tests import factories
from tests.factories import member

ROWS = [
    {"participant": "N-1", "site": "North", "text": "The walrus sang."},
    {"participant": "N-1", "site": "North", "text": "Susan fed the walrus. Then I rang Susan on 020 7946 0321."},
    {"participant": "S-1", "site": "South", "text": "A walrus met Susan."},
]


@pytest.fixture
def samples(study):
    factories.upload(study, ROWS)
    return list(Sample.objects.order_by("pk"))


def url(name, *arguments):
    return reverse(name, args=["pilot", *arguments])


def post(client, name, sample, **fields):
    sample.refresh_from_db()
    fields = {"digest": sample.digest, "kind": "name", "scope": "sample"} | fields
    response = client.post(url(name, sample.pk), fields, follow=True)
    runner.work()
    return response


def counts(word):
    return [sample.redacted.count(word) for sample in Sample.objects.order_by("pk")]


def reviews():
    return list(Sample.objects.order_by("pk").values_list("review", flat=True))


def test_the_queue_has_a_sites_own_samples_riskiest_first_and_approval_moves_on(client, study, samples):
    client.force_login(member(study, "contributor", site="North"))
    assert list(client.get(url("review")).context["page"]) == [samples[1], samples[0]]
    assert post(client, "approve_sample", samples[1], queue="").context["sample"] == samples[0]
    assert "Nothing is waiting" in post(client, "approve_sample", samples[0], queue="").text
    assert reviews() == ["approved", "approved", "pending"]


@pytest.mark.parametrize(("scope", "left"), [("place", [0, 1, 0]), ("sample", [0, 2, 0]), ("study", [0, 2, 1])])
def test_a_rejection_reaches_as_far_as_its_scope(client, study, samples, scope, left):
    client.force_login(member(study, "administrator"))
    post(client, "decide_span", samples[1], start=0, end=5, keep="true", scope=scope)
    assert counts("Susan") == left
    post(client, "decide_span", samples[1], start=0, end=5, scope=scope)
    assert counts("Susan") == [0, 0, 0]


@pytest.mark.parametrize(("scope", "left"), [("sample", [0, 0, 1]), ("study", [0, 0, 0])])
def test_a_marked_name_spreads_and_refreshes_what_features_are_stamped_with(client, study, samples, scope, left):
    client.force_login(member(study, "administrator"))
    post(client, "mark_span", samples[0], words="Walrus", scope=scope)
    assert counts("walrus") == left
    assert Sample.objects.get(pk=samples[1].pk).digest != samples[1].digest


def test_approval_outlasts_hiding_more_but_not_uncovering(client, study, samples):
    Sample.objects.update(review="approved")
    client.force_login(member(study, "administrator"))
    client.post(url("redaction_lists"), {"entries": "walrus", "kind": "name"})
    runner.work()
    assert (counts("walrus"), reviews()) == ([0, 0, 0], ["approved"] * 3)
    client.post(url("remove_listed_term", ListedTerm.objects.get().pk))
    runner.work()
    assert (counts("walrus"), reviews()) == ([1, 1, 1], ["pending"] * 3)


@pytest.mark.parametrize(
    ("name", "fields", "message"),
    [
        ("approve_sample", {"digest": "stale"}, "changed while you were reading"),
        ("decide_span", {"start": 0, "end": 5, "keep": "true", "digest": "stale"}, "changed while you were reading"),
        ("decide_span", {"start": 3, "end": 9999}, "not in this text"),
        ("decide_span", {"start": "x"}, "Choose a marked span"),
        ("mark_span", {"words": "pelican"}, "not in this text"),
    ],
)
def test_a_stale_or_faulty_request_is_explained_and_changes_nothing(client, study, samples, name, fields, message):
    client.force_login(member(study, "contributor"))
    assert message in post(client, name, samples[1], **fields).text
    after = Sample.objects.get(pk=samples[1].pk)
    assert (after.redacted, after.review, after.decisions) == (samples[1].redacted, "pending", [])


def test_only_a_site_reviews_its_text_and_only_the_studys_administrators_keep_the_lists(client, study, samples):
    client.force_login(member(study, "administrator", site="North"))
    assert client.get(url("review_sample", samples[2].pk)).status_code == 404
    assert post(client, "mark_span", samples[2], words="walrus").status_code == 404
    assert post(client, "mark_span", samples[0], words="walrus", scope="study").status_code == 404
    assert client.get(url("redaction_lists")).status_code == 404
    client.force_login(member(study, "analyst"))
    assert client.get(url("review")).status_code == 404
    assert counts("walrus") == [1, 1, 1]


def test_an_entry_is_encrypted_and_erased_with_its_source_without_uncovering_others(client, study, samples):
    client.force_login(member(study, "administrator"))
    post(client, "mark_span", samples[0], words="walrus", scope="study")
    with connection.cursor() as cursor:
        cursor.execute("SELECT text FROM studies_listedterm")
        assert b"walrus" not in bytes(cursor.fetchone()[0])
    assert "walrus" not in str(list(AuditEvent.objects.values()))
    samples[0].participant.delete()
    redacting.refresh([samples[2].participant_id])
    assert (ListedTerm.objects.count(), counts("walrus")) == (0, [0])


def test_a_marked_name_stays_replaced_after_an_edit(client, study, samples):
    client.force_login(member(study, "contributor"))
    post(client, "mark_span", samples[2], words="walrus")
    client.post(url("edit_sample", samples[2].pk), {"text": "Much later the walrus left.", "language": "en"})
    runner.work()
    assert (counts("walrus"), counts("Much later")) == ([1, 1, 0], [0, 0, 1])


def test_a_name_that_a_later_upload_tells_is_replaced_in_old_and_new_samples(study, samples):
    factories.upload(study, [{"participant": "N-1", "site": "North", "name": "Walrus", "text": "a walrus again"}])
    assert counts("walrus") == [0, 0, 1, 0]


def test_names_that_five_participants_use_are_offered_for_the_never_list(client, study):
    rows = [{"participant": n, "text": "I saw Susan." + " I saw Rachel." * (n < 4)} for n in range(5)]
    factories.upload(study, rows)
    client.force_login(member(study, "administrator"))
    assert client.get(url("redaction_lists")).context["often"] == [("Susan", 5)]


def test_the_result_does_not_depend_on_how_the_work_is_shared_out(study, monkeypatch):
    rows = [{"participant": "P", "text": f"then the sliffer counted to {n} with Rachel"} for n in range(5)]
    rows.append({"participant": "P", "text": "My name is Sliffer."})
    factories.upload(study, rows)
    together = list(Sample.objects.order_by("pk").values_list("redacted", flat=True))
    Participant.objects.all().delete()
    monkeypatch.setattr(batches, "FEWEST_SAMPLES", 1)
    factories.upload(factories.study("Other"), rows)
    assert list(Sample.objects.order_by("pk").values_list("redacted", flat=True)) == together
    assert counts("sliffer") == [0] * 6


def test_the_command_gives_redacted_text_and_spans_over_the_original(tmp_path):
    path, output = tmp_path / "texts.jsonl", io.StringIO()
    path.write_text('{"text": "Susan met Rachel."}\n\n{"text": ""}\n')
    call_command("redact", path, "--language", "English", "--never", "susan", stdout=output)
    first, second = map(json.loads, output.getvalue().splitlines())
    assert (first["spans"], second) == ([[10, 16, "name"]], {"text": "", "spans": []})
    assert first["text"].startswith("Susan met ")
    assert "Rachel" not in first["text"]


@pytest.mark.parametrize("line", [b"Susan", b'{"text": 3}', b'["text"]', b'{"text": "\xe9"}', b'{"text": "\\ud800"}'])
def test_the_command_names_a_faulty_line(tmp_path, line):
    (tmp_path / "texts.jsonl").write_bytes(b'{"text": "Hello."}\n' + line)
    with pytest.raises(CommandError, match="line 2: each line must be a JSON object"):
        call_command("redact", tmp_path / "texts.jsonl", "--language", "en")


@pytest.mark.slow
def test_a_review_by_keyboard_alone(loquela, page, screenshot, tmp_path):
    story = (
        "Susan took the ladder to the shed 😀 and um the the cat was up the tree.\n"
        "It reminds me of my sister Philippa in Aberystwyth, who went to Mill School with Zorblat.\n"
        "We called her pickle. You can ring her on 020 7946 0321, or write to 14 Orchard Lane, Thornbury."
    )
    rows = [{"participant": f"P{n}", "story": "Cat", "text": f"Susan climbed {n} steps."} for n in range(5)]
    (tmp_path / "synthetic.csv").write_bytes(table([*rows, {"participant": "Q", "story": "Cat", "text": story}]).read())
    page.goto(loquela.serve()[1])
    admin = loquela.python("from accounts.models import User; print(User.objects.get().email)")
    loquela("ingest", "pilot", tmp_path / "synthetic.csv", "--language", "en", "--admin", admin)
    page.goto(page.url.split("/studies")[0].rstrip("/") + url("redaction_lists"))
    screenshot("redaction-lists")
    page.get_by_role("link", name="Review", exact=True).click()
    screenshot("review-queue")
    page.get_by_role("link", name="Start with the riskiest").press("Enter")
    result = page.locator("#redacted .passage")
    expect(page.locator("#chosen")).to_contain_text("Susan")
    page.keyboard.press("3")
    page.keyboard.press("r")
    expect(page.locator("#chosen")).to_contain_text("Philippa")
    page.keyboard.press("a")
    expect(page.locator("#chosen")).to_contain_text("Aberystwyth")
    page.keyboard.press("k")
    expect(page.locator("#chosen")).to_contain_text("Philippa")
    page.keyboard.press("m")
    page.keyboard.type("pickle\n")
    expect(result).not_to_contain_text("pickle")
    expect(result).to_contain_text("Susan took")
    screenshot("review-sample")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("link", name="5 waiting")).to_be_visible()
    expect(page.locator("#original")).to_contain_text("Susan climbed")


@pytest.mark.parametrize(
    ("marked", "first", "other"),
    [
        ("Will", "I like it when Will sings.", "Will came later."),
        ("hope", "we saw hope today", "then hope left"),
        ("will", "we saw will today", "then will left"),
    ],
)
def test_a_new_doubt_takes_back_an_approval(client, study, marked, first, other):
    factories.upload(study, [{"participant": "A", "text": text} for text in (first, other, "The walrus sang.")])
    Sample.objects.update(review="approved")
    client.force_login(member(study, "contributor"))
    post(client, "mark_span", Sample.objects.order_by("pk").first(), words=marked)
    shown = [s.redacted for s in Sample.objects.filter(review="approved")]
    assert ([text for text in shown if marked in text], "The walrus sang." in shown) == ([], True)


def test_an_approval_is_refused_if_a_doubt_came_up_meanwhile(client, study):
    factories.upload(study, [{"participant": "A", "text": text} for text in ("we saw hope today", "then hope left")])
    first, other = Sample.objects.order_by("pk")
    client.force_login(member(study, "contributor"))
    post(client, "mark_span", first, words="hope")
    post(client, "approve_sample", other, doubts=0)
    assert reviews() == ["pending", "pending"]


def test_words_that_were_typed_and_not_marked_go_with_the_approval(client, study, samples):
    client.force_login(member(study, "contributor"))
    post(client, "approve_sample", samples[0], words="wallrus", queue="")
    assert reviews()[0] == "pending"
    post(client, "approve_sample", samples[0], words="walrus", queue="")
    assert (reviews()[0], counts("walrus")) == ("approved", [0, 0, 1])
