"""What a file's path says: `{group}/**/{participant}_{story}`."""

import re
from collections.abc import Sequence
from itertools import islice

from studies.formats import values
from studies.formats.records import Unreadable
from studies.formats.values.ids import canonical

FIELDS = (
    "participant",
    "group",
    "site",
    "gender",
    "age",
    "family",
    "visit",
    "story",
    "date",
    "order",
    "split",
    "interviewer",
)
MOST_WILDCARDS = 4  # in one folder or file name, which bounds the time that matching can take
_PIECE = re.compile(r"(\{[^{}]*\}|\*\*/|\*+)")
_EXTENSION = re.compile(
    r"\.(?:txt|cha|docx|slt|textgrid|eaf|vtt|srt|json|xml|csv|wav|flac|mp[34]|m4a|ogg|aac|aiff?|mov|mkv|webm|\*)$",
    re.IGNORECASE,
)
_KIND_OF_FILE = re.compile(r"(?i)[_. -](?:transcript|audio|recording)$|\.(?:wav|mp3|m4a|flac|ogg|opus|mp4|webm)$")
_VISIT = re.compile(r"(?i)(?:visita?|wave|session|time|year|month|[vtw])[ _-]?\d+|baseline|follow[ _-]?up.*")


class Layout:
    def __init__(self, pattern: str) -> None:
        """`{group,participant}` gives one part to both. A field that is named twice gets its parts joined."""
        self.pattern = pattern
        self.fields: list[list[str]] = []
        bare = _EXTENSION.sub("", pattern.strip().replace("\\", "/")).removeprefix("./").strip("/")
        expression = ""
        for index, piece in enumerate(_PIECE.split(bare)):
            if index % 2 == 0:
                expression += re.escape(piece)
            elif piece[0] == "*":
                expression += "(?:[^/]+/)*?" if piece == "**/" else "[^/]*?"
            else:
                self.fields.append([name.strip().lower() for name in piece[1:-1].split(",")])
                expression += "([^/]+?)"
        named = {name for names in self.fields for name in names}
        if not named or named - set(FIELDS) or "\\{" in expression or "\\}" in expression:
            raise Unreadable(
                "A layout names fields in braces, as in {group}/**/{participant}_{story}. "
                f"The fields are: {', '.join(FIELDS)}."
            )
        if bare.count("**") > 2 or any(len(_PIECE.findall(part)) > MOST_WILDCARDS for part in bare.split("/")):
            raise Unreadable(f"A layout may have {MOST_WILDCARDS} fields or stars in one name, and ** twice.")
        self._expression = re.compile(("" if "/" in bare else "(?:.*/)?") + expression, re.IGNORECASE)

    def match(self, paths: Sequence[str]) -> dict[str, str] | None:
        """From the first of these forms of a path that fits."""
        for path in paths:
            if spans := self.spans(path):
                places: dict[str, list[tuple[int, int]]] = {}
                for names, start, end in spans:
                    for name in names:
                        earlier = places.setdefault(name, [])
                        adjoins = earlier and path[earlier[-1][1] : start] in ("_", "-", " ", ".")
                        earlier.append((earlier.pop()[0] if adjoins else start, end))
                return {name: "-".join(dict.fromkeys(path[a:b] for a, b in each)) for name, each in places.items()}
        return None

    def spans(self, path: str) -> list[tuple[list[str], int, int]]:
        """Where in the path each field lies, if the path fits."""
        if len(path) >= 1000 or not (match := self._expression.fullmatch(path)):
            return []
        return [(names, *match.span(number)) for number, names in enumerate(self.fields, start=1)]


def bare(stem: str) -> str:
    """300_TRANSCRIPT and 300_AUDIO are both 300, as is a recogniser's 300.wav.json."""
    return _KIND_OF_FILE.sub("", stem) or stem


def guess(paths: Sequence[str], ids: set[str], *, with_group: bool) -> str:
    """The layout that these paths show. `ids` are those of a participants table, as `canonical` has them."""
    split = [path.split("/") for path in dict.fromkeys(paths)]
    stems = [parts[-1] for parts in split]
    parents = [parts[-2] for parts in split if len(parts) > 1]
    in_folders = len(parents) == len(split) > 0

    def known(names: Sequence[str]) -> bool:
        return 2 * sum(canonical(name) in ids for name in names) > len(names)

    name, depth = "{participant}", 1
    if not known(stems):
        numbered = in_folders and all(
            any(map(str.isdigit, parent)) and not _VISIT.fullmatch(parent) for parent in parents
        )
        alike = 2 * len(set(stems)) <= len(stems) and not any(map(str.isdigit, stems))
        if in_folders and (known(parents) or (numbered and alike)):
            name, depth = f"{{participant}}/{_second_field(stems)}", 2
        else:
            name = next(filter(None, (_in_two(stems, mark, ids) for mark in "_- .")), name)
    top = _upper_folders([parts[:-depth] for parts in split], with_group)
    return f"{top}**/{name}" if top or depth > 1 else name


def guess_folders(paths: Sequence[str]) -> str:
    """For files whose names say nothing that is not known."""
    top = _upper_folders([path.split("/")[:-1] for path in paths], with_group=True)
    return f"{top}**/{{participant}}" if top else "{participant}"


def _upper_folders(folders: list[list[str]], with_group: bool) -> str:
    """Level by level, until one shows nothing. What lies within a group's folder is a split, a visit or skipped."""
    fields: list[str] = []
    for level in islice(map(set, zip(*folders, strict=False)), 6):
        numbered = all(any(map(str.isdigit, folder)) for folder in level)
        if len(level) == 1:
            field = "*"
        elif all(map(values.split_in, level)):
            field = "{split}"
        elif all(map(_VISIT.fullmatch, level)):
            field = "{visit}"
        else:
            field = "{group}" if with_group and len(level) <= 12 and not numbered else ""
        if not field or (field != "*" and field in fields):
            break
        fields.append(field)
    pattern = "/".join(fields).rstrip("*/")
    return pattern and f"{pattern}/"


def _in_two(stems: list[str], mark: str, ids: set[str]) -> str:
    """Names such as 12_Cinderella: many ids, each with one of a few words."""
    if not stems or not all(mark in stem.strip(mark) for stem in stems):
        return ""
    firsts, _, seconds = zip(*(stem.partition(mark) for stem in stems), strict=True)
    listed = 2 * sum(canonical(first) in ids for first in firsts) > len(firsts)
    worded = all(any(map(str.isdigit, first)) for first in firsts) and all(second[:1].isalpha() for second in seconds)
    repeated = len(set(seconds)) < len(stems) or len(set(firsts)) < len(stems)
    return f"{{participant}}{mark}{_second_field(seconds)}" if listed or (worded and repeated) else ""


def _second_field(names: Sequence[str]) -> str:
    if all(map(_VISIT.fullmatch, names)):
        return "{visit}"
    if all(name.isdecimal() and len(name) < 9 for name in names):
        return "{order}"
    return "{story}" if len(set(names)) <= 30 else "*"
