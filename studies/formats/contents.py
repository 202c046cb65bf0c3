"""An import's files, sorted by what they hold. Those that describe participants are read at once."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice

from studies.formats import kinds, limits, values
from studies.formats.files import layouts
from studies.formats.files.recordings import Recordings
from studies.formats.files.sources import Source
from studies.formats.limits import Allowance
from studies.formats.records import Item, Problem, Record, Unreadable, guarded, quoted
from studies.formats.tables import grids, labels, redcap, workbooks
from studies.formats.tables.plain_table import Table
from studies.formats.transcripts.transcript import Transcript
from studies.formats.values import fold
from studies.formats.values.fields import Fields
from studies.formats.values.mapping import Mapping, Understanding

_EXPLAINING_SHEET = re.compile(
    r"(?:code ?book|read ?me|legend|key|notes|instructions|variables|(?:data )?dictionary|leyenda|legenda|"
    r"diccionario|dicionario|libro de codigos)\]"
)
_RARE_ENCODINGS = {"mac-roman": "Mac Roman", "cp1251": "Windows-1251"}
IDS_TRIED = 30
Knows = Callable[[str], bool]  # whether the study has someone with this id


class Contents:
    def __init__(self, mapping: Mapping, understood: Understanding, knows: Knows | None = None) -> None:
        self.mapping, self.understood, self._knows = mapping, understood, knows
        self.problems: list[Problem] = []  # with whole files
        self.details: list[Item] = []  # from participants tables and label files
        self.tables: list[tuple[Source, Table]] = []  # with those that describe participants
        self.transcripts: list[Source] = []
        self.timelines: list[Source] = []
        self.recordings = Recordings([])
        self.listed: dict[str, Record] = {}  # transcript: the row that names it
        self.groups_by_name: dict[str, str] = {}  # table: the group that its sheet or file is named after
        self._rows = Allowance(
            limits.PARTICIPANT_VALUES,
            f"Participants tables may hold {limits.PARTICIPANT_VALUES:,} values in all, and a row counts as "
            f"{limits.VALUES_OF_A_ROW} more. Leave out columns, or send the rows in several imports.",
        )

    @property
    def sample_tables(self) -> list[tuple[Source, Table]]:
        return [(source, table) for source, table in self.tables if table.has_samples]

    @property
    def has_samples(self) -> bool:
        """Whether any file is there for its samples. A REDCap export is there for its people."""
        tables = any(not table.is_redcap for _, table in self.sample_tables)
        return tables or bool(self.transcripts or self.timelines or self.recordings.named)

    @property
    def described(self) -> list[Record]:
        return [record for record in self.details if isinstance(record, Record)]

    def sort(self, found: list[Source | Problem], named_headers: Iterable[str]) -> None:
        """`named_headers` are those that the user expects some table to have."""
        self.problems += [problem for problem in found if isinstance(problem, Problem)]
        sources = [source for source in found if isinstance(source, Source)]
        has_timelines = any(source.suffix == ".xml" for source in sources)
        fit, room = partial(kinds.header_fit, self.mapping), workbooks.Room()
        sheets: list[tuple[Source, grids.Grid]] = []
        audio = []
        for source in sources:
            try:
                kind = kinds.of(source, self.mapping, beside_timelines=has_timelines)
                if kind == kinds.TABLE:
                    sheets += [(source, grid) for grid in grids.of(source, fit, room)]
                    continue
                if kind == kinds.LABELS:
                    self._hold(labels.read(source, Fields(self.mapping, self.understood)))
                elif kind == kinds.RECORDING:
                    audio.append(source)
                elif kind == kinds.TIMELINE:
                    self.timelines.append(source)
                elif kind == kinds.OTHER:
                    self._leave_out(source.name, "it is no table, transcript or recording")
                else:
                    self.transcripts.append(source)
                self.understood.formats[source.name] = kind
            except Unreadable as error:
                self.understood.formats[source.name] = kinds.OTHER
                self.problems.append(error.problem(source.name))
        self._note_encodings(sources)
        self.recordings = Recordings(audio)
        self._make_tables(sheets)
        self._drop_twins()
        headers = {fold(header) for _, table in self.tables for header in table.headers}
        if absent := [quoted(header) for header in named_headers if fold(header) not in headers]:
            raise Unreadable(f"No table has a column {' or '.join(absent)}. Correct the header that was given for it.")
        for with_samples in (True, False):
            self._name_groups([each for each in self.tables if each[1].has_samples == with_samples])
        self._read_participants()
        self._find_listed()

    def _leave_out(self, name: str, why: str) -> None:
        self.problems.append(Problem(name, None, f"{why}, and was left out.", notice=True))

    def _note_encodings(self, sources: list[Source]) -> None:
        """Old encodings are told apart by their likelihood, which a file with few accents leaves in doubt."""
        for source in sources:
            if name := _RARE_ENCODINGS.get(vars(source).get("encoding", "")):
                message = f"it was read as {name}. If its letters look wrong, save it as UTF-8."
                self.problems.append(Problem(source.name, None, message, notice=True))

    def _hold(self, items: Iterable[Item]) -> None:
        for item in items:
            self._rows.spend(limits.VALUES_OF_A_ROW + (len(item.covariates) if isinstance(item, Record) else 0))
            self.details.append(item)

    def _drop_twins(self) -> None:
        """A recogniser writes one transcript in several formats, of which the richest is read."""
        tables = {
            source.name: table for source, table in self.tables if table.is_transcript and table.name == source.name
        }
        alike: dict[tuple[str, ...], list[Source]] = defaultdict(list)
        for source in (*self.transcripts, *(source for source, _ in self.tables if source.name in tables)):
            folders = [folder for folder in source.name.split("/")[:-1] if f".{folder.lower()}" != source.suffix]
            alike[(*folders, layouts.bare(source.stem))].append(source)
        copies = set()
        for sources in (sources for sources in alike.values() if len(sources) > 1):
            kept = max(sources, key=lambda source: _richness(source, tables.get(source.name)))
            for source in (source for source in sources if source.suffix != kept.suffix):
                copies.add(source.name)
                self._leave_out(source.name, f"it was taken for a copy of the {kept.suffix} file of the same name")
        self.transcripts = [source for source in self.transcripts if source.name not in copies]
        self.tables = [(source, table) for source, table in self.tables if source.name not in copies]

    def _make_tables(self, sheets: list[tuple[Source, grids.Grid]]) -> None:
        dictionaries = [(grid.name, redcap.dictionary(grid)) for _, grid in sheets if redcap.is_dictionary(grid)]
        for source, grid in sheets:
            if redcap.is_dictionary(grid) or redcap.lists_events(grid):
                self.understood.formats[grid.name] = "REDCap dictionary"
                continue
            fitting = [
                (posixpath.dirname(name) == posixpath.dirname(grid.name), known.fit(grid.headers), -index)
                for index, (name, known) in enumerate(dictionaries)
                if known.fit(grid.headers)
            ]
            dictionary = dictionaries[-max(fitting)[2]][1] if fitting else None
            table = Table(grid, self.mapping, dictionary, kinds.TRANSCRIPTS, source.name in self.mapping.participants)
            if not table.has_samples and _EXPLAINING_SHEET.fullmatch(fold(grid.name.removeprefix(f"{source.name} ["))):
                self.understood.formats[grid.name] = kinds.OTHER
                self._leave_out(grid.name, "this sheet seems to explain the others")
            else:
                self.understood.formats[grid.name] = table.kind
                self.tables.append((source, table))

    def _name_groups(self, tables: list[tuple[Source, Table]]) -> None:
        """A sheet or a file for each group. Only a name for controls tells that from one for each site or story."""
        names = {
            table.name: values.singular(
                source.stem if table.name == source.name else table.name[len(source.name) + 2 : -1]
            )
            for source, table in tables
            if table.names_people
        }
        grouped = any("group" in table.roles for _, table in self.tables)
        if len(set(names.values())) > 1 and not grouped and any(map(values.names_controls, names.values())):
            self.groups_by_name |= names
            message = "The names of the sheets or files were read as groups. A group column would say otherwise."
            self.problems.append(Problem("", None, message, notice=True))

    def _read_participants(self) -> None:
        has_samples = bool(self.sample_tables) or self.has_samples
        peopled = {source.name for source, table in self.tables if "participant" in table.roles}
        for source, table in self.tables:
            if table.has_samples:
                continue
            if (has_samples or source.name in peopled) and not table.names_people and table.name != source.name:
                self._leave_out(table.name, "this sheet has no participant column")
                continue
            evident = table.is_redcap or (not table.has_prose and (has_samples or self._is_about_known_people(table)))
            flagged = source.name in self.mapping.participants
            if flagged or not evident:
                self.understood.textless.append(source.name)
            self._hold(guarded(table.name, self._participants(source, table, evident or flagged)))

    def _is_about_known_people(self, table: Table) -> bool:
        """A sheet of labels or scores often follows the samples, and then counts as if it had come with them."""
        if not self._knows or "participant" not in table.roles:
            return False
        try:
            rows = list(islice(table.read(Understanding()), IDS_TRIED))
        except Unreadable:
            return False
        return 2 * sum(isinstance(row, Record) and self._knows(row.participant) for row in rows) > len(rows)

    def _participants(self, source: Source, table: Table, meant: bool) -> Iterator[Item]:
        if not meant and table.names_people:
            raise Unreadable(
                "it names transcripts that are not among the files. Add them."
                if table.file_column is not None
                else 'there is no "text" (or "audio") column. Name it in the mapping (--column text=HEADER). '
                "If the table only describes participants, say so in the mapping (--participants).",
                table.grid.line,
                question=True,
            )
        split = values.split_in(source.stem) if "split" in source.stem.lower() else ""  # as DAIC-WOZ names them
        for item in table.read(self.understood):
            assert not isinstance(item, Transcript)
            if isinstance(item, Record):
                item.split = item.split or split
                if group := self.groups_by_name.get(table.name):
                    Fields(self.mapping, self.understood).assign(item, "group", group)
            yield item

    def _find_listed(self) -> None:
        """A row may give a transcript's whole path or only its end. A copy in a richer format stands in for it."""
        rows = [record for record in self.described if record.transcript]
        if not self.transcripts:
            return
        by_stem = defaultdict(list)
        for source in self.transcripts:
            by_stem[source.stem.casefold()].append(source)
        for row in rows:
            path = posixpath.splitext(posixpath.normpath(row.transcript.replace("\\", "/")))[0].casefold()
            alike = by_stem.get(posixpath.basename(path), [])
            exact = [each for each in alike if f"/{posixpath.splitext(each.name)[0].casefold()}".endswith(f"/{path}")]
            if len(candidates := exact or alike) != 1:
                why = (
                    "several files have its transcript's name"
                    if candidates
                    else "its transcript is not among the files"
                )
                row.notices.append(f"{why}. Check the name, and give its folder.")
            elif self.listed.setdefault(candidates[0].name, row) is not row:
                row.notices.append("an earlier row names the same transcript, and was used for it.")


def _richness(source: Source, table: Table | None) -> tuple[bool, bool, int]:
    """Whether it names speakers, whether it has times, and its format's rank."""
    if table:
        return "speaker" in table.roles, "start" in table.roles, -len(kinds.TRANSCRIPTS)
    rank = -list(kinds.TRANSCRIPTS).index(source.suffix)
    if source.suffix in (".cha", ".slt"):  # coded by hand, which no times make up for
        return True, True, rank
    try:
        lines = kinds.read_transcript(source).lines
    except (Unreadable, RecursionError):
        return False, False, -100
    return any(line.speaker for line in lines), any(line.start is not None for line in lines), rank
