"""Write tables in which users' text stays text."""

import csv
import io
import math
import re
import zipfile
from collections.abc import Callable, Iterable
from typing import Any

from django.http import HttpResponse
from django.utils.text import slugify

LONGEST_NAME = 60  # SPSS allows 64 bytes
_RESERVED = {
    "all",
    "and",
    "by",
    "eq",
    "ge",
    "gt",
    "le",
    "lt",
    "ne",
    "not",
    "or",
    "to",
    "with",
    "if",
    "in",
    "for",
    "repeat",
}
MEANINGS = {
    "sample": "The sample's number in Loquela.",
    "participant": "The participant's random code.",
    "site": "Where they took part.",
    "group": "Their group.",
    "gender": "As self-reported; empty if unknown.",
    "age": "In years, rounded down to the precision that the study allows; 90 stands for 90 or more.",
    "visit": "The visit at which the sample was given.",
    "story": "The elicitation task.",
    "day": "Days since the participant's first date.",
    "order": "The sample's place in its timeline.",
    "language": "An ISO 639-1 code.",
    "missing": "Why some of this row's measures are empty.",
}


def inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def write_csv(rows: Iterable[Iterable[Any]], file: Any) -> None:
    csv.writer(file, lineterminator="\n").writerows(map(inert, row) for row in rows)


def variable_names(headers: Iterable[str]) -> list[str]:
    """Names that R and SPSS take as they are."""
    names: list[str] = []
    for header in headers:
        stem = slugify(re.sub(r"\W", " ", header)).replace("-", "_")[:LONGEST_NAME].rstrip("_")
        name = stem = stem if stem[:1].isalpha() and stem not in _RESERVED else f"x_{stem}".rstrip("_")
        number = 1
        while name in names:
            number += 1
            name = f"{stem}_{number}"
        names.append(name)
    return names


def download(name: str, table: Iterable[list[Any]], meaning: Callable[[str], str], *, xlsx: bool) -> HttpResponse:
    """A table (its header first) with its data dictionary: two sheets of a workbook, or two CSV files in a zip."""
    header, *rows = table
    names = variable_names(header)
    kinds = ["text" if any(isinstance(row[n], str) for row in rows) else "number" for n in range(len(header))]
    described = [[n, kind, MEANINGS.get(h) or meaning(h)] for n, kind, h in zip(names, kinds, header, strict=True)]
    sheets = {"data": [names, *rows], "dictionary": [["variable", "type", "meaning"], *described]}
    file = io.BytesIO()
    (_write_workbook if xlsx else _write_zip)(sheets, file)
    disposition = f'attachment; filename="{slugify(name)}.{"xlsx" if xlsx else "zip"}"'
    return HttpResponse(file.getvalue(), "application/octet-stream", headers={"Content-Disposition": disposition})


def _write_workbook(sheets: dict[str, list[list[Any]]], file: io.BytesIO) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(file, {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            sheet.freeze_panes(1, 0)
            for number, row in enumerate(rows):
                for column, cell in enumerate(row):
                    if isinstance(cell, str):
                        sheet.write_string(number, column, cell)  # `write` would take "{=…}" for a formula
                    elif cell is not None and math.isfinite(cell):
                        sheet.write_number(number, column, cell)


def _write_zip(sheets: dict[str, list[list[Any]]], file: io.BytesIO) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for title, rows in sheets.items():
            with io.TextIOWrapper(archive.open(f"{title}.csv", "w"), "utf-8-sig", newline="") as text:
                write_csv(rows, text)
