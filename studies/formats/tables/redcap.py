"""REDCap's data dictionary, which decodes an export's choices and flags its identifiers."""

import re
from dataclasses import dataclass, field

from studies.formats.tables.grids import Grid
from studies.formats.values import columns, fold

INSTRUMENT, INSTANCE = "repeat instrument", "repeat instance"
_STATUS = "complete?"
_HEADINGS = {  # as the browser exports them, and as the API does
    "name": ("variablefieldname", "fieldname"),
    "form": ("formname",),
    "type": ("fieldtype",),
    "label": ("fieldlabel",),
    "choices": ("choicescalculationsorsliderlabels", "selectchoicesorcalculations"),
    "identifier": ("identifier",),
}
OWN_HEADERS = {*(name for names in _HEADINGS.values() for name in names), "armnum"}
# The codes that a project may choose for missing data. An export of labels has "Not asked (NASK)".
_MISSING = re.compile(r"(?:[^()]{1,60} \()?(NI|INV|UNK|NASK|ASKU|NAV|MSK|NA|NAVU|NP|QS|QI|TRC|UNC|DER|[PN]INF|OTH)\)?")
_ARM = re.compile(r"(?i)[_ ]arm[_ ]\d+[a-z]?$| \(arm \d+: .*\)$")
_CHECKBOX = re.compile(r"___\w*$| \(choice=.*\)$")
_FIXED_CHOICES = {"yesno": "1, Yes | 0, No", "truefalse": "1, True | 0, False"}


@dataclass
class Dictionary:
    record_id: str = ""
    roles: dict[str, str] = field(default_factory=dict)  # all by folded name
    choices: dict[str, dict[str, str]] = field(default_factory=dict)
    fields: dict[str, str] = field(default_factory=dict)  # by folded label too, for an export of labels

    def field_of(self, header: str) -> str:
        return self.fields.get(fold(header)) or self.fields.get(fold(_CHECKBOX.sub("", header)), "")

    def fit(self, headers: list[str]) -> int:
        fields_named = set(map(self.field_of, headers)) - {""}
        return len(fields_named) if self.record_id in fields_named else 0


def is_dictionary(grid: Grid) -> bool:
    keys = set(map(columns.key, grid.headers))
    return all(keys.intersection(_HEADINGS[part]) for part in ("name", "form", "type"))


def lists_events(grid: Grid) -> bool:
    return "arm_num" in grid.headers


def own_name(header: str) -> str:
    """One of REDCap's own headers, alike in an export of codes and one of labels."""
    return fold(header).removeprefix("redcap ")


def is_export(headers: list[str]) -> bool:
    names = list(map(fold, headers))
    return any(name.startswith("redcap ") or name in (INSTANCE, _STATUS) for name in names) or (
        names[0] == "record id" and any(name.endswith(" complete") for name in names)
    )


def dictionary(grid: Grid) -> Dictionary:
    codebook = Dictionary()
    keys = [columns.key(header) for header in grid.headers]
    for _, cells in grid.rows():
        if not isinstance(cells, list):
            continue
        row = dict(zip(keys, cells, strict=False))
        entry = {part: next((row[key] for key in names if key in row), "") for part, names in _HEADINGS.items()}
        name, kind = fold(entry["name"]), fold(entry["type"])
        codebook.record_id = codebook.record_id or name
        codebook.fields[name] = name
        codebook.fields.setdefault(fold(entry["label"]) or name, name)
        by_name, by_label = columns.role_of(name), columns.role_of(entry["label"])
        if kind in ("radio", "dropdown", *_FIXED_CHOICES):
            pairs = [choice.partition(",") for choice in _FIXED_CHOICES.get(kind, entry["choices"]).split("|")]
            codebook.choices[name] = {fold(code): label.strip() for code, _, label in pairs if label.strip()}
        if "birth" in (by_name, by_label):
            codebook.roles[name] = "birth"
        elif kind == "file" and by_name != "audio":
            codebook.roles[name] = columns.IGNORE
        elif by_name != columns.COVARIATE:
            continue
        elif fold(entry["identifier"]) in ("y", "yes"):
            codebook.roles[name] = (
                columns.IGNORE if name in codebook.choices or kind == "checkbox" else columns.IDENTIFIER
            )
        elif kind != "checkbox" and by_label in ("gender", "group", "age", "text"):
            codebook.roles[name] = by_label
        elif kind == "notes":
            codebook.roles[name] = columns.IGNORE
    return codebook


def roles(headers: list[str], known: Dictionary | None) -> dict[str, str]:
    """What an export's own conventions say about its columns."""
    by_header = dict.fromkeys(filter(is_bookkeeping, headers), columns.IGNORE)
    if not known:
        return by_header | {headers[0]: "participant"}
    meant = known.roles | {known.record_id: "participant"}
    for header in headers:
        name = known.field_of(header)
        role = meant.get(name) or columns.role_of(name or header)
        if name in meant or (
            name
            and not _CHECKBOX.search(header)
            and role != columns.COVARIATE
            and columns.role_of(header) == columns.COVARIATE
        ):
            by_header[header] = role
    return by_header


def is_missing_code(cell: str) -> bool:
    return len(cell) < 70 and bool(_MISSING.fullmatch(cell))


def event(name: str) -> str:
    """A visit is the same in each arm of a trial."""
    return _ARM.sub("", name) or name


def is_bookkeeping(header: str) -> bool:
    name = own_name(header)
    return name.endswith((" complete", " timestamp")) or name in (INSTRUMENT, INSTANCE, _STATUS)
