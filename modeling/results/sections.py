"""The parts of a result page, of which the reader sees one at a time."""

from dataclasses import dataclass, field
from typing import Any

from modeling.records.summary import Summary

# Evidence panels that have a place of their own. All others say what differs.
PLACES = {"tags": "word-classes", "patterns": "top-patterns", "blend": "performance", "by_gender": "performance"}


@dataclass(frozen=True)
class Section:
    key: str  # its address on the page
    title: str
    template: str = ""  # shown before its panels
    panels: list[dict[str, Any]] = field(default_factory=list)


def of(summary: Summary, panels: list[dict[str, Any]]) -> list[Section]:
    """Those that have something to show."""
    kind = "groups" if summary.classes else "score"
    listed = [
        ("timelines", "Early detection", "modeling/early/panel.html" if summary.replay else ""),
        ("summary", "Summary", "modeling/result/summary.html"),
        ("what-differs", "What differs" if summary.classes else "What goes with it", ""),
        ("word-classes", "Word classes", ""),
        ("top-patterns", "Top patterns", ""),
        ("trust", "Can I trust it?", "modeling/result/trust.html"),
        ("performance", "Performance", f"modeling/result/performance_{kind}.html"),
    ]
    sections = []
    for key, title, template in listed:
        own = [panel for panel in panels if PLACES.get(panel["key"], "what-differs") == key]
        if template or own:
            sections.append(Section(key, title, template, own))
    return sections
