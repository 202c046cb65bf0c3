"""Read all the files of an import: tell what each one is, and send it to its reader."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

from studies.formats import (
    chat,
    columns,
    documents,
    elan,
    grids,
    layouts,
    recordings,
    redcap,
    salt,
    subtitles,
    textgrid,
    timelines,
    transcript,
    values,
    whisper,
)
from studies.formats.fields import Fields
from studies.formats.layouts import Layout
from studies.formats.mapping import Mapping, Understanding
from studies.formats.plain_table import Table
from studies.formats.records import Problem, Record, Unreadable, quoted
from studies.formats.sources import Source, TooMuch, Unpacking
from studies.formats.transcript import Transcript
from studies.formats.values import fold

Item = Record | Problem
# Of several transcripts with one name, as Whisper writes them, the earliest here is read.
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
_ABOUT_THE_DATA = re.compile(r"(?i)0?(?:read_?me|licen[cs]e|copying|changelog|leeme|leiame).*|metadata")
_DAIC_FEATURES = re.compile(r"_(?:COVAREP|FORMANT|CLNF_\w+)$")
_CONVERTIBLE = {".doc", ".rtf", ".odt", ".pdf", ".numbers", ".sav", ".dta", ".rar", ".7z", ".gz", ".tar", ".wma"}
_KINDS = "CSV, TSV, xlsx, ods, JSON Lines, txt, docx, CHAT, SALT, TextGrid, ELAN, WebVTT, SRT, Whisper JSON, XML or zip"


class Reading:
    """A context, within which `details` and `samples` may be read any number of times."""

    def __init__(self, sources: Iterable[Source], mapping: Mapping, remembered: Mapping | None = None) -> None:
        """What is `remembered` applies only where it fits these files."""
        self._given, self._asked = sources, mapping
        self.mapping = mapping.over(remembered) if remembered else mapping
        self.understood = Understanding()
        self.problems: list[Problem] = []  # with whole files
        self.details: list[Item] = []  # from participants tables and label files
        self._stack = ExitStack()
        self._tables: list[tuple[Source, Table]] = []
        self._all_tables: list[tuple[Source, Table]] = []  # with those that describe participants
        self._transcripts: list[Source] = []
        self._timelines: list[Source] = []
        self.recordings = recordings.Recordings([])
        self.layout = Layout("{participant}")

    def __enter__(self) -> Self:
        try:
            self._sort(list(Unpacking(self._stack)(self._given)))
            self._choose_layout()
        except Unreadable as error:  # of the import as a whole
            self.problems = [*([] if isinstance(error, TooMuch) else self.problems), error.problem("")]
            self.details, self._tables, self._transcripts, self._timelines = [], [], [], []
            self.recordings = recordings.Recordings([])
        except BaseException:
            self._stack.close()
            raise
        return self

    def __exit__(self, *_: Any) -> None:
        self._stack.close()

    @property
    def has_samples(self) -> bool:
        """Whether any file is there for its samples. A REDCap export is there for its people."""
        tables = any(not table.is_redcap for _, table in self._tables)
        return tables or bool(self._transcripts or self._timelines or self.recordings.named)

    def samples(self) -> Iterator[Item]:
        self.understood.speakers.clear()
        self.recordings.claimed.clear()
        for _, table in self._all_tables:
            table.describe(self.understood)
        stems = Counter(recordings.stem_of(source.stem) for source in self._by_path())
        for source, table in self._tables:
            yield from _guarded(table.name, self._rows(source, table, stems))
        for source in self._transcripts:
            yield from _guarded(source.name, self._transcript(source, stems))
        shared = posixpath.commonprefix([source.name.split("/")[:-1] for source in self._timelines])
        for source in self._timelines:
            yield from _guarded(source.name, self._timeline(source, len(shared)))
        named_by_table = any("audio" in table.roles for _, table in self._tables)
        for name, source in self.recordings.named.items():
            if name in self.recordings.claimed:
                continue
            if named_by_table:
                yield Problem(name, None, "no row that could be read names this recording, so it was left out.", True)
            else:
                yield from _guarded(name, self._recording(source))

    def _sort(self, found: list[Source | Problem]) -> None:
        self.problems += [problem for problem in found if isinstance(problem, Problem)]
        sources = [source for source in found if isinstance(source, Source)]
        has_timelines = any(source.suffix == ".xml" for source in sources)
        sheets: list[tuple[Source, grids.Grid]] = []
        audio = []
        for source in sources:
            try:
                kind = self._kind(source, has_timelines)
                if kind == "Table":
                    sheets += [(source, grid) for grid in grids.of(source, self._fit)]
                    continue
                if kind == "Labels":
                    self.details += timelines.read_labels(source, Fields(self.mapping, self.understood))
                elif kind == "Recording":
                    audio.append(source)
                elif kind == "Timeline":
                    self._timelines.append(source)
                elif kind:
                    self._transcripts.append(source)
                else:
                    self._leave_out(source.name, "it is no table, transcript or recording")
                self.understood.formats[source.name] = kind or "Other"
            except Unreadable as error:
                self.understood.formats[source.name] = "Other"
                self.problems.append(error.problem(source.name))
        self.recordings = recordings.Recordings(audio)
        self._drop_twins()
        self._sort_tables(sheets)

    def _kind(self, source: Source, has_timelines: bool) -> str:
        suffix = source.suffix
        described = _ABOUT_THE_DATA.fullmatch(source.stem) and suffix not in {*grids.SUFFIXES} - {".json"}
        if described or _DAIC_FEATURES.search(source.stem):
            return ""
        if suffix in _CONVERTIBLE:
            raise Unreadable(f"{suffix} files cannot be read. Save it as {_KINDS}; or a recording as WAV or FLAC.")
        if suffix not in {*TRANSCRIPTS, *grids.SUFFIXES, *recordings.SUFFIXES, ".xml"}:
            return "Table" if self._flagged(source.name) else ""
        if not source.size:
            raise Unreadable("the file is empty. Export it again, or leave it out.")
        if suffix in recordings.SUFFIXES:
            return "Recording"
        if suffix == ".xml":
            return "Timeline"
        may_label = suffix in (".txt", ".csv", ".tsv") and (has_timelines or self._flagged(source.name))
        if may_label and timelines.is_labels(source) and not self._starts_with_header(source):
            return "Labels"
        if suffix == ".txt" and (self._flagged(source.name) or self._starts_with_header(source)):
            return "Table"
        if suffix == ".txt" and has_timelines and re.search(r"writings|truth|golden", source.stem):
            return ""
        if suffix in TRANSCRIPTS and (suffix != ".json" or whisper.is_whisper(source)):
            return TRANSCRIPTS[suffix][0]
        return "Table"

    def _flagged(self, name: str) -> bool:
        return name in self.mapping.participants

    def _fit(self, cells: list[str]) -> int:
        known = {*map(columns.key, self.mapping.columns), *redcap.OWN_HEADERS}
        return sum(columns.role_of(cell) in columns.FIELDS or columns.key(cell) in known for cell in set(cells) if cell)

    def _starts_with_header(self, source: Source) -> bool:
        """Excel saves tab-separated tables as .txt."""
        with source.lines() as file:
            rows = [re.split(r"[\t,;|]", line) for line in file.read(2000).split("\n")[:6]]
        return any(
            self._fit(cells) > 1 and {"participant", "speaker"} & set(columns.roles(cells, self.mapping.columns))
            for cells in rows
            if all(len(cell.split()) < 6 and ":" not in cell for cell in cells)
        )

    def _leave_out(self, name: str, why: str) -> None:
        self.problems.append(Problem(name, None, f"{why}, and was left out.", notice=True))

    def _drop_twins(self) -> None:
        ranks = {suffix: rank for rank, suffix in enumerate(TRANSCRIPTS)}
        first: dict[str, Source] = {}
        for source in sorted(self._transcripts, key=lambda source: ranks[source.suffix]):
            first.setdefault(posixpath.splitext(source.name)[0], source)
        everything, self._transcripts = self._transcripts, []
        for source in everything:
            if (kept := first[posixpath.splitext(source.name)[0]].suffix) == source.suffix:
                self._transcripts.append(source)
            else:
                self._leave_out(source.name, f"it was taken for a copy of the {kept} file of the same name")

    def _sort_tables(self, sheets: list[tuple[Source, grids.Grid]]) -> None:
        dictionaries = [(grid.name, redcap.dictionary(grid)) for _, grid in sheets if redcap.is_dictionary(grid)]
        tables = self._all_tables
        for source, grid in sheets:
            if redcap.is_dictionary(grid) or redcap.lists_events(grid):
                self.understood.formats[grid.name] = "REDCap dictionary"
                continue
            fitting = [
                (posixpath.dirname(name) == posixpath.dirname(grid.name), known.fit(grid.headers), -index)
                for index, (name, known) in enumerate(dictionaries)
                if known.fit(grid.headers)
            ]
            table = Table(grid, self.mapping, dictionaries[-max(fitting)[2]][1] if fitting else None)
            self.understood.formats[grid.name] = table.kind
            tables.append((source, table))
        headers = {fold(header) for _, table in tables for header in table.headers}
        if absent := [quoted(header) for header in self._asked.columns if fold(header) not in headers]:
            raise Unreadable(f"No table has a column {' or '.join(absent)}. Correct the header that was given for it.")
        self._tables = [(source, table) for source, table in tables if table.has_samples]
        has_samples = bool(self._tables) or self.has_samples
        for source, table in tables:
            if table.has_samples:
                continue
            if has_samples and "participant" not in table.roles and table.name != source.name:
                self._leave_out(table.name, "this sheet has no participant column")
                continue
            evident = table.is_redcap or (has_samples and not table.has_prose)
            if not evident:
                self.understood.textless.append(source.name)
            meant = evident or self._flagged(source.name)
            self.details += _guarded(table.name, self._participants(source, table, meant))

    def _participants(self, source: Source, table: Table, meant: bool) -> Iterator[Item]:
        if not meant and "participant" in table.roles:
            raise Unreadable(
                'there is no "text" (or "audio") column. Name it in the mapping (--column text=HEADER). '
                "If the table only describes participants, say so in the mapping (--participants).",
                table.grid.line,
                question=True,
            )
        split = values.split_in(source.stem) if "split" in source.stem.lower() else ""  # as DAIC-WOZ names them
        for item in table.read(self.understood):
            assert not isinstance(item, Transcript)
            if isinstance(item, Record):
                item.split = item.split or split
            yield item

    def _by_path(self) -> list[Source]:
        return [*self._transcripts, *(source for source, table in self._tables if table.is_transcript)]

    def _choose_layout(self) -> None:
        sources = self._by_path()
        if not sources and not any("audio" in table.roles for _, table in self._tables):
            sources = list(self.recordings.named.values())
        if self._asked.layout:
            self.layout = Layout(self._asked.layout)
        elif self.mapping.layout and sources and all(Layout(self.mapping.layout).match(s.below) for s in sources):
            self.layout = Layout(self.mapping.layout)
        else:
            self.mapping = replace(self.mapping, layout="")
            described = [record for record in self.details if isinstance(record, Record)]
            grouped = any("group" in table.roles for _, table in self._all_tables)
            ids = {record.participant.casefold() for record in described}
            paths = [layouts.bare(source.below[0]) for source in sources]
            self.layout = Layout(layouts.guess(paths, ids, with_group=not grouped))
            if self.layout.pattern != "{participant}":
                message = f"The paths were read as {self.layout.pattern}. The mapping can say otherwise (--layout)."
                self.problems.append(Problem("", None, message, notice=True))
        if example := next(iter(sources or self._timelines), None):
            self.understood.layout, self.understood.example_path = self.layout.pattern, example.below[0]

    def _path(self, source: Source, record: Record, fields: Fields) -> dict[str, str]:
        """What a given layout says. What is merely assumed goes into the record, for the file's header to correct."""
        assumed = {"participant": layouts.bare(source.stem)}
        if not self.mapping.layout:
            said, assumed = dict[str, str](), assumed | (self.layout.match([layouts.bare(source.below[0])]) or {})
        elif (said := self.layout.match(source.below)) is None:  # type: ignore[assignment]
            raise Unreadable(f"its path does not fit the layout {self.layout.pattern}. Move it, or change the layout.")
        for name, value in assumed.items():
            if name not in said and not getattr(record, name):
                fields.assign(record, name, values.split_in(value) if name == "split" else value)
        return said

    def _rows(self, source: Source, table: Table, stems: Counter[str]) -> Iterator[Item]:
        fields = Fields(self.mapping, self.understood)
        said = (self.mapping.layout and self.layout.match(source.below)) or {}
        for item in table.read(self.understood):
            if isinstance(item, Problem):
                yield item
                continue
            record = item if isinstance(item, Record) else item.about
            assert record
            try:
                for name, value in said.items():
                    if name not in table.roles and not table.is_transcript:
                        fields.assign(record, name, value)
                if record.audio:
                    record.audio = self.recordings.of_row(source.name, record.audio)
                if isinstance(item, Record):
                    yield item
                elif table.is_transcript:
                    yield from self._stories(source, item, record, stems)
                else:
                    yield from transcript.records(item, record, {}, self.mapping, self.understood)
            except Unreadable as error:
                yield error.problem(table.name, record.line)

    def _transcript(self, source: Source, stems: Counter[str]) -> Iterator[Item]:
        # Claimed first, so that the recording of a faulty transcript does not come in on its own.
        self.recordings.of_transcript(source, unique=stems[recordings.stem_of(source.stem)] == 1)
        found = TRANSCRIPTS[source.suffix][1](source)
        yield from (Problem(source.name, line, fault) for line, fault in found.faults)
        yield from self._stories(source, found, Record(source.name, None), stems)

    def _stories(self, source: Source, found: Transcript, about: Record, stems: Counter[str]) -> Iterator[Record]:
        audio = about.audio or self.recordings.of_transcript(
            source, found.media, unique=stems[recordings.stem_of(source.stem)] == 1
        )
        said = self._path(source, about, Fields(self.mapping, self.understood))
        stories = list(transcript.records(found, about, said, self.mapping, self.understood))
        _check_id(about)
        # Without times, a recording of several stories belongs to none of them.
        whole = len(stories) > 1 and not all(any(t.own and t.end for t in story.turns) for story in stories)
        yield from (replace(story, audio="" if whole else audio) for story in stories)
        if whole and audio:
            yield replace(about, audio=audio, notices=[])

    @cached_property
    def _coded_like_folders(self) -> bool:
        """eRisk's folders say 0 or 1. They may stand beside label files only if those say the same."""
        return {record.group for record in self.details if isinstance(record, Record)} <= {"", "0", "1"}

    def _timeline(self, source: Source, shared_folders: int) -> Iterator[Item]:
        fields = Fields(self.mapping, self.understood)
        about = Record(source.name, None)
        folders = source.name.split("/")[:-1]
        hints = (*folders[shared_folders:], source.stem.partition("subject")[0], *reversed(folders[:shared_folders]))
        about.split = next(filter(None, map(values.split_in, hints)), "")
        if self._coded_like_folders:
            fields.assign(about, "group", timelines.label_of_folder(source.name))
        self._about(source, about, fields)
        yield from timelines.read(source, about, fields)

    def _recording(self, source: Source) -> Iterator[Record]:
        record = Record(source.name, None, audio=source.name)
        self._about(source, record, Fields(self.mapping, self.understood))
        yield record

    def _about(self, source: Source, record: Record, fields: Fields) -> None:
        for name, value in self._path(source, record, fields).items():
            fields.assign(record, name, value)
        _check_id(record)

    def named_recordings(self) -> Iterator[str]:
        """The paths that tables give for recordings, which the command then adds to the import."""
        for source, table in self._tables:
            with suppress(Unreadable):
                for item in table.read(self.understood) if "audio" in table.roles else ():
                    record = item.about if isinstance(item, Transcript) else item
                    if isinstance(record, Record) and record.audio:
                        yield recordings.path_from(source.name, record.audio)


def _check_id(record: Record) -> None:
    if not record.participant:
        raise Unreadable("its name gives no participant. Rename it, or change the layout.")


def _guarded(name: str, items: Iterator[Item]) -> Iterator[Item]:
    try:
        yield from items
    except Unreadable as error:
        yield error.problem(name)
    except RecursionError:
        yield Problem(name, None, "its parts are nested too deeply. Export it again.")
