"""REDCap's data dictionary, which decodes an export's choices and flags its identifiers."""

from dataclasses import dataclass, field

from studies.formats import columns
from studies.formats.grids import Grid
from studies.formats.values import fold

INSTRUMENT, INSTANCE = "redcap_repeat_instrument", "redcap_repeat_instance"
_HEADINGS = {  # as the browser exports them, and as the API does
    "name": ("variablefieldname", "fieldname"),
    "form": ("formname",),
    "type": ("fieldtype",),
    "label": ("fieldlabel",),
    "choices": ("choicescalculationsorsliderlabels", "selectchoicesorcalculations"),
    "identifier": ("identifier",),
}
OWN_HEADERS = {*(name for names in _HEADINGS.values() for name in names), "armnum"}
_FIXED_CHOICES = {"yesno": "1, Yes | 0, No", "truefalse": "1, True | 0, False"}


@dataclass
class Dictionary:
    record_id: str = ""
    roles: dict[str, str] = field(default_factory=dict)
    choices: dict[str, dict[str, str]] = field(default_factory=dict)
    fields: set[str] = field(default_factory=set)

    def fit(self, headers: list[str]) -> int:
        return len(self.fields.intersection(headers)) if self.record_id in headers else 0


def is_dictionary(grid: Grid) -> bool:
    keys = set(map(columns.key, grid.headers))
    return all(keys.intersection(_HEADINGS[part]) for part in ("name", "form", "type"))


def lists_events(grid: Grid) -> bool:
    return "arm_num" in grid.headers


def is_export(headers: list[str]) -> bool:
    return any(header.startswith("redcap_") for header in headers) or (
        headers[0] == "record_id" and any(header.endswith("_complete") for header in headers)
    )


def dictionary(grid: Grid) -> Dictionary:
    found = Dictionary()
    keys = [columns.key(header) for header in grid.headers]
    for _, cells in grid.rows():
        if not isinstance(cells, list):
            continue
        row = dict(zip(keys, cells, strict=False))
        entry = {part: next((row[key] for key in names if key in row), "") for part, names in _HEADINGS.items()}
        name, kind = entry["name"], entry["type"]
        found.record_id = found.record_id or name
        found.fields.add(name)
        by_name, by_label = columns.role_of(name), columns.role_of(entry["label"])
        if kind in ("radio", "dropdown", *_FIXED_CHOICES):
            pairs = [choice.partition(",") for choice in _FIXED_CHOICES.get(kind, entry["choices"]).split("|")]
            found.choices[name] = {fold(code): label.strip() for code, _, label in pairs if label.strip()}
            # R writes a choice of 0 and 1 as FALSE and TRUE.
            found.choices[name] |= {w: found.choices[name].get(c, w) for w, c in (("false", "0"), ("true", "1"))}
        if "birth" in (by_name, by_label):
            found.roles[name] = "birth"
        elif kind == "file" and by_name != "audio":
            found.roles[name] = columns.IGNORE
        elif by_name != columns.COVARIATE:
            continue
        elif fold(entry["identifier"]) in ("y", "yes"):
            found.roles[name] = columns.IGNORE if name in found.choices else columns.IDENTIFIER
        elif by_label in ("gender", "group", "age", "text"):
            found.roles[name] = by_label
        elif kind == "notes":
            found.roles[name] = columns.IGNORE
    return found


def roles(headers: list[str], known: Dictionary | None) -> dict[str, str]:
    """What an export's own conventions say about its columns."""
    found = {
        h: columns.IGNORE for h in headers if h.endswith(("_complete", "_timestamp")) or h in (INSTRUMENT, INSTANCE)
    }
    return found | (known.roles if known else {}) | {known.record_id if known else headers[0]: "participant"}
