"""What the user has said about their files, and what the readers made of them."""

from dataclasses import dataclass, field, replace
from typing import Self

from studies.formats.values import fold

MOST_SHOWN = 60
MOST_CASTS, MOST_EVIDENT_CASTS = 200, 20


@dataclass(frozen=True)
class Mapping:
    columns: dict[str, str] = field(default_factory=dict)  # header: its role, one of columns.ROLES
    values: dict[str, dict[str, str]] = field(default_factory=dict)  # field or header: {as typed: meaning}
    date_order: str = ""
    layout: str = ""
    speakers: list[str] = field(default_factory=list)  # who is the participant: a label, or FILE=LABEL
    interviewers: list[str] = field(default_factory=list)  # who is not
    participants: list[str] = field(default_factory=list)  # the tables that describe people and hold no samples

    def over(self, earlier: Self) -> Self:
        """With the gaps filled from an earlier mapping."""
        coded = {
            name: earlier.values.get(name, {}) | self.values.get(name, {}) for name in earlier.values | self.values
        }
        general = any("=" not in name for name in self.speakers)
        return replace(
            self,
            columns=earlier.columns | self.columns,
            values=coded,
            date_order=self.date_order or earlier.date_order,
            layout=self.layout or earlier.layout,
            speakers=self.speakers if general else [*self.speakers, *earlier.speakers],
            interviewers=self.interviewers or earlier.interviewers,
        )

    def meanings(self, name: str) -> dict[str, str]:
        tables = (codes for key, codes in self.values.items() if fold(key) == fold(name))
        return {fold(raw): meaning for codes in tables for raw, meaning in codes.items()}


@dataclass(frozen=True)
class Voice:
    label: str
    share: float  # of the words
    opening: str


@dataclass(frozen=True)
class Cast:
    """Who speaks in one transcript."""

    place: str  # a file, or a row of a table
    voices: list[Voice]
    participant: str  # empty while it is not known
    reason: str
    likely: str
    doubt: str


@dataclass
class Understanding:
    """Filled in while reading, for the preview."""

    formats: dict[str, str] = field(default_factory=dict)  # file: what it was read as
    columns: dict[str, list[str]] = field(default_factory=dict)  # header: its role, then some of its values
    values: dict[str, dict[str, str | None]] = field(default_factory=dict)  # field: {as typed: meaning, if known}
    speakers: dict[str, list[int]] = field(default_factory=dict)  # label: files with it, and with it as participant
    casts: list[Cast] = field(default_factory=list)  # where the participant is, or was, a question
    evident_casts: list[Cast] = field(default_factory=list)
    open_casts: int = 0
    textless: list[str] = field(default_factory=list)  # tables that lack a text column, or describe participants
    layout: str = ""
    example_path: str = ""
    numeric_dates: bool = False

    def forget_speakers(self) -> None:
        self.speakers, self.casts, self.evident_casts, self.open_casts = {}, [], [], 0

    def make_room(self, *, evident: bool, unanswered: bool) -> bool:
        """Whether another cast can be listed. One that needs an answer takes the place of one that has it."""
        if evident:
            return len(self.evident_casts) < MOST_EVIDENT_CASTS
        if len(self.casts) == MOST_CASTS and unanswered and self.open_casts < MOST_CASTS:
            self.casts.remove(next(cast for cast in self.casts if cast.participant))
        return len(self.casts) < MOST_CASTS

    def saw(self, name: str, raw: str, meaning: str | None) -> None:
        seen = self.values.setdefault(name, {})
        if len(seen) < MOST_SHOWN:
            seen[raw] = meaning
