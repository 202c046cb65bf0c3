"""A small synthetic file of each format, and ways to read them."""

import io
import json
import zipfile
from functools import partial

import openpyxl

from studies.formats.files.sources import Source
from studies.formats.reading import Reading
from studies.formats.records import Record
from studies.formats.values.mapping import Mapping


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def workbook(merged=(), **sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(content)
    return content.getvalue()


def ods(*rows):
    """Each row is the XML of its cells, and how often it is repeated."""
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    body = "".join(f'<table:table-row table:number-rows-repeated="{n}">{cells}</table:table-row>' for cells, n in rows)
    sheet = f'<office:spreadsheet><table:table table:name="data">{body}</table:table></office:spreadsheet>'
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"<office:document-content {spaces}><office:body>{sheet}</office:body>"
            "</office:document-content>",
        }
    )


def ods_cells(*texts, after=0):
    gap = f'<table:table-cell table:number-columns-repeated="{after}"/>' if after else ""
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    return gap + "".join(map(cell.format, texts))


def word(*paragraphs):
    return word_body("".join(f"<w:p><w:r><w:t>{paragraph}</w:t></w:r></w:p>" for paragraph in paragraphs))


def word_body(body, part="word/document.xml"):
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    return zipped({part: f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>'})


def erisk(person, *texts):
    writings = "".join(
        f"<WRITING>\n<TITLE>  </TITLE><DATE> 2020-01-{28 - day:02} 10:00:00 </DATE><INFO> reddit post </INFO>"
        f"<TEXT> {text} </TEXT></WRITING>\n"
        for day, text in enumerate(texts)
    )
    return f"<INDIVIDUAL>\n<ID>{person}</ID>\n{writings}</INDIVIDUAL>"


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def read(files, **mapping):
    """The records and the problems."""
    sources = [Source(name, len(as_bytes(data)), partial(io.BytesIO, as_bytes(data))) for name, data in files.items()]
    with Reading(sources, Mapping(**mapping)) as reading:
        found = [*reading.contents.problems, *reading.contents.details, *reading.samples()]
    return [each for each in found if isinstance(each, Record)], [
        each for each in found if not isinstance(each, Record)
    ]


# In each of these the interviewer asks "What happened?", and the participant answers in two turns.
ANSWER = "The dog ran.\nIt came back."
CHAT_HEADER = (
    "@UTF8\n@Begin\n@Languages:\teng\n@Participants:\tCHI Perpetua Target_Child, INV Investigator\n"
    "@ID:\teng|made-up|CHI|7;06.|female|SLI||Target_Child|||\n@Comment:\tDiagnosed at five\n"
)
VTT = (
    "WEBVTT\n\n1\n00:00:00.000 --> 00:00:01.000\n{0}What happened?\n\n2\n00:01.000 --> 00:02.500\n{1}The dog\nran.\n\n"
)
VTT += "3\n00:00:03.000 --> 00:00:04.000\n{1}It came back.\n"
_TURNS = [
    ("Interviewer", 0, 1, "What happened?"),
    ("Participant", 1, 2.5, "The dog ran."),
    ("Participant", 3, 4, "It came back."),
]
TRANSCRIPTS = {
    "chat.cha": CHAT_HEADER + "*INV:\tWhat happened ? \x150_1000\x15\n*CHI:\tThe dog\n\tran . \x151000_2500\x15\n"
    "%mor:\tdet|the\n*CHI:\tIt came back . \x153000_4000\x15\n@End\n",
    "salt.slt": "$ Child, Examiner\n+ Gender: F\n- 0:00\nE What happened?\n- 0:01\nC The dog ran.\nC It came back.\n",
    "zoom.vtt": VTT.format("Dr Quill: ", "Perpetua Vane: "),
    "teams.vtt": VTT.format("<v Interviewer>", "<v Vane, Perpetua>"),
    "captions.srt": VTT.format("INV: ", "PAR: ").replace("WEBVTT\n\n", "").replace(".000", ",000"),
    "whisper.json": json.dumps(
        {"segments": [dict(zip(("speaker", "start", "end", "text"), turn, strict=True)) for turn in _TURNS]}
    ),
    "300_TRANSCRIPT.csv": "start_time\tstop_time\tspeaker\tvalue\n0\t1\tEllie\tWhat happened?\n"
    "1\t2.5\tParticipant\tThe dog ran. <laughter>\n3\t4\tParticipant\tIt came back.\n",
    "grid.TextGrid": 'File type = "ooTextFile"\nObject class = "TextGrid"\n0\n4\n<exists>\n2\n'
    '"IntervalTier"\n"interviewer"\n0\n4\n1\n0\n1\n"What happened?"\n'
    '"IntervalTier"\n"child"\n0\n4\n3\n1\n2.5\n"The dog ran."\n2.5\n3\n""\n3\n4\n"It came back."\n',
    "elan.eaf": "<ANNOTATION_DOCUMENT><TIME_ORDER>"
    + "".join(f'<TIME_SLOT TIME_SLOT_ID="t{t}" TIME_VALUE="{t * 1000:.0f}"/>' for t in (0, 1, 2.5, 3, 4))
    + "</TIME_ORDER>"
    + "".join(
        f'<TIER TIER_ID="{who}"><ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{start}" TIME_SLOT_REF1="t{start}" '
        f'TIME_SLOT_REF2="t{end}"><ANNOTATION_VALUE>{text}</ANNOTATION_VALUE>'
        "</ALIGNABLE_ANNOTATION></ANNOTATION></TIER>"
        for who, start, end, text in _TURNS
    )
    + "</ANNOTATION_DOCUMENT>",
    "typed.txt": "Interview\nDiagnosis: SLI\nName: Perpetua Vane\n\nInterviewer: What happened?\n"
    "Participant: The dog\nran. [laughs]\nParticipant: It came back.\n",
    "word.docx": word("Examiner: What happened?", "Perpetua: The dog ran.", "Perpetua: It came back."),
}
TABLE = "participant,group,gender,age,date,score,text\n007,AD,F,71.5,2021-03-25,12.5,We went out.\n"
TABLE += '8,control,M,64,2021-04-03,1250,"Él dijo ""no"", y se quedó."\n'
DICTIONARY = (
    '"Variable / Field Name","Form Name","Field Type","Field Label","Choices, Calculations, OR Slider Labels",'
    'Identifier?\nnr,a,text,Number,,\nq1,a,radio,Sex,"0, Female | 1, Male",\nq2,a,text,Carer,,y\nmmse,b,text,MMSE,,\n'
)
OTHERS = {
    "table.csv": TABLE,
    "table.jsonl": '{"id": 8, "text": "We went out.", "age": 64}\n{"id": 9, "text": "No.", "date": "3 May 2020"}\n',
    "table.xlsx": workbook(samples=[["id", "text"], [8, "We went out."]]),
    "table.ods": ods((ods_cells("id", "text"), 1), (ods_cells("8", "We went out."), 1)),
    "list.csv": "id,story,file\n1,Walk,a/take.txt\n2,Party,b/take.txt\n",
    "labels.txt": "subject1 1\nsubject2 0\n",
    "turns.csv": "id,speaker,start,text\n1,INV,0,What happened?\n1,PAR,1,The dog ran.\n",
    "dictionary.csv": DICTIONARY,
    "erisk.xml": erisk("subject1", "First.", "Second."),
    "pan.xml": '<author lang="en"><documents><document><![CDATA[A <b> post]]></document></documents></author>',
    "truth.txt": "pan:::female:::25-34\n",
    "bundle.zip": zipped({"a/1.txt": "We went out.", "b/2.txt": "We stayed."}),
}
