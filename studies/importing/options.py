from dataclasses import dataclass, field, replace
from typing import Any, Self

from studies.formats.plain_table import Mapping


@dataclass(frozen=True)
class Options:
    mapping: Mapping = field(default_factory=Mapping)
    consent: list[str] = field(default_factory=list)  # purposes for which the site holds consent
    language: str = ""  # of rows that name none; empty for their site's
    sites: list[int] | None = None  # where the uploader may write; None for everywhere
    may_add_names: bool = False  # whether unknown sites and groups are added to the study, or rejected as typos

    @classmethod
    def load(cls, stored: dict[str, Any]) -> Self:
        return replace(cls(**stored), mapping=Mapping(**stored["mapping"]))
