"""What a user chose for an import."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from loquela.errors import UserError
from studies.formats.files.layouts import Layout
from studies.formats.records import Unreadable, quoted
from studies.formats.transcripts import speakers
from studies.formats.values.columns import ROLES
from studies.formats.values.mapping import Mapping


@dataclass(frozen=True)
class Options:
    mapping: Mapping = field(default_factory=Mapping)
    consent: list[str] = field(default_factory=list)  # purposes for which the site holds consent
    language: str = ""  # of rows that name none; empty for their site's
    sites: list[int] | None = None  # where the uploader may write; None for everywhere
    may_add_names: bool = False  # whether unknown sites and groups are added to the study, or rejected as typos
    remembered: Mapping = field(default_factory=Mapping)  # from the site's last import; used where it fits
    replace: bool = False  # whether every value that differs from the study's replaces it
    accepted: list[str] | None = None  # otherwise, the keys of the changes that were chosen in a preview
    groups_from: str = ""  # "files" or "table", for where the samples' files and a participants table disagree
    partial: bool = False  # whether to store the rest even if a whole group, or most rows, are rejected
    transcribe: bool = False  # whether recordings without a transcript are transcribed once they are in

    @classmethod
    def load(cls, stored: dict[str, Any]) -> Self:
        return replace(cls(**stored), mapping=Mapping(**stored["mapping"]), remembered=Mapping(**stored["remembered"]))

    @property
    def overrides(self) -> bool:
        """Whether its values outrank earlier ones. Whoever confirms a preview vouches for the unchanged ones too."""
        return self.replace or self.accepted is not None

    def applies(self, change: str) -> bool:
        return self.replace or change in self._accepted

    @cached_property
    def _accepted(self) -> set[str]:
        return set(self.accepted or ())

    def impersonal(self) -> Self:
        """What may outlast the import: the mapping without anyone's name or id, to be remembered."""
        used = self.mapping.over(self.remembered)
        kept = replace(
            used,
            values={name: codes for name, codes in used.values.items() if name not in ("participant", "family")},
            speakers=list(filter(speakers.is_impersonal, used.speakers)),
            interviewers=list(filter(speakers.is_impersonal, used.interviewers)),
            participants=[],
        )
        return replace(self, mapping=Mapping(), remembered=kept, accepted=None)


def checked(mapping: Mapping) -> Mapping:
    """For one that was typed, and not chosen on the page."""
    try:
        Layout(mapping.layout or "{participant}")
    except Unreadable as error:
        raise UserError(str(error)) from None
    if unknown := set(mapping.columns.values()) - set(ROLES):
        raise UserError(f"{quoted(min(unknown))} is no field. The fields are: {', '.join(ROLES)}.")
    return mapping
