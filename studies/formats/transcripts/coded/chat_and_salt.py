"""What a transcriber coded in a CHAT or SALT utterance, in the form in which `Turn.coding` stores it."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from studies.formats.transcripts.transcript import Line


@dataclass(slots=True)
class Codes:
    """One utterance's. Only the fields that hold something are stored."""

    words: str = ""  # those that CLAN or SALT would count, as targets or roots, with spaces between them
    mor: str = ""  # CHAT's %mor tier
    bound_morphemes: int = 0  # SALT's
    clauses: int = 0  # SALT's subordination index
    maze_words: int = 0  # fillers, and words that were repeated or revised
    unintelligible: int = 0  # stretches
    incomplete: bool = False  # broken off or interrupted
    completes: bool = False  # takes up the speaker's own incomplete utterance
    omitted_words: int = 0
    omitted_morphemes: int = 0
    errors: list[str] = field(default_factory=list)
    postcodes: list[str] = field(default_factory=list)
    targets: list[tuple[str, str]] = field(default_factory=list)  # what was said, and what was meant

    def stored(self) -> dict[str, Any]:
        return {name: value for name in self.__slots__ if (value := getattr(self, name))}


def attach(coded: list[tuple[Line, Codes]], convention: str, elapsed: float | None = None) -> list[Line]:
    """The lines with their coding.

    An utterance without a word, such as "xxx", becomes no turn, so its codes go with the turn before it, under
    "wordless". Each speaker's first line in a story says under "file" what holds for the whole transcript.
    """
    about = {"convention": convention, "marked": _marked(coded), "elapsed": elapsed}
    latest: dict[tuple[str, str], dict[str, Any]] = {}
    waiting: dict[tuple[str, str], list[dict[str, Any]]] = defaultdict(list)
    for line, codes in coded:
        key, stored = (line.speaker, line.story), codes.stored()
        if any(map(str.isalnum, line.text)):
            if key not in latest:
                stored["file"] = about
            if key in waiting:
                stored["wordless"] = waiting.pop(key)
            line.coding = latest[key] = stored
        else:
            siblings = latest[key].setdefault("wordless", []) if key in latest else waiting[key]
            siblings.append(stored | {"start": line.start, "end": line.end})
    return [line for line, _ in coded]


def _marked(coded: list[tuple[Line, Codes]]) -> list[str]:
    """What the transcriber marked at least once, for any speaker. Only of these does a count of 0 mean none."""
    marked = {kind for line, _ in coded for kind, count in (line.marks or {}).items() if count}
    for _, codes in coded:
        if codes.maze_words:
            marked.add("mazes")
        if codes.errors or codes.omitted_words or codes.omitted_morphemes:
            marked.add("errors")
    return sorted(marked)


def without_stale_codes(turns: list[dict[str, Any]], before: str, after: str) -> list[dict[str, Any]]:
    """A sample's stored turns once its text has been edited. A line that is no longer as it was loses its codes."""
    earlier, later = before.split("\n"), after.split("\n")
    unchanged = (len(earlier) == len(later) and old == new for old, new in zip(earlier, later, strict=False))
    kept = []
    for turn in turns:
        if turn["own"] and not next(unchanged, False):
            is_unchecked = (turn.get("coding") or {}).get("unchecked")
            kept.append(turn | {"marks": None, "coding": {"unchecked": True} if is_unchecked else None})
        else:
            kept.append(turn)
    return kept
