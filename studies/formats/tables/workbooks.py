"""The sheets of xlsx, xls and ods files, which calamine holds in memory as full rectangles."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, repeat
from typing import IO

from python_calamine import CalamineSheet, CalamineWorkbook

from studies.formats import limits, values
from studies.formats.files.sources import DAMAGED_ZIP, Source
from studies.formats.limits import Allowance
from studies.formats.records import Unreadable

SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods"}
_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_XLSX_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,7})"[^>/]*>')
_ODS_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)((?:\s[^<>]*)?)/?>")
_ODS_REPEATS = re.compile(rb'-repeated="(\d{1,12})"')
_ODS_SPAN = re.compile(rb'rows-spanned="(\d{1,12})"')
_Merges = list[tuple[tuple[int, int], tuple[int, int]]]  # the first and the last cell of each, as row and column
_DAMAGED = "the workbook is damaged or protected. Save it again, without a password."


class Room:
    """What all the workbooks of an import may take together."""

    def __init__(self) -> None:
        most = limits.in_words(limits.WORKBOOK_BYTES)
        self.bytes = Allowance(limits.WORKBOOK_BYTES, f"Workbooks may unpack to {most} in all. Save them as CSV.")
        self.cells = Allowance(
            limits.WORKBOOK_CELLS, f"Workbooks may span {limits.WORKBOOK_CELLS:,} cells in all. Save them as CSV."
        )


def is_one(source: Source) -> bool:
    """Many programs export delimited text as .xls, and people rename a workbook to .csv."""
    with source.open() as file:
        start = file.read(8)
    if source.suffix == ".xls":
        return start.startswith((*_SIGNATURES, b"<", b"\x09"))
    return source.suffix in SUFFIXES or start.startswith(_SIGNATURES)


def sheets(source: Source, room: Room) -> dict[str, Callable[[], Iterator[tuple[int, list[str]]]]]:
    content = io.BytesIO(source.bytes(limits.WORKBOOK_BYTES))
    try:
        package = zipfile.ZipFile(content) if zipfile.is_zipfile(content) else None
        size, cells, ods_merges = _measure(package) if package else (source.size, 0, None)
    except (*DAMAGED_ZIP, OSError):
        raise Unreadable(_DAMAGED) from None
    room.bytes.spend(size)
    room.cells.spend(cells)
    content.seek(0)
    try:
        book = CalamineWorkbook.from_filelike(content)
        all_sheets = [book.get_sheet_by_name(name, load_merged_cells=ods_merges is None) for name in book.sheet_names]
        merges = [sheet.merged_cell_ranges or [] for sheet in all_sheets] if ods_merges is None else ods_merges
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # a panic in calamine's Rust is no Exception
        raise Unreadable(_DAMAGED) from None
    if not package:  # an xls sheet cannot be measured beforehand, but has at most 65,536 rows of 256 cells
        room.cells.spend(sum(sheet.height * sheet.width for sheet in all_sheets))
    paired = zip(all_sheets, chain(merges, repeat([])), strict=False)
    return {sheet.name: partial(_rows, sheet, ranges) for sheet, ranges in paired if sheet.start is not None}


def cell_text(cell: object) -> str:
    """Spreadsheets keep the id 8 as 8.0."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, float):
        return f"{cell}0" if values.undecided_mark(str(cell)) else str(cell)  # not to be taken for thousands
    return str(cell).replace("\r\n", "\n").strip()


def _rows(sheet: CalamineSheet, merges: _Merges) -> Iterator[tuple[int, list[str]]]:
    """A cell that is merged downwards holds for each of its rows."""
    assert sheet.start
    merged = defaultdict(list)
    for (top, left), (bottom, _) in merges:
        merged[top].append((left - sheet.start[1], bottom))
    carried: dict[int, tuple[str, int]] = {}
    for index, cells in enumerate(sheet.iter_rows()):
        if not any(texts := [cell_text(cell) for cell in cells]):
            continue
        carried = {column: held for column, held in carried.items() if held[1] >= index}
        for column, (text, _) in carried.items():
            texts[column] = texts[column] or text
        carried |= {
            column: (texts[column], bottom) for column, bottom in merged.get(index, ()) if 0 <= column < len(texts)
        }
        yield index + 1, texts


def _measure(package: zipfile.ZipFile) -> tuple[int, int, list[_Merges] | None]:
    """Its bytes and cells, before one stray cell in a far corner has taken all the memory; and an ods file's merges."""
    if (size := sum(info.file_size for info in package.infolist())) > limits.WORKBOOK_BYTES:
        raise Unreadable(f"a workbook may unpack to {limits.in_words(limits.WORKBOOK_BYTES)} at most. Save it as CSV.")
    cells, merges = 0, None
    for name in package.namelist():
        if name == "content.xml":
            cells, merges = _ods_cells(_blocks(package.open(name)))
        elif name.startswith("xl/worksheets/"):
            cells += _xlsx_cells(_blocks(package.open(name)))
    if cells > limits.WORKBOOK_CELLS:
        raise Unreadable(
            f"a workbook may span {limits.WORKBOOK_CELLS:,} cells at most. Delete stray cells, or save it as CSV."
        )
    return size, cells, merges


def _blocks(part: IO[bytes]) -> Iterator[bytes]:
    """None of them ends within a tag."""
    rest = b""
    while block := part.read(1 << 20):
        whole, mark, rest = (rest + block).rpartition(b">")
        yield whole + mark


def _xlsx_cells(blocks: Iterator[bytes]) -> int:
    letters, height = set(), 0
    for block in blocks:
        if cells := _XLSX_CELL.findall(block):
            letters |= {column for column, _ in cells}
            height = max(height, *(int(row) for _, row in cells))
    return height * max((sum((c - 64) * 26**n for n, c in enumerate(reversed(each))) for each in letters), default=0)


def _ods_cells(blocks: Iterator[bytes]) -> tuple[int, list[_Merges]]:
    """Runs of equal rows and cells are written once, with their number. calamine does not read the merges."""
    total = height = width = row = column = 0
    merges: list[_Merges] = []
    for tag, attributes in (tag_found for block in blocks for tag_found in _ODS_TAG.findall(block)):
        count = int(repeats[1]) if (repeats := _ODS_REPEATS.search(attributes)) else 1
        if tag == b"table":
            total, height, width, row = total + height * width, 0, 0, 0
            merges.append([])
        elif tag == b"table-row":
            row, column = row + count, 0
        else:
            if merges and (span := _ODS_SPAN.search(attributes)):
                merges[-1].append(((row - 1, column), (row + int(span[1]) - 2, column)))
            column += count
            if b"office:" in attributes or b"formula" in attributes:
                height, width = row, max(width, column)
    return total + height * width, merges
