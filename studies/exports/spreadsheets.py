"""Write tables in which users' text stays text."""

import csv
import io
import math
import re
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from django.http import HttpResponse
from django.utils.text import slugify

from loquela.errors import UserError
from studies.exports import labelled

FORMATS = {
    "xlsx": "Excel workbook, with a data dictionary",
    "csv": "CSV",
    "csv-semicolons": "CSV with semicolons and decimal commas, as Excel expects in much of Europe and Latin America",
    "sav": "SPSS, with labels",
    "dta": "Stata, with labels",
    "zip": "CSV for R, zipped with a data dictionary",
}
LONGEST_NAME = 60  # SPSS allows 64 bytes
LONGEST_STATA_NAME = 27  # of its 32, which leaves room for a number
_RESERVED = re.compile(r"all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with|if|in|for|repeat")
_RESERVED_IN_STATA = re.compile(r"byte|int|long|float|double|using|strl?\d*")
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
    "group_at_visit": "Their group at this visit.",
    "samples": "How many samples they gave at this visit.",
    "site_id": "The id that their site gave them. It identifies them.",
    "missing": "Why some of this row's measures are empty.",
}


def inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def write_csv(rows: Iterable[Iterable[Any]], file: Any) -> None:
    csv.writer(file, lineterminator="\n").writerows(map(inert, row) for row in rows)


def variable_names(headers: Iterable[str], *, stata: bool = False) -> list[str]:
    """Names that R and SPSS, or Stata, take as they are."""
    names: dict[str, None] = {}
    for header in headers:
        stem = slugify(re.sub(r"\W", " ", header)).replace("-", "_")
        if not stem[:1].isalpha() or _RESERVED.fullmatch(stem) or (stata and _RESERVED_IN_STATA.fullmatch(stem)):
            stem = f"x_{stem}"
        name = stem = stem[: LONGEST_STATA_NAME if stata else LONGEST_NAME].rstrip("_")
        number = 1
        while name in names:
            number += 1
            name = f"{stem}_{number}"
        names[name] = None
    return list(names)


def format_of(path: Path) -> str:
    if (suffix := path.suffix.lower().removeprefix(".")) not in FORMATS:
        raise UserError("The file's name must end in .csv, .xlsx, .sav, .dta or .zip.")
    return suffix


def written(table: Iterable[list[Any]], meaning: Callable[[str], str], file_format: str) -> bytes:
    """A table, its header first, in one of `FORMATS`. `meaning` explains the columns that `MEANINGS` lacks."""
    header, *rows = table
    if file_format.startswith("csv"):
        return _for_excel([header, *rows], semicolons=file_format != "csv")
    names = variable_names(header, stata=file_format == "dta")
    meanings = [MEANINGS.get(column) or meaning(column) for column in header]
    if file_format in ("sav", "dta"):
        return labelled.written(names, meanings, rows, file_format)
    kinds = ["text" if any(isinstance(row[n], str) for row in rows) else "number" for n in range(len(header))]
    described = [list(entry) for entry in zip(names, kinds, meanings, strict=True)]
    sheets = {"data": [names, *rows], "dictionary": [["variable", "type", "meaning"], *described]}
    file = io.BytesIO()
    (_write_workbook if file_format == "xlsx" else _write_zip)(sheets, file)
    return file.getvalue()


def attachment(name: str, table: Iterable[list[Any]], meaning: Callable[[str], str], file_format: str) -> HttpResponse:
    if file_format not in FORMATS:
        raise UserError(f'There is no format "{file_format}". Use one of: {", ".join(FORMATS)}.')
    suffix = file_format.partition("-")[0]
    headers = {"Content-Disposition": f'attachment; filename="{slugify(name)}.{suffix}"'}
    content_type = "text/csv; charset=utf-8" if suffix == "csv" else "application/octet-stream"
    return HttpResponse(written(table, meaning, file_format), content_type, headers=headers)


def download(name: str, table: Iterable[list[Any]], meaning: Callable[[str], str], *, xlsx: bool) -> HttpResponse:
    """A table with its data dictionary: two sheets of a workbook, or two CSV files in a zip."""
    return attachment(name, table, meaning, "xlsx" if xlsx else "zip")


def _for_excel(rows: list[list[Any]], *, semicolons: bool) -> bytes:
    """Without the byte order mark, Excel takes UTF-8 for the computer's own encoding."""

    def cell_text(cell: Any) -> Any:
        return str(cell).replace(".", ",") if semicolons and isinstance(cell, float) else inert(cell)

    text = io.StringIO()
    csv.writer(text, delimiter=";" if semicolons else ",").writerows(map(cell_text, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")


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
