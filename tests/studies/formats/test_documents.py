"""Typed and Word transcripts, in the layouts that people and meeting software give them."""

import pytest

from tests.studies.formats.files import ANSWER, read, word, word_body

ASKED, FIRST, SECOND = "What happened?", *ANSWER.split("\n")


def paragraph(text, style="Normal"):
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>'


def table(*rows):
    cells = ("".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    return word_body(f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>")


@pytest.mark.parametrize(
    "turn",
    [
        "{who}\t{said}",
        "{who} – {said}",
        "[{who}] {said}",
        "{who}\n{said}",
        "{who}： {said}",
        "{n}. {who}: {said}",
        "00:00:0{n} {who}\n{said}",
        "{who} 0:0{n}\n{said}",
        "[{who}] 10:02:0{n}\n{said}",
        "0:0:{n}.0 --> 0:0:{n}.9\n{who}\n{said}",
    ],
)
def test_speakers_are_found_however_they_are_set_off(turn):
    turns = [("Interviewer", ASKED), ("Participant", FIRST), ("Participant", SECOND)]
    typed = "\n".join(turn.format(n=n, who=who, said=said) for n, (who, said) in enumerate(turns, start=1))
    (record,), problems = read({"1.txt": typed})
    assert (record.text, problems) == (ANSWER, [])


@pytest.mark.parametrize(
    "prose", ["I - I went out.\nWell - it rained.\nWell - a bit.", "Mother\nShe was kind.", "1. We went.\n2. We came."]
)
def test_dashes_numbers_and_lone_words_in_prose_make_no_speaker(prose):
    assert read({"1.txt": prose})[0][0].text == prose


def test_what_meeting_software_adds_is_neither_a_speaker_nor_speech():
    opening = ["Interview", "March 1, 2024, 2:00PM", "Dr Quill started transcription", "Dr Quill   0:03", ASKED]
    turns = ["Ana Ruiz   0:10", FIRST, "Dr Quill   0:12", ASKED, "Ana Ruiz   0:14", SECOND]
    (record,), _ = read({"1.docx": word(*opening, *turns, "Dr Quill stopped transcription")})
    assert record.text == ANSWER


def test_a_header_may_hold_unknown_keys_and_the_speakers_names():
    header = "ID: P12\nPlace: Clinic 2\nLength: 12 min\nMMSE: 21\nDiagnosis: AD\n"
    header += "Interviewer: Ines Quill\nParticipant: Perpetua Vane\nRoom: 4\n"
    (record,), problems = read({"1.txt": f"{header}I: {ASKED}\nParticipant: {FIRST}\nParticipant: {SECOND}"})
    assert (record.participant, record.group, record.text, problems) == ("P12", "AD", ANSWER, [])
    assert record.names == ["Ines Quill", "Perpetua Vane"]


def test_a_short_first_answer_is_no_part_of_the_header():
    (record,), _ = read({"1.txt": "Diagnosis: AD\nParticipant: Cinderella\nInterviewer: Go on.\nParticipant: No."})
    assert record.text == "Cinderella\nNo."


def test_headings_moved_text_and_text_boxes_stay_out_of_a_word_files_text():
    moved = f"<w:moveFrom><w:r><w:t>{SECOND}</w:t></w:r></w:moveFrom>"
    box = f"<w:r><w:pict><w:txbxContent>{paragraph('Aphasic')}</w:txbxContent></w:pict></w:r>"
    body = f"{paragraph('Patient with dementia', 'Ttulo1')}<w:p>{moved}{box}</w:p>{paragraph(FIRST)}{paragraph(SECOND)}"
    (record,), _ = read({"1.docx": word_body(body, "word/document2.xml")})
    assert (record.text, record.notices) == (ANSWER, ["its titles and headings were left out."])


def test_a_word_table_is_read_by_its_header_and_a_form_by_its_keys():
    rows = [["No.", "Speaker", "Text", "Notes"], ["1", "INV", ASKED, ""], ["2", "PAR", "71", "seems aphasic"]]
    assert read({"1.docx": table(*rows)})[0][0].text == "71"
    (record,), _ = read({"1.docx": table(["ID:", "P12", "Sex:", "F"], ["0:01", "INV", ASKED], ["0:02", "PAR", FIRST])})
    assert (record.participant, record.gender, record.text) == ("P12", "female", FIRST)
    assert [turn.start for turn in record.turns] == [1, 2]
