"""The plain table: one row a sample."""

import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import IO, Any

from language.catalogue import LanguageError, code_of
from studies.formats import columns, grids, values
from studies.formats.records import Problem, Record, Unreadable

LONGEST_TEXT = 1_000_000
LONGEST_NAME = 200


@dataclass(frozen=True)
class Mapping:
    """What the user has said about a table, where its own words do not suffice."""

    columns: dict[str, str] = field(default_factory=dict)  # field: header
    values: dict[str, dict[str, str]] = field(default_factory=dict)  # field: {as typed: meaning}
    date_order: str = ""


def read(name: str, file: IO[bytes], mapping: Mapping) -> Iterator[Record | Problem]:
    try:
        (line, headers), *body = grids.rows(name, file, lambda cells: len(columns.match(cells, mapping.columns)))
    except Unreadable as error:
        yield Problem(name, None, str(error))
        return
    found = columns.match(headers, mapping.columns)
    if lacking := _lacking(found, mapping):
        yield Problem(name, line, f"there is no {lacking} column. Add it, or give its header with --column.")
        return
    readers = _readers(found, body, mapping)
    for line, cells in body:
        if cells == headers:
            continue
        try:
            yield _record(Record(name, line, ""), headers, cells, found, readers)
        except (Unreadable, LanguageError) as error:
            yield Problem(name, line, str(error))


def _lacking(found: dict[str, int], mapping: Mapping) -> str:
    lacking = [f'"{header}"' for name, header in mapping.columns.items() if name not in found]
    lacking += ['"participant"'] * ("participant" not in found)
    lacking += ['"text" (or "audio")'] * ("text" not in found and "audio" not in found)
    return " or ".join(lacking)


def _readers(found: dict[str, int], body: list[grids.Row], mapping: Mapping) -> dict[str, Callable[[str], Any]]:
    """How to read each field. Some spellings can only be told from the whole column."""

    def column(name: str) -> set[str]:
        return {cells[found[name]] for _, cells in body if name in found and found[name] < len(cells)}

    orders = {values.date_order(value) for value in column("date")} - {""}
    date_order = mapping.date_order or (orders.pop() if len(orders) == 1 else "")
    meanings = {name: {values.fold(k): v for k, v in codes.items()} for name, codes in mapping.values.items()}
    if "h" in map(values.fold, column("gender")):  # hombre and mujer, homem and mulher
        meanings["gender"] = {"m": "female"} | meanings.get("gender", {})
    parsers: dict[str, Callable[[str], Any]] = {
        "gender": values.gender,
        "age": values.age,
        "order": values.order,
        "split": values.split,
        "language": code_of,
        "date": lambda value: values.date(value, date_order),
    }

    def reader(name: str) -> Callable[[str], Any]:
        parse, codes = parsers.get(name, _name), meanings.get(name, {})

        def read_value(value: str) -> Any:
            value = codes.get(values.fold(value), value)
            return None if name != "participant" and values.is_missing(value) else parse(value)

        return _text if name == "text" else read_value

    return {name: reader(name) for name in found}


def _record(
    record: Record,
    headers: list[str],
    cells: list[str],
    found: dict[str, int],
    readers: dict[str, Callable[[str], Any]],
) -> Record:
    if any(cells[len(headers) :]):
        raise Unreadable("it has more cells than the header. Put quotes around text that holds the separator.")
    fields = {column: name for name, column in found.items()}
    for column, (header, cell) in enumerate(zip(headers, cells, strict=False)):
        if column in fields:
            if (value := readers[fields[column]](cell)) is not None:
                setattr(record, fields[column], value)
        elif values.is_missing(cell) or not header:
            continue
        elif values.fold(header) in columns.IDENTIFYING:
            record.names.append(cell)
        else:
            record.covariates[header[:LONGEST_NAME]] = cell
    if not record.participant:
        raise Unreadable("the participant is missing. Fill it in, or remove the row.")
    if not record.text and not record.audio:
        raise Unreadable("the text is empty. Fill it in, or remove the row.")
    return record


def _text(value: str) -> str:
    if len(value) > LONGEST_TEXT:
        raise Unreadable(
            f"the text has more than {LONGEST_TEXT:,} characters. Look for an unclosed quote, or split it."
        )
    return unicodedata.normalize("NFC", value)


def _name(value: str) -> str:
    if len(value) > LONGEST_NAME:
        raise Unreadable(f"a name or id has more than {LONGEST_NAME} characters. Look for a shifted column.")
    return " ".join(unicodedata.normalize("NFC", value).split())
