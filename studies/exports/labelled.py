"""SPSS and Stata files, with a label for each variable and for each level of a category."""

import tempfile
from pathlib import Path
from typing import Any

LONGEST_LABEL = {"sav": 255, "dta": 80}  # bytes
LONGEST_LEVEL = 120  # bytes, in SPSS
# Analyses need these as labelled numbers. Other text, such as a participant's code, stays text.
CATEGORIES = {"site", "group", "group_at_visit", "gender", "visit", "story", "language", "observed", "predicted"}


def written(names: list[str], meanings: list[str], rows: list[list[Any]], suffix: str) -> bytes:
    import pandas as pd
    import pyreadstat

    columns, levels = {}, {}
    for place, name in enumerate(names):
        cells = [None if row[place] == "" else row[place] for row in rows]
        if not any(isinstance(cell, str) for cell in cells):
            columns[name] = pd.Series(cells, dtype=float)
        elif name in CATEGORIES:
            numbers = {
                level: n for n, level in enumerate(sorted({str(cell) for cell in cells if cell is not None}), start=1)
            }
            columns[name] = pd.Series([None if cell is None else numbers[str(cell)] for cell in cells], dtype=float)
            levels[name] = {number: _cut(level, LONGEST_LEVEL) for level, number in numbers.items()}
        else:
            columns[name] = pd.Series(["" if cell is None else str(cell) for cell in cells], dtype=object)
    labels = [_cut(meaning, LONGEST_LABEL[suffix]) for meaning in meanings]
    write: Any = pyreadstat.write_sav if suffix == "sav" else pyreadstat.write_dta
    with tempfile.TemporaryDirectory() as folder:  # the library writes only to a path
        path = Path(folder) / f"table.{suffix}"
        write(pd.DataFrame(columns), str(path), column_labels=labels, variable_value_labels=levels)
        return path.read_bytes()


def _cut(text: str, most: int) -> str:
    return text.encode()[:most].decode(errors="ignore")
