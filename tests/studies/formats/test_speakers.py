"""The participant is chosen for each file, and whatever is unclear is asked."""

import io
from functools import partial

import pytest

from studies.formats.files.sources import Source
from studies.formats.reading import Reading
from studies.formats.records import Record
from studies.formats.values.mapping import Mapping
from tests.studies.formats.files import read, workbook

QUESTIONS = ["Where did you go?", "Who came along?", "Was it far?", "And then?"]
ANSWERS = [
    "We walked up to the old mill.",
    "My sister and her two dogs.",
    "Not far at all.",
    "We had soup and went home.",
]
SAID = "\n".join(ANSWERS)


def interview(asker, teller):
    return "".join(f"{asker}: {asked}\n{teller}: {told}\n" for asked, told in zip(QUESTIONS, ANSWERS, strict=True))


SWAPPED = {"a.txt": interview("Speaker 1", "Speaker 2"), "b.txt": interview("Speaker 2", "Speaker 1")}


def texts(files, **mapping):
    records, problems = read(files, **mapping)
    return {record.participant: record.text for record in records}, [p.file for p in problems if p.question]


def understood(files, remembered=None, **mapping):
    sources = [Source(name, len(text), partial(io.BytesIO, text.encode())) for name, text in files.items()]
    with Reading(sources, Mapping(**mapping), remembered) as reading:
        records = [item for item in reading.samples() if isinstance(item, Record)]
    return reading.understood, {record.participant: record.text for record in records}


def test_numbered_speakers_are_asked_about_with_their_shares_and_first_words():
    shown, records = understood(SWAPPED)
    assert (records, shown.open_casts, [cast.likely for cast in shown.casts]) == ({}, 2, ["Speaker 2", "Speaker 1"])
    asker, teller = shown.casts[0].voices
    assert (asker.share, teller.share, asker.opening) == (0.34, 0.66, " ".join(QUESTIONS))


@pytest.mark.parametrize("answer", [{"speakers": ["Speaker 2"]}, {"interviewers": ["Speaker 1"]}])
def test_one_answer_for_all_files_does_not_give_the_interviewer_where_the_numbers_swap(answer):
    assert texts(SWAPPED, **answer) == ({"a": SAID}, ["b.txt"])


@pytest.mark.parametrize("answers", [["likely"], ["a.txt=Speaker 2", "b=speaker 1"], ["Speaker 2", "b.txt=Speaker 1"]])
def test_each_file_may_have_its_own_answer(answers):
    assert texts(SWAPPED, speakers=answers) == ({"a": SAID, "b": SAID}, [])


@pytest.mark.parametrize("content", [interview("Interviewer", "Participant"), SAID])
def test_a_speaker_whom_no_file_has_is_an_error(content):
    records, (problem,) = read({"a.txt": content}, speakers=["Tom"])
    assert (records, problem.notice, 'speaker "Tom"' in problem.message) == ([], False, True)


def test_a_named_speaker_costs_no_monologue_beside_the_interviews():
    assert texts({"a.txt": SAID, "b.txt": interview("Ines", "Tom")}, speakers=["Tom"]) == ({"a": SAID, "b": SAID}, [])


def test_a_remembered_answer_is_marked_and_used_only_where_it_fits():
    shown, records = understood(SWAPPED | {"c.txt": SAID}, Mapping(speakers=["Speaker 2"]))
    assert (records, [cast.reason for cast in shown.casts]) == ({"a": SAID, "c": SAID}, ["remembered", ""])


def test_a_speaker_with_the_files_id_is_the_participant_but_a_mere_number_is_not():
    assert texts({"1042.txt": interview("Ines Quill", "1042 iPad")}) == ({"1042": SAID}, [])
    assert texts({"1.txt": interview("1", "2")}) == ({}, ["1.txt"])


def test_a_patient_who_is_a_doctor_is_not_ruled_out_in_silence():
    assert texts({"a.txt": interview("Ines", "Dr Vane")}) == ({}, ["a.txt"])


def test_answers_without_a_label_are_not_the_interviewers_and_can_be_chosen():
    files = {"a.txt": interview("Ines", "x").replace("x: ", "")}
    assert texts(files) == ({}, ["a.txt"])
    assert texts(files, speakers=["unlabelled"]) == ({"a": SAID}, [])


def test_a_third_voice_is_left_out_but_a_colon_in_speech_is_kept():
    typed = f"{interview('Interviewer', 'Participant')}First: we ate.\nShe told Walter: Go.\nMarta: He forgets.\n"
    (record,), _ = read({"a.txt": typed})
    assert (record.text, '"Marta"' in record.notices[0]) == (f"{SAID} First: we ate. She told Walter: Go.", True)


@pytest.mark.parametrize("joint", ["\n", " "])
def test_a_cell_may_hold_an_interview(joint):
    rows = [["id", "text"], [1, interview("Interviewer", "Participant").replace("\n", joint)], [2, "Plain: no more."]]
    assert texts({"t.xlsx": workbook(data=rows)}) == ({"1": SAID, "2": "Plain: no more."}, [])


@pytest.mark.parametrize(
    "post",
    [
        "Me: I like it here.\nGovernment: Stay home.\nMe: I must go out.",
        "Question: why do I wake so early?",
        "Subject: Holidays\n\nDear all,\nSummer is too long.",
        "7:30 woke up\n8:15 ate\n9:00 left",
        "Pros: cheap\nCons: slow",
        "- eggs\n- milk\n- tea\n- jam",
    ],
)
def test_a_post_that_quotes_or_lists_is_prose(post):
    assert texts({"t.xlsx": workbook(data=[["id", "text"], [1, post]])}) == ({"1": post}, [])


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("We left at 00:00:03 and it rained.\nThen at 00:00:09 it stopped.", "times"),
        ("<p>We left.</p>\n<p>It rained.</p>", "markup"),
        ("a1\t71\tWe left.\na2\t64\tIt rained.", "table"),
        ("We left.\nIt rained.\nTranskript erstellt mit Diktat Pro", "closing line"),
        ("[2-9] Ines: Go on\n[9-12] Tom: We left\n[12-14] Ines: Right\n[14-20] Tom: It rained", "label"),
        (interview("x", "x").replace("x: ", "") + "Did you sleep?\nI did.", "interviewer's"),
        ("Where to? (Ines)\nUp the hill (Tom)\nWhy? (Ines)\nFor the view (Tom)", "label"),
        ("Ines Where to?\nTom Up the hill.\nInes Why?\nTom For the view.", "label"),
    ],
)
def test_what_speech_does_not_contain_is_a_question_that_the_user_can_overrule(typed, cause):
    records, (problem,) = read({"a.txt": typed})
    assert (records, problem.question, cause in problem.message) == ([], True, True)
    assert read({"a.txt": typed}, speakers=["a.txt=all"])[0][0].text.split() == typed.split()


@pytest.mark.parametrize(
    "closing",
    [
        "Ines Quill hat die Aufzeichnung beendet",
        "Meeting ended after 00:12:02 👋",
        "(Transcribed by Acme. Go further.)",
    ],
)
def test_a_programs_closing_line_is_no_speech(closing):
    typed = interview("Ines Quill", "Tom Vane") + closing
    assert texts({"a.txt": typed}, speakers=["Tom Vane"]) == ({"a": SAID}, [])


def test_times_of_day_are_not_taken_for_times_in_the_recording():
    (record,), _ = read({"a.txt": "[Interviewer] 14:02:05\nWell?\n[Participant] 14:02:09\nWe left."})
    assert (record.text, [turn.start for turn in record.turns]) == ("We left.", [None, None])


def test_the_interviewer_is_one_code_wherever_the_name_stands():
    files = {
        "1.txt": interview("Dr Ines Quill", "Participant"),
        "2.txt": f"ID: 2\nInterviewer: Ines Quill\n{interview('I', 'P')}",
        "3.txt": interview("I", "P"),
        "4.txt": interview("I", "P"),
        "5.txt": interview("Interviewer", "P"),
        "people.csv": 'id,examiner\n3,"Quill, Ines"\n4,ra2\n',
    }
    codes = [record.interviewer for record in read(files)[0] if record.text]
    assert (len(set(codes[:3])), codes[3:], "quill" in codes[0].lower()) == (1, ["RA2", ""], False)
