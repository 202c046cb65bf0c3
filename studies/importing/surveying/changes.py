"""A value that an upload gives differently from the study, as it is shown to whoever decides."""

from dataclasses import dataclass
from datetime import UTC, datetime, time
from difflib import SequenceMatcher
from typing import Any

from django.utils import timezone

from language.catalogue import NAMES
from studies.corrections.facts import COVARIATE
from studies.formats.records import quoted

CONTEXT, LONGEST_PIECE, MOST_PIECES = 6, 40, 12  # in words, and pieces of one text
_MOST_COMPARED = 2000  # words; comparing takes the square of this

Pieces = list[tuple[bool, str]]  # runs of words, and whether each differs


@dataclass
class Change:
    key: str  # names this change of this value, from the preview to the import
    file: str
    line: int | None
    participant: str  # the site's id
    code: str
    where: str  # the visit and the story
    field: str
    old: Pieces
    new: Pieces
    applied: bool

    @property
    def in_short(self) -> str:
        old, new = map(_first_difference, (self.old, self.new))
        return f": {old} by {new}" if old != new else ""

    @property
    def message(self) -> str:
        subject = f"{self.field} of {self.where}" if self.where else self.field
        old, new = map(_first_difference, (self.old, self.new))
        if self.field == "text":
            return f"the {subject} differs from the study's, which has {old} for {new}"
        if self.field in ("recording", "times or markup"):
            return f"the study has {'another' if self.field == 'recording' else 'other'} {subject}"
        return f"the {subject} is {old} in the study and {new} here"


def _first_difference(pieces: Pieces) -> str:
    return quoted(next((words for differs, words in pieces if differs), ""))


def title(field: str) -> str:
    return field.removeprefix(COVARIATE)


def shown(field: str, value: Any) -> Pieces:
    if field == "date" and isinstance(value, float):
        moment = timezone.localtime(datetime.fromtimestamp(value, UTC))
        value = moment.date().isoformat() if moment.time() == time() else moment.strftime("%Y-%m-%d %H:%M:%S")
    elif field == "language":
        value = NAMES.get(value, value)
    return [(True, f"{value:.10g}" if isinstance(value, float) else str(value))]


def side_by_side(old: str, new: str) -> tuple[Pieces, Pieces]:
    """The words that differ, each with a little of what stands around it."""
    before, after = old.split(), new.split()
    start = next(
        (n for n, (a, b) in enumerate(zip(before, after, strict=False)) if a != b), min(len(before), len(after))
    )
    start = max(start - CONTEXT, 0)
    before, after = before[start : start + _MOST_COMPARED], after[start : start + _MOST_COMPARED]
    matcher = SequenceMatcher(None, before, after)
    steps = matcher.get_opcodes() if matcher.ratio() > 0.3 else [("replace", 0, len(before), 0, len(after))]
    left: Pieces = [(False, "…")] if start else []
    right = left.copy()
    for number, (kind, a, b, c, d) in enumerate(steps[:MOST_PIECES], start=1):
        for pieces, words in ((left, before[a:b]), (right, after[c:d])):
            if kind != "equal":
                words = [*words[:LONGEST_PIECE], "…"] if len(words) > LONGEST_PIECE else words
            elif len(words) > 2 * CONTEXT:
                words = [*words[:CONTEXT], "…", *(words[-CONTEXT:] if number < len(steps) else [])]
            if words:
                pieces.append((kind != "equal", " ".join(words)))
    more: Pieces = [(False, "…")] if len(steps) > MOST_PIECES else []
    return left + more, right + more
