"""Tables: one row a sample, a turn, or a participant's visit."""

import posixpath
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from studies.formats import values
from studies.formats.files import layouts, recordings
from studies.formats.limits import LONGEST_NAME
from studies.formats.records import Problem, Record, Unreadable, quoted
from studies.formats.tables import redcap, scales, sniffing
from studies.formats.tables.grids import Grid
from studies.formats.transcripts import documents
from studies.formats.transcripts.transcript import Line, Transcript, in_turns
from studies.formats.transcripts.typed import dialogue, stamps
from studies.formats.values import columns, dates, fold, posts
from studies.formats.values.columns import COVARIATE, IDENTIFIER, IGNORE
from studies.formats.values.fields import Fields
from studies.formats.values.mapping import Mapping, Understanding

LONGEST_CATEGORY = 100  # characters; a longer value is prose, which may name people and is not redacted
_OF_A_TURN = ("speaker", "start", "end")
_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average", "median", "media", "promedio"}
_NO_TEXT = {"NA", "N/A", "#N/A", "NaN", "NULL", "NASK", "ASKU", "UNK"}
_EMAIL = re.compile(r"[^\s@]+@[^\s@]+\.\w+")


@dataclass
class _Profile:
    """What can be told only from whole columns."""

    date_order: str = ""
    decimal_marks: set[str] = field(default_factory=set)
    genders: set[str] = field(default_factory=set)
    prose: set[int] = field(default_factory=set)
    addresses: set[int] = field(default_factory=set)
    signed: set[int] = field(default_factory=set)  # columns with "+", in which "-" is a value too
    examples: dict[int, list[str]] = field(default_factory=dict)
    last_rows: dict[tuple[str, ...], int] = field(default_factory=dict)  # of each sample in a table of turns


class Table:
    def __init__(
        self,
        grid: Grid,
        mapping: Mapping,
        dictionary: redcap.Dictionary | None,
        suffixes: Collection[str],
        flagged: bool,
    ) -> None:
        """`suffixes` are those of transcripts. A `flagged` table was said to describe participants."""
        self.grid, self.name, self.mapping, self.dictionary = grid, grid.name, mapping, dictionary
        self.headers = [
            " ".join(header.encode(errors="replace").decode().replace("\0", "").split())[:LONGEST_NAME]
            for header in grid.headers
        ]
        self.is_redcap = bool(dictionary) or redcap.is_export(self.headers)
        if self.is_redcap:
            implied = redcap.roles(self.headers, dictionary)
        else:
            rows = [cells for _, cells in islice(grid.rows(), sniffing.ROWS) if isinstance(cells, list)]
            implied = sniffing.implied_roles(self.headers, grid.descriptions, rows)
        implied = {h: role for h, role in implied.items() if role not in columns.FIELDS or not self._given(role)}
        self.roles = columns.roles(self.headers, implied | mapping.columns)
        self.chosen = set(map(fold, mapping.columns))
        self.file_column = self._find_files(suffixes)
        if flagged and not self.is_redcap and "text" in self.roles and not self._given("text"):
            self.roles[self.roles.index("text")] = IGNORE
        self._columns = {role: column for column, role in enumerate(self.roles)}
        self.has_samples = "text" in self.roles or "audio" in self.roles
        # Without ids, a table with speakers or times is one file's transcript.
        self.is_transcript = "text" in self.roles and "participant" not in self.roles and self._has(*_OF_A_TURN)
        self.has_turns = self.is_transcript or ("text" in self.roles and "speaker" in self.roles)

    @property
    def kind(self) -> str:
        holds = "turns" if self.has_turns else "samples" if self.has_samples else "participants"
        return "REDCap export" if self.is_redcap else f"Table of {holds}"

    @property
    def names_people(self) -> bool:
        return "participant" in self.roles or self.file_column is not None

    @property
    def has_prose(self) -> bool:
        return bool(self._profile.prose)

    def describe(self, understood: Understanding) -> None:
        for column, header in enumerate(self.headers):
            if header:
                understood.columns.setdefault(header, [self._role(column), *self._profile.examples.get(column, [])])

    def read(self, understood: Understanding) -> Iterator[Record | Transcript | Problem]:
        self._check_header()
        profile, roles = self._profile, [self._role(column) for column in range(len(self.headers))]
        if left_out := [
            quoted(self.headers[c]) if self.headers[c] else f"number {c + 1}, which has no header"
            for c in profile.examples
            if roles[c] == IGNORE and self._worth_a_notice(c)
        ]:
            listing = ", ".join(left_out)
            message = f"columns that may identify people were left out: {listing}. The mapping can keep one (--column)."
            yield Problem(self.name, self.grid.line or None, message, notice=True)
        fields = Fields(self.mapping, understood, profile.date_order, self._codes)
        used = [(c, role, self.headers[c]) for c, role in enumerate(roles) if role not in (IGNORE, *_OF_A_TURN)]
        gathering: dict[tuple[str, ...], Transcript] = {}
        rows = 0
        for line, cells in self.grid.rows():
            rows += 1
            try:
                cells = self._padded(cells)
                if self._is_aside(cells, first=rows == 1):
                    yield Problem(self.name, line, "this row seems to hold units or totals, and was left out.", True)
                    continue
                if posts.is_gone(self._cell(cells, "text")) or posts.is_gone(self._cell(cells, "participant")):
                    yield Problem(self.name, line, "this post or its author was deleted, so it was left out.", True)
                    continue
                record = self._record(line, cells, used, fields)
                if self.has_turns:
                    self._gather(gathering, record, cells)
                else:
                    yield _with_turns(self._checked(record, cells))
            except Unreadable as error:
                yield error.problem(self.name, line)
            if gathering and isinstance(cells, list) and profile.last_rows.get(key := self._sample_key(cells)) == line:
                yield from map(_read_turns, filter(None, [gathering.pop(key, None)]))
        yield from map(_read_turns, gathering.values())
        if not rows:
            raise Unreadable("there is no row below the header. Export the table again.", self.grid.line)

    def _find_files(self, suffixes: Collection[str]) -> int | None:
        """The column that names transcripts, whatever its header promises. One that names recordings is the audio."""
        keys = list(map(columns.key, self.headers))
        for column, role in enumerate(self.roles):
            if role != "text" and (
                "text" in self.roles or keys[column] not in columns.FILE_HEADERS or self._chose(column)
            ):
                continue
            rows = (cells for _, cells in islice(self.grid.rows(), 20) if isinstance(cells, list))
            cells = [cell for row in rows for cell in row[column : column + 1] if not values.is_missing(cell)]
            found = {posixpath.splitext(cell)[1].lower() if len(cell.split()) < 8 else "" for cell in cells}
            if found and found <= set(suffixes):
                self.roles = [IGNORE if c == column or r == "audio" else r for c, r in enumerate(self.roles)]
                return column
            if role != "text" and found and found <= recordings.SUFFIXES and "audio" not in self.roles:
                self.roles[column] = "audio"
            elif role != "text" and not self._has("participant", "audio"):
                self.roles[column] = "participant"
        return None

    def _is_aside(self, cells: list[str], *, first: bool) -> bool:
        """Units below the header, or totals below the data."""
        if self._cell(cells, "text") or any(self._cell(cells, role) for role in ("audio", "group", "gender")):
            return False
        if who := self._cell(cells, "participant"):
            return fold(who).rstrip(":") in _SUMMARIES or not (any(map(str.isalnum, who)) or values.is_missing(who))
        return first and "participant" in self.roles and not any(map(str.isdigit, "".join(cells)))

    def _chose(self, column: int) -> bool:
        return fold(self.headers[column]) in self.chosen

    def _given(self, role: str) -> bool:
        return any(self.mapping.columns[header] == role for header in self.mapping.columns if header in self.headers)

    def _has(self, *roles: str) -> bool:
        return any(role in self.roles for role in roles)

    def _cell(self, cells: list[str], role: str) -> str:
        return cells[column] if (column := self._columns.get(role, len(cells))) < len(cells) else ""

    def _role(self, column: int) -> str:
        if self._chose(column):
            return self.roles[column]
        profile = self._profile
        return IGNORE if column in profile.prose else IDENTIFIER if column in profile.addresses else self.roles[column]

    def _worth_a_notice(self, column: int) -> bool:
        header = self.headers[column]
        if not header:
            return any(values.number(value) is None for value in self._profile.examples[column])  # else a row counter
        return not (
            self._chose(column) or column == self.file_column or (self.is_redcap and redcap.is_bookkeeping(header))
        )

    def _check_header(self) -> None:
        if not self.names_people and not self.is_transcript:
            raise Unreadable(
                'there is no "participant" column. Name it in the mapping (--column participant=HEADER).',
                self.grid.line,
                question=True,
            )
        seen = set()
        for header, role in zip(self.headers, self.roles, strict=True):
            if fold(header) in seen:
                raise Unreadable(f"two columns are headed {quoted(header)}. Rename or remove one.", self.grid.line)
            if role not in (IGNORE, IDENTIFIER):
                seen.add(fold(header))

    @cached_property
    def _profile(self) -> _Profile:
        profile, orders = _Profile(), set()
        kinds = (COVARIATE, "date", "birth", "gender", "age", "group", "interviewer")
        watched = [(column, role) for column, role in enumerate(self.roles) if role in kinds]
        wanting = set(range(len(self.headers)))
        for line, cells in self.grid.rows():
            if not isinstance(cells, list):
                continue
            for column in [c for c in wanting if c < len(cells) and cells[c]]:
                examples = profile.examples.setdefault(column, [])
                examples += {quoted(cells[column])[1:-1]} - set(examples)
                if len(examples) == 3 or line > 200:
                    wanting.discard(column)
            for column, role in watched:
                if column >= len(cells) or not (cell := cells[column]):
                    continue
                if role in ("date", "birth"):
                    orders.add("" if dates.standard(cell) else dates.order_of([cell]))
                elif role == "gender":
                    profile.genders |= {cell.casefold()} & {"h", "v", "f"}
                elif cell == "+":
                    profile.signed.add(column)
                elif len(cell) > LONGEST_CATEGORY and role in (COVARIATE, "interviewer"):
                    profile.prose.add(column)
                elif "@" in cell and _EMAIL.fullmatch(cell) and role == COVARIATE:
                    profile.addresses.add(column)
                elif role != "group":
                    profile.decimal_marks.add(values.decimal_mark(cell))
            if self.has_turns:
                profile.last_rows[self._sample_key(cells)] = line
        profile.decimal_marks.discard("")
        orders.discard("")
        profile.date_order = orders.pop() if len(orders) == 1 else ""
        return profile

    @cached_property
    def _codes(self) -> dict[str, dict[str, str]]:
        """What the file itself says that its values mean, by field or by a covariate's header."""
        codes = {}
        for column, (header, role) in enumerate(zip(self.headers, self.roles, strict=True)):
            labels = {fold(code): label for code, label in self.grid.choices.get(header, {}).items()}
            if self.dictionary and "___" not in header:
                labels = self.dictionary.choices.get(self.dictionary.field_of(header), {})
            if role == COVARIATE:
                labels = scales.meanings(labels)
            if labels:  # R writes a choice of 0 and 1 as FALSE and TRUE
                labels = {word: labels.get(code, word) for word, code in (("false", "0"), ("true", "1"))} | labels
            if column in self._profile.signed:
                labels = labels | dict.fromkeys("-–−", "-")
            if labels and role != "participant":
                codes[header if role == COVARIATE else role] = labels
        if self._profile.genders and "f" not in self._profile.genders:  # hombre or varón, and mujer
            codes.setdefault("gender", {"m": "female"})
        return codes

    def _padded(self, cells: list[str] | Unreadable) -> list[str]:
        if isinstance(cells, Unreadable):
            raise cells
        if len(cells) == len(self.headers):
            return cells
        if any(cells[len(self.headers) :]):
            raise Unreadable("it has more cells than the header. Put quotes around text that holds the separator.")
        return cells + [""] * (len(self.headers) - len(cells))

    def _record(self, line: int, cells: list[str], used: list[tuple[int, str, str]], fields: Fields) -> Record:
        record = Record(self.name, line)
        for column, role, header in used:
            if not (cell := cells[column]):
                continue
            if self.is_redcap and self._is_missing_code(cell, role, header):
                continue
            if role in ("text", "audio"):
                setattr(record, role, "" if cell in _NO_TEXT else values.text(posts.plain(cell)))
            elif role == "visit" and self.is_redcap:
                fields.assign(record, role, redcap.event(cell))
            else:
                fields.assign(record, role, self._number(record, cell, header) if role == COVARIATE else cell, header)
        if self.file_column is not None and not values.is_missing(file := cells[self.file_column]):
            record.transcript = values.text(file)
            if "participant" not in self.roles:
                stem = posixpath.splitext(posixpath.basename(file.replace("\\", "/")))[0]
                fields.assign(record, "participant", layouts.bare(stem))
        if not record.participant and not self.is_transcript:
            raise Unreadable("the participant is missing. Fill it in, or remove the row.")
        return record

    def _is_missing_code(self, cell: str, role: str, header: str) -> bool:
        if role in ("participant", "site") or not redcap.is_missing_code(cell):
            return False
        choices = self._codes.get(header if role == COVARIATE else role, {})
        # Without the dictionary, a group called MSK or NP may be meant.
        return fold(cell) not in choices and cell not in choices.values() and (role != "group" or bool(choices))

    def _number(self, record: Record, cell: str, header: str) -> str:
        """1,234 is a thousand or so where the table's other numbers have decimal points, and the other way round."""
        if not (mark := values.undecided_mark(cell)):
            return cell
        shown = self._profile.decimal_marks
        decimal = mark in shown if shown else mark == "." or self.grid.separator == ";"
        typed_in_a_sheet = not self.grid.separator  # whose other numbers show nothing of the typist's habit
        if typed_in_a_sheet or (not shown and (mark == "," or self.grid.separator == ";")):
            record.notices.append(
                f'in {quoted(header)}, the "{mark}" of numbers such as 1{mark}234 was taken to set off '
                f"{'decimals' if decimal else 'thousands'}. If that is wrong, store them as numbers in xlsx."
            )
        return cell if decimal else cell.replace(mark, "")

    def _checked(self, record: Record, cells: list[str]) -> Record:
        if self.is_redcap:  # its rows are events and forms, of which only some hold a text
            row = dict(zip(map(redcap.own_name, self.headers), cells, strict=False))
            if (instance := row.get(redcap.INSTANCE, "")) and not values.is_missing(instance):
                form = row.get(redcap.INSTRUMENT, "")
                if record.is_sample and form:
                    record.order = values.order(instance)
                else:
                    record.visit = values.name(f"{record.visit} {form} {instance}")
        elif self.has_samples and not record.is_sample:
            raise Unreadable("the text is empty. Fill it in, or remove the row.")
        return record

    def _sample_key(self, cells: list[str]) -> tuple[str, ...]:
        parts = ("site", "participant", "group", "visit", "story", "audio")
        return (*(self._cell(cells, part).casefold() for part in parts), self._cell(cells, "date")[:10])

    def _gather(self, gathering: dict[tuple[str, ...], Transcript], record: Record, cells: list[str]) -> None:
        text, record.text, record.order = record.text, "", None
        (start, end), (later, _) = (_span(self._cell(cells, role)) for role in ("start", "end"))
        speaker = values.whole(values.name(self._cell(cells, "speaker")))
        speaker = self._codes.get("speaker", {}).get(fold(speaker), speaker)
        line = Line(speaker, " ".join(text.split()), start, end if later is None else later)
        transcript = gathering.setdefault(self._sample_key(cells), Transcript(about=record))
        assert transcript.about
        kept = transcript.about.covariates.items()
        transcript.about.covariates = {
            name: value for name, value in kept if record.covariates.get(name, value) == value
        }
        transcript.lines.append(line)


def _span(cell: str) -> tuple[float | None, float | None]:
    """A cell may hold a number, a stamp, or both ends of a turn."""
    if not cell or values.number(cell) is not None:
        return values.seconds(cell), None
    stamp, rest = stamps.leading(cell)
    return (stamp.start, stamp.end) if stamp and not rest else (values.seconds(cell), None)


def _read_turns(rows: Transcript) -> Transcript:
    lines = stamps.in_seconds(rows.lines)
    if len(lines) > 20 and all(line.end is not None and " " not in line.text for line in lines):
        lines = in_turns(lines)  # a row for each word
    transcript = dialogue.read(lines)
    transcript.about = rows.about
    return transcript


def _with_turns(record: Record) -> Record | Transcript:
    """A cell may hold a whole interview."""
    if not record.text or not (transcript := documents.read_cell(record.text)):
        return record
    # The row says who this is, whatever a header within the cell says.
    transcript.facts = {"": [fact for fact in transcript.facts.get("", []) if _fills_a_gap(record, fact[0])]}
    transcript.about, record.text = record, ""
    return transcript


def _fills_a_gap(record: Record, header: str) -> bool:
    return not getattr(record, columns.role_of(header), None)
