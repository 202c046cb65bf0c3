"""Delimited text, a workbook's sheets or JSON Lines as numbered rows of text."""

import csv
import json
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import dropwhile, islice, pairwise
from typing import IO, Any

from studies.formats import limits
from studies.formats.files.sources import Source
from studies.formats.records import Unreadable
from studies.formats.tables import statistical, workbooks
from studies.formats.values import columns

Row = tuple[int, list[str] | Unreadable]
Rows = Callable[[], Iterator[Row]]
Fit = Callable[[list[str]], int]  # how many of a row's cells are known as headers
JSON = {".jsonl", ".ndjson", ".json"}
SUFFIXES = {".csv", ".tsv", ".tab", *workbooks.SUFFIXES, *statistical.SUFFIXES, *JSON}
ROWS_ABOVE_HEADER = 30
_LONGEST_ROW = 4 * limits.LONGEST_TEXT

csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class Grid:
    name: str
    line: int  # the header's last
    headers: list[str]
    all_rows: Rows
    separator: str = ""
    descriptions: list[str] = field(default_factory=list)  # of the columns, as a survey's questions
    choices: dict[str, dict[str, str]] = field(default_factory=dict)  # by header: each code's label

    def rows(self) -> Iterator[Row]:
        """Those below the header, without empty ones and repeats of the header."""
        return (row for row in dropwhile(lambda row: row[0] <= self.line, self.all_rows()) if row[1] != self.headers)


def of(source: Source, fit: Fit, room: workbooks.Room) -> list[Grid]:
    if source.suffix in JSON:
        grids_read = [_objects(source)]
    elif source.suffix in statistical.SUFFIXES:
        data = statistical.read(source, room)
        grids_read = [Grid(source.name, 0, list(data.columns), data.rows, "", data.descriptions, data.choices)]
    elif workbooks.is_one(source):
        sheets = workbooks.sheets(source, room)
        names = [f"{source.name} [{name}]" if len(sheets) > 1 else source.name for name in sheets]
        grids_read = [_headed(name, {"": rows}, fit) for name, rows in zip(names, sheets.values(), strict=True)]
    else:
        source.within(limits.TABLE_BYTES)
        grids_read = [_headed(source.name, {mark: partial(_delimited, source, mark) for mark in ",;\t|"}, fit)]
    grids = [grid for grid in grids_read if grid]
    if not grids:
        raise Unreadable("the file is empty. Export it again.")
    if any(len(grid.headers) > limits.COLUMNS for grid in grids):
        raise Unreadable(f"a table may have {limits.COLUMNS:,} columns at most. Leave out those that are not needed.")
    return grids


def _headed(name: str, readings: dict[str, Rows], fit: Fit) -> Grid | None:
    """The header is the row, under whichever separator, that fits best."""
    candidates = [
        Grid(name, line, cells, rows, separator)
        for separator, rows in readings.items()
        for line, cells in islice(rows(), ROWS_ABOVE_HEADER)
        if isinstance(cells, list)
    ]

    def merit(grid: Grid) -> tuple[int, bool, int, int]:
        filled = sum(map(bool, grid.headers))
        return fit(grid.headers[: limits.COLUMNS]), filled > 1, -grid.line, filled

    best = max(candidates, key=merit, default=None)
    return best and _with_descriptions(best, [grid for grid in candidates if grid.separator == best.separator])


def _with_descriptions(best: Grid, rows: list[Grid]) -> Grid:
    """Qualtrics puts each column's question below its name, and then a row of its own ids."""
    position = next(number for number, row in enumerate(rows) if row is best)
    for last in range(max(position, 1), min(position + 3, len(rows))):
        if any(cell.startswith('{"ImportId"') for cell in rows[last].headers):
            names = rows[last - 2] if last > 1 and len(rows[last - 2].headers) == len(best.headers) else rows[last - 1]
            return replace(names, line=rows[last].line, descriptions=rows[last - 1].headers)
    for names, below in pairwise(rows[max(position - 1, 0) : position + 2]):
        pairs = zip(names.headers, below.headers, strict=False)
        alike = {columns.key(name) for name, text in pairs if columns.key(name) == columns.key(text)} - {""}
        if len(alike) > 1 and names.headers != below.headers:
            return replace(names, line=below.line, descriptions=below.headers)
    return best


class _Lines:
    """Feeds the CSV parser, and can take back the lines that an unclosed quote swallowed."""

    def __init__(self, file: IO[str]) -> None:
        self.file, self.size = file, 0
        self.taken: list[str] = []
        self.returned: deque[str] = deque()

    def __iter__(self) -> Iterator[str]:
        while line := self.returned.popleft() if self.returned else _line(self.file):
            self.taken.append(line)
            self.size += len(line)
            if self.size >= _LONGEST_ROW:
                raise csv.Error
            yield line


def _line(file: IO[str]) -> str:
    """The next line, cut if it is beyond any row's length."""
    line = rest = file.readline(_LONGEST_ROW)
    while len(rest) == _LONGEST_ROW and not rest.endswith("\n"):
        rest = file.readline(_LONGEST_ROW)
    return line


def _delimited(source: Source, separator: str) -> Iterator[Row]:
    with source.lines() as file:
        lines, number = _Lines(file), 0
        parse = partial(csv.reader, delimiter=separator, skipinitialspace=True)
        reader = parse(lines, strict=True)
        while True:
            number, lines.taken, lines.size, stray = number + 1, [], 0, False
            try:
                cells = next(reader, None)
                if stray := len(lines.taken) > 1 and _are_rows(lines.taken, separator, len(cells or ())):
                    raise csv.Error
            except csv.Error:
                first, *swallowed = lines.taken
                lines.returned.extendleft(reversed(swallowed))
                reader = parse(lines, strict=True)
                if len(first) >= _LONGEST_ROW:
                    yield number, Unreadable(f"a text may have {limits.LONGEST_TEXT:,} characters at most. Split it.")
                    continue
                stray = stray or separator == "\t"
                if first.count('"') % 2 and not stray:
                    yield number, Unreadable("a quotation mark opens a cell and never closes it. Close or remove it.")
                    continue
                # Quotation marks that are part of the text, or spaces after the one that closes a cell.
                cells = first.split(separator) if stray else next(parse([first]))
            if cells is None:
                return
            if any(stripped := [cell.strip() for cell in cells]):
                yield number, stripped


def _are_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether a quoted cell's lines are other people's rows, which a stray quotation mark has swallowed."""
    first, *rest = (line.rstrip("\r\n").split(separator) for line in lines if line.strip())
    if width < 2 or len(first) < width:
        return False
    if separator == "\t":
        return 2 * sum(len(cells) == width for cells in rest) > len(rest)
    side = -1 if first[0].startswith('"') and not first[0].endswith('"') else 0
    shape = re.sub(r"\d+", "0", first[side])
    alike = sum(len(cells) >= width and re.sub(r"\d+", "0", cells[side]) == shape for cells in rest)
    return bool(shape) and 2 * alike > len(rest)


def _objects(source: Source) -> Grid | None:
    """One object a line, or one list of objects. Their keys are the header."""
    source.within(limits.TABLE_BYTES)

    def objects() -> Iterator[tuple[int, Any]]:
        with source.lines() as file:
            if file.read(200).lstrip().startswith("["):
                yield from enumerate(_json(source.text()) or [None], start=1)
                return
        with source.lines() as file:
            numbered = enumerate(iter(partial(_line, file), ""), start=1)
            yield from ((number, _json(line)) for number, line in numbered if line.strip())

    keys: dict[str, Any] = {}
    for _, listed_object in objects():
        if isinstance(listed_object, dict) and len(keys) <= limits.COLUMNS:
            keys |= dict.fromkeys(listed_object)
    if not keys and source.size:
        raise Unreadable(
            "this is neither a recogniser's JSON nor JSON Lines, with one object a line. Export it again.", 1
        )

    def rows() -> Iterator[Row]:
        for number, listed_object in objects():
            if isinstance(listed_object, dict):
                yield number, [_json_text(listed_object.get(key)) for key in keys]
            else:
                yield number, Unreadable("this is not one JSON object. Correct it, or remove the line.")

    return Grid(source.name, 0, [key.strip() for key in keys], rows) if keys else None


def _json(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


def _json_text(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value).strip()
    return "" if value is None else workbooks.cell_text(value)
