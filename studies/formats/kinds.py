"""What a file is, told from its name and its first lines."""

import re
from collections.abc import Callable

from studies.formats.files import recordings
from studies.formats.files.sources import Source
from studies.formats.records import Unreadable
from studies.formats.tables import grids, labels, redcap
from studies.formats.transcripts import documents, elan, subtitles, textgrid, whisper
from studies.formats.transcripts.coded import chat, salt
from studies.formats.transcripts.transcript import Transcript
from studies.formats.values import columns
from studies.formats.values.mapping import Mapping

TABLE, LABELS, RECORDING, TIMELINE, OTHER = "Table", "Labels", "Recording", "Timeline", "Other"
# From the richest to the poorest, for a tool that writes one transcript in several formats.
TRANSCRIPTS: dict[str, tuple[str, Callable[[Source], Transcript]]] = {
    ".cha": ("CHAT", chat.read),
    ".slt": ("SALT", salt.read),
    ".eaf": ("ELAN", elan.read),
    ".textgrid": ("TextGrid", textgrid.read),
    ".json": ("Whisper", whisper.read),
    ".vtt": ("WebVTT", subtitles.read),
    ".srt": ("SRT", subtitles.read),
    ".docx": ("Word", documents.read_word),
    ".txt": ("Plain text", documents.read_text),
}
# TalkBank starts the names of a corpus's side files with 0.
_ABOUT_THE_DATA = re.compile(
    r"(?i)0{0,2}[_-]?(?:read[ _-]?me|licen[cs]e|copying|changelog|leeme|leiame).*|metadata|citation|manifest|"
    r"(?:md5|sha\d+)sums|0{1,2}(?:types|metadata|demo|info|notes|docs?|files|ids|errors)\w*"
)
# A text file that starts so is in that format.
_OPENINGS = {
    ".cha": re.compile(r"@(?:UTF8|Begin|PID|Font|Window|Languages|Participants)\b|\*[A-Z\d]{3}:\t"),
    ".slt": re.compile(r"\$ ?[A-Z]\w*(?:, ?[\w ]+)* *\n"),
    ".vtt": re.compile(r"WEBVTT|\d+ *\n\d+:\d\d:\d\d,\d+ --> "),
    ".textgrid": re.compile(r'File type = "ooTextFile'),
    ".json": re.compile(r'\{\s*"\w+" ?:'),
}
_DAIC_FEATURES = re.compile(r"_(?:COVAREP|FORMANT|CLNF_\w+)$")
_CONVERTIBLE = {".doc", ".rtf", ".odt", ".pdf", ".numbers", ".rar", ".7z", ".gz", ".tar"}
_KINDS = "CSV, TSV, xlsx, ods, SPSS, Stata, JSON, txt, docx, CHAT, SALT, TextGrid, ELAN, WebVTT, SRT, XML or zip"


def of(source: Source, mapping: Mapping, *, beside_timelines: bool) -> str:
    """One of the kinds above, or the name of a transcript's format."""
    suffix, flagged = source.suffix, source.name in mapping.participants
    described = _ABOUT_THE_DATA.fullmatch(source.stem) and suffix not in grids.SUFFIXES - {".json"}
    if (described and not flagged) or _DAIC_FEATURES.search(source.stem):
        return OTHER
    if suffix in _CONVERTIBLE:
        raise Unreadable(f"{suffix} files cannot be read. Save it as {_KINDS}; or a recording as WAV or FLAC.")
    if suffix not in {*TRANSCRIPTS, *grids.SUFFIXES, *recordings.SUFFIXES, ".xml"}:
        return TABLE if flagged else OTHER
    if not source.size:
        raise Unreadable("the file is empty. Export it again, or leave it out.")
    if suffix in recordings.SUFFIXES:
        return RECORDING
    if suffix == ".xml":
        return TIMELINE
    may_label = suffix in (".txt", ".csv", ".tsv") and (beside_timelines or flagged)
    if may_label and labels.are_in(source, beside_timelines) and not _starts_with_header(source, mapping):
        return LABELS
    if suffix == ".txt" and (flagged or _starts_with_header(source, mapping)):
        return TABLE
    if suffix == ".txt" and beside_timelines and re.search(r"writings|truth|golden", source.stem):
        return OTHER
    if suffix in TRANSCRIPTS and (suffix != ".json" or whisper.is_whisper(source)):
        return TRANSCRIPTS[format_of(source)][0]
    return TABLE


def format_of(source: Source) -> str:
    """The key in TRANSCRIPTS."""
    if source.suffix != ".txt":
        return source.suffix
    with source.lines() as file:
        opening = file.read(300).lstrip()
    return next((suffix for suffix, pattern in _OPENINGS.items() if pattern.match(opening)), ".txt")


def read_transcript(source: Source) -> Transcript:
    return TRANSCRIPTS[format_of(source)][1](source)


def header_fit(mapping: Mapping, cells: list[str]) -> int:
    """How many of these cells are known as headers."""
    known = {*map(columns.key, mapping.columns), *redcap.OWN_HEADERS}
    return sum(columns.role_of(cell) in columns.FIELDS or columns.key(cell) in known for cell in set(cells) if cell)


def _starts_with_header(source: Source, mapping: Mapping) -> bool:
    """Excel saves tab-separated tables as .txt."""
    with source.lines() as file:
        rows = [re.split(r"[\t,;|]", line) for line in file.read(2000).split("\n")[:6]]
    for cells in rows:
        if all(len(cell.split()) < 6 and ":" not in cell for cell in cells) and header_fit(mapping, cells) > 1:
            roles = set(columns.roles(cells, mapping.columns))
            if roles & {"participant", "speaker"} or ("text" in roles and len(cells) > 2):
                return True
    return False
