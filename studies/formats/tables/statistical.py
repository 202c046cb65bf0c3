"""SPSS and Stata files, with their labels."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from studies.formats import limits
from studies.formats.files.sources import Source
from studies.formats.records import Unreadable
from studies.formats.tables import workbooks

SUFFIXES = {".sav", ".zsav", ".dta"}


@dataclass(frozen=True)
class Dataset:
    columns: dict[str, list[Any]]
    descriptions: list[str]
    choices: dict[str, dict[str, str]]  # by header: each code's label

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        for number, row in enumerate(zip(*self.columns.values(), strict=True), start=1):
            if any(cells := [_text(value) for value in row]):
                yield number, cells


def read(source: Source, room: workbooks.Room) -> Dataset:
    """What the file declares as missing is read as empty."""
    import pyreadstat

    load: Any = pyreadstat.read_dta if source.suffix == ".dta" else pyreadstat.read_sav
    content = source.bytes(limits.WORKBOOK_BYTES)
    room.bytes.spend(len(content))
    try:
        _, about = load(io.BytesIO(content), metadataonly=True, output_format="dict")
        most_rows = limits.WORKBOOK_CELLS // max(about.number_columns, 1) + 1
        room.cells.spend((about.number_rows or 0) * about.number_columns)
        columns, about = load(io.BytesIO(content), output_format="dict", row_limit=most_rows)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError):
        raise Unreadable("the file is damaged or protected. Save it again, or save it as CSV.") from None
    if about.number_rows >= most_rows:
        room.cells.spend(limits.WORKBOOK_CELLS)
    choices = {
        header: {_text(code): str(label) for code, label in labels.items()}
        for header, labels in about.variable_value_labels.items()
    }
    return Dataset(columns, [label or "" for label in about.column_labels], choices)


def _text(value: Any) -> str:
    return "" if value is None or value != value else workbooks.cell_text(value)  # NaN differs from itself
