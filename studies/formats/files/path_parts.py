"""A layout as the roles of one real path's parts, so that a user can point at them and need write no pattern."""

import re
from dataclasses import dataclass
from itertools import groupby

from studies.formats.files import layouts
from studies.formats.files.layouts import Layout

_IN_A_NAME = re.compile(r"(\d{4}-\d\d-\d\d|[^_\-. ]+)([_\-. ]*)")
MOST_IN_A_NAME = 8


@dataclass(frozen=True)
class Part:
    text: str
    after: str  # what sets it off from the next
    role: str  # empty if it means nothing


def of(path: str, pattern: str) -> list[Part]:
    """Each folder and each word of the file's name, with the role that the pattern gives it."""
    layout = Layout(pattern)
    spans = layout.spans(layouts.bare(path)) or layout.spans(path)
    *folders, name = path.split("/")
    words = _IN_A_NAME.findall(name)
    if len(words) > MOST_IN_A_NAME or "".join(text + after for text, after in words) != name:
        words = [(name, "")]
    parts, position = [], 0
    for text, after in (*((folder, "/") for folder in folders), *words):
        roles = (names[0] for names, start, end in spans if start < position + len(text) and position < end)
        parts.append(Part(text, after, next(roles, "")))
        position += len(text) + len(after)
    return parts


def pattern(parts: list[Part]) -> str:
    """Folders count from the top, and any number of others may lie below the last that has a role."""
    folders = "/".join(_field(part.role) for part in parts if part.after == "/").rstrip("*/")
    runs = [list(run) for _, run in groupby((part for part in parts if part.after != "/"), lambda part: part.role)]
    # The last field takes the rest of the name. An earlier one needs a place for each of its words.
    name = "".join(_field(part.role) + part.after for run in runs[:-1] for part in run) + _field(runs[-1][0].role)
    return f"{folders}/**/{name}" if folders else name


def _field(role: str) -> str:
    return f"{{{role}}}" if role else "*"
