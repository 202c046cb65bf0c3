"""Where a column's values, or its description, say more about its role than its header."""

import re
from itertools import pairwise

from studies.formats import values
from studies.formats.transcripts import speakers
from studies.formats.transcripts.typed import stamps
from studies.formats.values import columns
from studies.formats.values.columns import COVARIATE, IDENTIFIER

ROWS = 200  # that are looked at
_MAY_SPEAK = {"who", "name", "role", "person", "from", "voice", "talker", "nombre", "nome", "rol", "quien", "quem"}
_DESCRIBED = ("participant", "group", "gender", "age", "birth", "site", "text", IDENTIFIER)


def implied_roles(headers: list[str], descriptions: list[str], rows: list[list[str]]) -> dict[str, str]:
    own = [columns.role_of(header) for header in headers]
    cells = [[row[column] for row in rows if column < len(row) and row[column]] for column in range(len(headers))]
    implied = {}
    for header, role, description in zip(headers, own, descriptions, strict=False):
        meant = columns.role_of(description)
        if role == COVARIATE and meant in _DESCRIBED and (meant == IDENTIFIER or meant not in own):
            implied[header] = meant
    for header, role, column in zip(headers, own, cells, strict=True):
        if role == "family" and _is_a_measure(column, headers):
            implied[header] = COVARIATE
    if "text" not in own and "value" not in map(columns.key, headers):
        return implied
    clocks = [c for c, role in enumerate(own) if role in (COVARIATE, "date") and _are_stamps(headers[c], cells[c])]
    id_columns = [cells[c] for c, role in enumerate(own) if role == "participant"]
    for header, role, column in zip(headers, own, cells, strict=True):
        if "speaker" not in (*own, *implied.values()) and role in (COVARIATE, "participant", IDENTIFIER):
            others = [other for other in id_columns if other is not column]
            named = columns.key(header) in _MAY_SPEAK and _changes_within_a_person(column, others)
            if named or _take_turns(column, others, timed=bool(clocks) or "start" in own):
                implied[header] = "speaker"
    if "start" not in own and ("speaker" in (*own, *implied.values()) or not id_columns):
        implied |= dict(zip((headers[column] for column in clocks), ("start", "end"), strict=False))
    return implied


def _is_a_measure(cells: list[str], headers: list[str]) -> bool:
    """LIWC's "family" is the share of words about family."""
    numbers = [values.number(cell) for cell in cells if not values.is_missing(cell)]
    if None in numbers:
        return False
    return "wc" in map(columns.key, headers) or any(number % 1 for number in numbers if number) or numbers.count(0) > 1


def _are_stamps(header: str, cells: list[str]) -> bool:
    if columns.key(header) in ("time", "tiempo", "tempo", "seconds") and all(
        values.number(c) is not None for c in cells
    ):
        return bool(cells)
    matches = [stamps.ANY.fullmatch(cell) for cell in cells if len(cell) < 40 and ":" in cell and "/" not in cell]
    return bool(cells) and len(matches) == len(cells) and all(matches) and not re.match(r"\d{4}-", cells[0])


def _take_turns(cells: list[str], id_columns: list[list[str]], *, timed: bool) -> bool:
    """Whether a few labels alternate as speakers do. S1 and S2 could as well be two subjects."""
    labels = set(cells)
    changes = [row for row, (label, following) in enumerate(pairwise(cells)) if label != following]
    if not 1 < len(labels) <= 6 or not changes:
        return False
    if any(len(label) > 1 and speakers.is_interviewer(label) for label in labels):
        return any(map(speakers.is_participant, labels)) or len(changes) >= len(labels)
    if labels == {"I", "P"}:
        return True
    if len(changes) < len(labels) or not all(map(speakers.is_numbered, labels)) or max(map(len, labels)) < 2:
        return False
    return timed or (bool(id_columns) and _changes_within_a_person(cells, id_columns))


def _changes_within_a_person(cells: list[str], id_columns: list[list[str]]) -> bool:
    """Whether labels go back and forth while the id stays, or there is no id."""
    returns = [row for row in range(len(cells) - 2) if cells[row] == cells[row + 2] != cells[row + 1]]
    whole = [ids for ids in id_columns if len(ids) == len(cells)]
    if id_columns:
        returns = [row for row in returns if any(ids[row] == ids[row + 1] == ids[row + 2] for ids in whole)]
    return len(returns) >= max(2, len(cells) / 20)
