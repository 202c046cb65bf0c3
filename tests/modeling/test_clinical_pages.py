"""From CHAT files to what a paper needs: like-with-like differences, norms, Table 1 and change across visits."""

import csv
import io
import re
import zipfile

import docx
import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from features import pooling, tasks, word_lists
from features.models import CachedValue
from features.registry import MEASURE_SETS
from loquela.example import voices
from modeling.measures import norms, table_one
from studies import access, consent
from studies.models import Sample
from tests import factories
from tests.factories import member
from tests.features.speech.sounds import vowel
from tests.modeling.test_measures_page import charts, opened, read

LANGUAGE_SAMPLE = MEASURE_SETS["language-sample"]


def chat(age, group, stories, gender="female", header=""):
    """Synthetic. Each story is a list of utterances' lengths."""
    lines = [
        "@Begin",
        "@Participants:\tCHI Target_Child",
        f"@ID:\teng|x|CHI|{age}|{gender}|{group}||Target_Child|||",
        header,
    ]
    for name, lengths in stories.items():
        lines.append(f"@G:\t{name}")
        for length in lengths:
            lines += [f"*CHI:\t{'dog ' * length}.", f"%mor:\t{'n|dog ' * length}."]
    return "\n".join(lines) + "\n"


def upload(study, files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as out:
        for name, content in files.items():
            out.writestr(name, content)
    return factories.upload(study, archive.getvalue(), name="files.zip")


@pytest.fixture
def children(study):
    """MLU is age + 1 in controls and 2 less in the older patients, so the groups' plain means are equal."""
    rng, files = np.random.default_rng(0), {}
    for number in range(32):
        is_patient, age = number % 2, 3 + number // 2 * 0.4 + 2 * (number % 2)
        lengths = rng.normal(age + 1 - 2 * is_patient, 1, 8).round().clip(1).astype(int).tolist()
        stories = {"Frog": lengths[:6], "Bus": lengths[6:]}
        gender = ("female", "male")[number // 2 % 2] if number else ""
        files[f"c{number}.cha"] = chat(
            f"{int(age)};{int(age % 1 * 12)}.", ("Control", "SLI")[is_patient], stories, gender
        )
    upload(study, files)
    return study


def mlu(page):
    return next(entry for entry in page.context["page"] if entry["measure"] == "mlu_words")


def test_groups_are_compared_at_equal_ages_and_the_page_says_only_what_was_done(client, children):
    client.force_login(member(children, "analyst"))
    page = opened(client, children, adjust=["transcriber"], measure="mlu_words")
    text = " ".join(page.content.decode().split())
    assert page.context["form"].measures is LANGUAGE_SAMPLE
    assert mlu(page)["difference"] == pytest.approx(-2, abs=0.4)
    assert "after adjusting for age." in text
    assert "no adjustment for transcriber" in text
    assert not mlu(opened(client, children, hold="ticked"))["found"]
    layout = charts(page)[1]["layout"]
    assert layout["yaxis"]["title"]["text"] == "MLU in words"
    assert layout["xaxis"]["ticktext"] == ["Control<br>n = 16", "SLI<br>n = 16"]
    assert re.match(r"SLI against Control: g = -\d", layout["title"]["text"])
    address = reverse("download_differences", args=[children.slug])
    row = read(client.get(address, {"adjust": "transcriber", "without": "Bus"}))[0]
    assert (row["adjusted_for"], row["filter_stories_left_out"]) == ("age", "Bus")
    assert [entry["measure"] for entry in opened(client, children, q="mlu WORDS").context["page"]] == ["mlu_words"]
    ages = client.get(children.get_absolute_url()).context["ages"]
    assert [round(line.mean) for line in ages] == [6, 8]


def test_groups_that_share_no_age_are_not_compared(client, study):
    upload(study, {f"c{n}.cha": chat(f"{3 + 4 * (n % 2)};{n}.", "AB"[n % 2], {"S": [2 + n % 5]}) for n in range(12)})
    client.force_login(member(study, "analyst"))
    assert "cannot separate language from age" in opened(client, study).content.decode()
    assert opened(client, study, hold="ticked").context["tests"] > 0


def test_a_persons_value_pools_their_utterances_and_no_word_is_cached(client, study):
    first = (
        chat("4;0.", "A", {"One": [2, 2, 2], "Two": [6]})
        + "*CHI:\tZebulon [* Zebulon] ran . [+ bch]\n%mor:\tn:prop|Zebulon v|run .\n"
    )
    upload(study, {"a.cha": first})
    client.force_login(member(study, "analyst"))
    opened(client, study)
    samples = tasks.usable(study.pk, LANGUAGE_SAMPLE.extractors)
    (row,) = pooling.by_visit(study.pk, samples, LANGUAGE_SAMPLE).values()
    assert (row["utterances"], row["mlu_words"], row["total_words"], row["different_words"]) == (5, 2.8, 14, 3)
    (row,) = pooling.by_visit(study.pk, samples, LANGUAGE_SAMPLE, ["BCH"]).values()
    assert (row["utterances"], row["mlu_words"]) == (4, 3)
    assert not re.search("zebulon|dog|bch", str(list(CachedValue.objects.values_list("value"))), re.IGNORECASE)


def test_an_unmarked_thing_is_zero_only_for_a_transcriber_who_marks_it(client, study):
    plain, mazed = chat("4;0.", "A", {"S": [3]}, header="@Transcriber:\t{}"), "*CHI:\tdog [/] dog .\n%mor:\tn|dog .\n"
    upload(study, {"a.cha": plain.format("T1") + mazed, "b.cha": plain.format("T1"), "c.cha": plain.format("T2")})
    client.force_login(member(study, "analyst"))
    opened(client, study)
    rows = pooling.by_sample(study.pk, Sample.objects.all(), LANGUAGE_SAMPLE)
    assert [row["maze_words"] for row in rows.values()] == [20, 0, "The transcriber does not mark this"]


@pytest.mark.slow
def test_norms_score_people_within_the_controls_ages_only(client, children):
    client.force_login(member(children, "analyst"))
    page = opened(client, children, "measures_norms", measure="mlu_words")
    controls, patients = page.context["shown"].cells
    assert (controls.people, patients.people) == (16, 11)
    assert abs(controls.mean) < 0.3 < 2 < -patients.mean
    assert page.context["shown"].unscored == {"Outside the controls' ages": 5}
    assert charts(page)[0]["data"][0]["fill"] == "toself"
    assert (
        opened(client, children, "measures_norms", also="gender")
        .context["summary"]
        .description.endswith("age and gender")
    )

    patient = children.participants.filter(group__name="SLI").order_by("age").first()
    (visit,) = opened(client, children, "participant_profile", patient.code).context["profile"]
    line = next(line for line in visit.lines if line.label == "MLU in words")
    samples = tasks.usable(children.pk, LANGUAGE_SAMPLE.extractors)
    rows = pooling.by_visit(children.pk, samples, LANGUAGE_SAMPLE)
    own = patient.visits.get().pk
    assert line.value == rows[own]["mlu_words"]
    assert line.z == pytest.approx(norms.z_rows(children, samples, LANGUAGE_SAMPLE, rows, "visit")[own]["mlu_words"])
    by_sample = norms.z_rows(
        children, samples, LANGUAGE_SAMPLE, pooling.by_sample(children.pk, samples, LANGUAGE_SAMPLE)
    )
    assert all(by_sample[sample.pk]["mlu_words"] < 0 for sample in patient.samples.all())

    table = SimpleUploadedFile("published.csv", b"measure,age_from,age_to,mean,sd\nMLU in words,3,9,5,2\n")
    client.post(reverse("upload_norms", args=[children.slug]), {"file": table})
    assert charts(opened(client, children, "measures_norms", norms="table"))
    (visit,) = opened(client, children, "participant_profile", patient.code, norms="table").context["profile"]
    assert [each.z for each in visit.lines if each.z is not None] == [(line.value - 5) / 2]


def test_table_one_counts_the_missing_and_downloads_in_three_formats(client, children):
    children.groups.filter(name="SLI").update(name="=SLI & 100%")
    client.force_login(member(children, "analyst"))
    address = reverse("download_table_one", args=[children.slug])
    rows = list(csv.reader(io.StringIO(client.post(address, {"format": "csv"}).content.decode("utf-8-sig"))))
    ages = [
        np.array(children.participants.filter(group=group).values_list("age", flat=True))
        for group in children.groups.all()
    ]
    difference = abs(ages[0].mean() - ages[1].mean()) / np.sqrt(np.mean([each.var(ddof=1) for each in ages]))
    assert rows[0] == ["Characteristic", "Control", "'=SLI & 100%", "All", "SMD"]
    assert rows[2][1::3] == [f"{ages[0].mean():.1f} ({ages[0].std(ddof=1):.1f})", f"{difference:.2f}"]
    assert rows[3][:3] == ["Range", "3 to 9", "5 to 11"]
    assert rows[4][4] == f"{(0.5 - 7 / 15) / np.sqrt((0.25 + 56 / 225) / 2):.2f}"
    assert rows[5:] == [
        ["female", "7 (47%)", "8 (50%)", "15 (48%)", ""],
        ["male", "8 (53%)", "8 (50%)", "16 (52%)", ""],
        ["Missing", "1", "0", "1", ""],
    ]
    word = docx.Document(io.BytesIO(client.post(address, {"format": "docx"}).content)).tables[0]
    assert [[cell.text for cell in row.cells] for row in word.rows][1:] == rows[1:]
    assert r" & Control & =SLI \& 100\% & All & SMD \\" in client.post(address, {"format": "tex"}).content.decode()
    assert children.exports.filter(kind="Table 1").count() == 3
    assert "9 to 11" in client.get(reverse("table_one", args=[children.slug]), {"youngest": 9}).content.decode()

    masked = table_one.build(children, children.participants.all(), masked=True)
    assert [line.cells[0] for line in masked.lines if line.label in ("Range", "female")] == ["7 (47%)"]


@pytest.mark.slow
def test_change_is_told_for_each_group_and_any_pair_of_visits(client, study):
    rng = np.random.default_rng(0)
    rows = [
        {"participant": f"p{n}", "group": ("Control", "Patient")[n % 2], "visit": f"V{visit}", "story": "S"}
        | {"text": "dog " * int(20 + n + rng.integers(3) + 15 * (n % 2) * (visit == 3)) + "."}
        for n in range(10)
        for visit in (1, 2, 3)
    ]
    factories.upload(study, rows)
    client.force_login(member(study, "analyst"))
    query = {"set": "lexicon", "start": "V1", "end": "V3"}
    page = opened(client, study, "measures_further", "change", **query)
    assert "none of 1 measure change in Control; 1 of 1 measure changes in Patient." in " ".join(
        page.content.decode().split()
    )
    (figure,) = charts(page)
    assert [len(trace["x"]) for trace in figure["data"]] == [20, 20, 3, 3]
    first, _ = read(opened(client, study, "measures_further", "change", download=1, **query))
    assert (first["group"], first["filter_to"], float(first["difference"])) == (
        "Patient",
        "V3",
        pytest.approx(15, abs=1.5),
    )
    assert opened(client, study, "measures_further", "change", set="lexicon").context["found"] == 0
    assert "a single site" in opened(client, study, "measures_further", "sites", set="lexicon").content.decode()


@pytest.mark.slow
def test_a_declared_word_list_is_no_prose(client, study):
    told = {"animals": "cat, dog, polar bear, cat", "picture": "The boy is on the stool and he is about to fall."}
    factories.upload(study, [{"participant": "1", "story": story, "text": text} for story, text in told.items()])
    study.stories.filter(name="animals").update(word_list=True)
    client.force_login(member(study, "analyst"))
    for key, name, value in (("word-list", "items", 4), ("language-sample", "total_words", 12)):
        opened(client, study, set=key)
        assert [row[name] for row in pooling.by_sample(study.pk, Sample.objects.all(), MEASURE_SETS[key]).values()] == [
            value
        ]


@pytest.mark.slow
def test_a_story_that_looks_like_a_list_needs_attention_until_it_is_declared(study):
    told = {"animals": "cat, dog, polar bear, lion " * 10, "picture": "The boy is on the stool. " * 10}
    factories.upload(study, [{"participant": "1", "story": story, "text": text} for story, text in told.items()])
    rights = access.to(member(study, "administrator"), study.slug)
    assert [item.text for doubts in word_lists.undeclared(rights) for item in doubts.items] == ["animals"]
    study.stories.filter(name="animals").update(word_list=True)
    assert [doubts.count for doubts in word_lists.undeclared(rights)] == [0]


@pytest.mark.slow
def test_timing_listens_only_to_those_who_consent_to_it(client, study):
    turns = "start,end,speaker,text\n0,1,Participant,one two\n1.5,2.5,Participant,three\n"
    sound = voices.wav(np.concatenate([vowel(seconds=1), np.zeros(voices.RATE // 2), vowel(seconds=1)]))
    upload(study, {"a.csv": turns, "a.wav": sound, "b.csv": turns, "b.wav": sound, "c.wav": sound})
    for person in study.participants.all():
        if person.local_id != "b":
            consent.record(person, "given", ["voice"], None)
    client.force_login(member(study, "analyst"))
    for key, name, expected in (
        ("timing", "timing_source", {"a": "Sound", "b": "Turn times", "c": "Sound"}),
        ("voice", "pitch_median_hz", pytest.approx({"a": 120, "c": 120}, abs=1)),
    ):
        measures = MEASURE_SETS[key]
        assert "job" not in opened(client, study, set=key).context
        rows = pooling.by_sample(study.pk, tasks.usable(study.pk, measures.extractors), measures)
        assert {Sample.objects.get(pk=pk).participant.local_id: row[name] for pk, row in rows.items()} == expected


def tellers(study, stories_of):
    """Both groups talk alike, and everyone's utterances are longer in the story Bus."""
    rng, files = np.random.default_rng(0), {}
    for number in range(24):
        group = ("Control", "SLI")[number % 2]
        stories = {name: (rng.integers(2, 5, 6) + 6 * (name == "Bus")).tolist() for name in stories_of[group]}
        files[f"c{number}.cha"] = chat("5;0.", group, stories)
    upload(study, files)


@pytest.mark.parametrize("role", ["analyst", "reviewer"])
def test_a_story_that_one_group_did_not_tell_does_not_pass_for_a_difference(client, study, role):
    tellers(study, {"Control": ["Frog", "Bus"], "SLI": ["Frog"]})
    client.force_login(member(study, role))
    page = opened(client, study)
    assert mlu(page)["difference"] == pytest.approx(0, abs=0.4)
    assert "Left out, because not every group gave it: Bus." in page.text
    plain = mlu(opened(client, study, hold="ticked"))["difference"]
    assert plain == pytest.approx(-3 if role == "analyst" else 0, abs=0.4)


def test_groups_that_told_different_stories_cannot_be_separated_from_them(client, study):
    tellers(study, {"Control": ["Bus"], "SLI": ["Frog"]})
    client.force_login(member(study, "analyst"))
    assert "cannot separate language from the stories told" in opened(client, study).text
