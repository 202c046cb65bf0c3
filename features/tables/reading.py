"""Read a table of numbers, with the columns that say whose each row is. Free of Django."""

import io
import math
import posixpath
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import IO

from studies.formats import limits, values
from studies.formats.files.sources import Source
from studies.formats.records import Problem, Unreadable, quoted
from studies.formats.tables import grids, workbooks
from studies.formats.values import columns

LARGEST = 300 * 10**6  # bytes
MOST_CELLS = 20_000_000
KEYS = ("participant", "site", "visit", "story")
# As features these would hand the model the answer, or the very things that a comparison holds equal.
_DESCRIBING = ("group", "gender", "age", "birth", "split", "order", "transcriber", columns.IDENTIFIER)
# A row's number follows the group wherever a table is sorted by it.
_BOOKKEEPING = re.compile(r"|\d+|x|index|row|rowid|rownames?|unnamed\d+|id|code|sample|date|day|segment|frametime")
_FILE_NAMES = {*columns.FILE_HEADERS, "name"}  # LIWC and openSMILE name each row by its file
_INFINITE = {"inf", "-inf", "+inf", "infinity", "-infinity", "--undefined--", "#div/0!", "#num!", "#value!"}


@dataclass(frozen=True)
class Row:
    line: int
    keys: dict[str, str]  # by each of KEYS that the table has
    values: dict[str, float]


@dataclass
class Contents:
    keys: list[str]
    rows: list[Row] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def read(name: str, file: IO[bytes]) -> Contents:
    """Raises `Unreadable` or `TooMuch` if nothing can be used. Other faults cost only their row."""
    content = file.read(LARGEST + 1)
    if len(content) > LARGEST:
        raise limits.TooMuch(f"a table of features may be {limits.in_words(LARGEST)} at most. Split it by rows.")
    grid = _grid(Source(name, len(content), lambda: io.BytesIO(content)))
    keys = _key_columns(grid.headers)
    contents = Contents(list(keys))
    body = _body(name, grid, contents)
    features = _feature_columns(name, grid.headers, keys, body, contents)
    marks = Counter(values.decimal_mark(cells[at]) for _, cells in body[:200] for at in features)
    thousands = "," if marks["."] > marks[","] else "." if marks[","] > marks["."] else ""
    named_by_file = columns.key(grid.headers[keys["participant"]]) in _FILE_NAMES
    for line, cells in body:
        try:
            typed = {key: values.whole(values.name(cells[at])) for key, at in keys.items()}
            numbers = {header: _number(cells[at], thousands, header) for at, header in features.items()}
        except Unreadable as error:
            contents.problems.append(error.problem(name, line))
            continue
        if named_by_file:
            typed["participant"] = _stem(typed["participant"])
        contents.rows.append(Row(line, typed, {header: n for header, n in numbers.items() if n is not None}))
    return contents


def _grid(source: Source) -> grids.Grid:
    sheets = grids.of(source, lambda cells: len(_key_columns(cells)), workbooks.Room())
    usable = [grid for grid in sheets if "participant" in _key_columns(grid.headers)]
    if not usable:
        raise Unreadable('the table needs a column "participant", with each person\'s id at their site or their code.')
    if len(usable) > 1:
        raise Unreadable("several sheets have participants. Send each as a table of its own.")
    return usable[0]


def _key_columns(headers: list[str]) -> dict[str, int]:
    roles = columns.roles(headers, {})
    keys = {key: roles.index(key) for key in KEYS if key in roles}
    files = [at for at, header in enumerate(headers) if columns.key(header) in _FILE_NAMES]
    if "participant" not in keys and files:
        keys["participant"] = files[0]
    return keys


def _body(name: str, grid: grids.Grid, contents: Contents) -> list[tuple[int, list[str]]]:
    body, width = [], len(grid.headers)
    allowance = limits.Allowance(MOST_CELLS, f"a table of features may have {MOST_CELLS:,} cells. Split it by rows.")
    for line, cells in grid.rows():
        allowance.spend(width)
        if isinstance(cells, Unreadable):
            contents.problems.append(cells.problem(name, line))
        elif any(cells[width:]):
            message = "it has more cells than the header has names. Look for a separator inside a number or a text."
            contents.problems.append(Problem(name, line, message))
        else:
            body.append((line, cells + [""] * (width - len(cells))))
    return body


def _feature_columns(
    name: str, headers: list[str], keys: dict[str, int], body: list[tuple[int, list[str]]], contents: Contents
) -> dict[int, str]:
    """Each feature's header by its place. The other columns are named in a notice."""
    features, describing, textual = {}, [], []
    for at, header in enumerate(headers):
        filled = [cells[at] for _, cells in body if not _is_empty(cells[at])]
        if at in keys.values() or not filled:
            continue
        looked_at = filled[:: len(filled) // 50 + 1]
        if columns.role_of(header) in (*_DESCRIBING, "participant") or _is_bookkeeping(header, filled):
            describing.append(header or "(without a name)")
        elif sum(values.number(cell) is None for cell in looked_at) > len(looked_at) / 2:
            textual.append(header)
        else:
            features[at] = values.name(header)
    if twice := [header for header, count in Counter(features.values()).items() if count > 1]:
        raise Unreadable(f"two columns are named {quoted(twice[0])}. Rename one.")
    if not features:
        raise Unreadable("the table has no column of numbers to use as a feature.")
    for left_out, reason in ((describing, "describe the person or the row"), (textual, "hold text")):
        if left_out:
            message = f"these columns are not features, since they {reason}: {', '.join(left_out[:20])}."
            contents.problems.append(Problem(name, None, message, notice=True))
    return features


def _is_bookkeeping(header: str, cells: list[str]) -> bool:
    """Embeddings have columns named 0, 1, 2 too, but hold no whole numbers."""
    key = columns.key(header)
    if key.isdecimal() or key == "x":
        return cells[:3] == ["1", "2", "3"] and len(set(cells)) == len(cells)
    return bool(_BOOKKEEPING.fullmatch(key))


def _is_empty(cell: str) -> bool:
    return values.is_missing(cell) or cell.casefold() in _INFINITE


def _number(cell: str, thousands: str, header: str) -> float | None:
    """`thousands` is the mark that this table does not use for decimals, if it shows which that is."""
    if _is_empty(cell):
        return None
    if thousands and thousands in cell and values.undecided_mark(cell):
        cell = cell.replace(thousands, "")
    try:
        number: float | None = float(cell)  # most cells, and far quicker
    except ValueError:
        number = values.number(cell)
    if number is None or not math.isfinite(number) or abs(number) > 1e100:
        raise Unreadable(f"{quoted(cell)} in the column {quoted(header)} is not a number. Correct it, or empty it.")
    return number


def _stem(path: str) -> str:
    name = posixpath.basename(path.strip("'").replace("\\", "/"))
    return re.sub(r"\.[A-Za-z]\w{1,7}$", "", name)
