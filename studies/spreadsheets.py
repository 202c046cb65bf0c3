"""Write tables in which users' text stays text."""

import csv
from collections.abc import Iterable
from typing import Any


def inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def write_csv(rows: Iterable[Iterable[Any]], file: Any) -> None:
    csv.writer(file, lineterminator="\n").writerows(map(inert, row) for row in rows)
