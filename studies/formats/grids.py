"""A spreadsheet or a delimited file as numbered rows of text."""

import csv
import io
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import PurePath
from typing import IO

from charset_normalizer import from_bytes
from python_calamine import CalamineError, CalamineWorkbook

from studies.formats.records import Unreadable

Row = tuple[int, list[str]]
WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
ROWS_ABOVE_HEADER = 30
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]

csv.field_size_limit(2**31 - 1)


def rows(name: str, file: IO[bytes], fit_as_header: Callable[[list[str]], int]) -> Iterator[Row]:
    """From the header on: the row, under whichever separator or sheet, that fits best. Empty rows are left out."""
    readings = _sheets(file) if PurePath(name).suffix.lower() in WORKBOOKS else _separations(file.read())
    best = max(
        (
            (fit_as_header(cells), -line, len(cells), -number)
            for number, read in enumerate(readings)
            for line, cells in islice(read(), ROWS_ABOVE_HEADER)
        ),
        default=None,
    )
    if best is None:
        raise Unreadable("the file is empty.")
    return (row for row in readings[-best[3]]() if row[0] >= -best[1])


def _separations(data: bytes) -> list[Callable[[], Iterator[Row]]]:
    decoded = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise Unreadable("this is not a table. Save it as CSV (UTF-8) or xlsx.")

    def reading(separator: str) -> Callable[[], Iterator[Row]]:
        def read() -> Iterator[Row]:
            for line, cells in enumerate(csv.reader(io.StringIO(text, newline=None), delimiter=separator), start=1):
                if any(stripped := [cell.strip() for cell in cells]):
                    yield line, stripped

        return read

    return [reading(separator) for separator in ",;\t|"]


def _sheets(file: IO[bytes]) -> list[Callable[[], Iterator[Row]]]:
    try:
        book = CalamineWorkbook.from_filelike(file)
        sheets = [book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names]
    except CalamineError as error:
        raise Unreadable("the workbook is damaged or protected. Save it again, without a password.") from error

    def reading(sheet: list) -> Callable[[], Iterator[Row]]:
        numbered = [(line, [_cell_text(cell) for cell in cells]) for line, cells in enumerate(sheet, start=1)]
        return lambda: (row for row in numbered if any(row[1]))

    return [reading(sheet) for sheet in sheets]


def _cell_text(cell: object) -> str:
    """Spreadsheets keep the id 8 as 8.0."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()
