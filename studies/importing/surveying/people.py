"""What an import says about each person, put together from all its rows and files."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime

from studies.corrections import facts
from studies.formats.records import Record, place, quoted
from studies.formats.values import dates, fold
from studies.importing.surveying.covariates import Covariates, Level, same
from studies.models import Participant, Purpose, Visit
from studies.models.people import AGE_AT_VISIT
from studies.participants import visits

_REMEDY = "Correct one of them, or give the two people different ids."
_PLAINLY_FIRST = (1, 1)  # the rank of "V1"


@dataclass(frozen=True)
class SaidGroup:
    name: str
    file: str
    line: int | None

    def __str__(self) -> str:
        return f"{quoted(self.name)} ({place(self.file, self.line)})"


# Given what the samples' files and a participants table say: the one that counts, if that is settled.
Referee = Callable[[SaidGroup, SaidGroup], SaidGroup | None]


@dataclass(slots=True)
class Occasion:
    """A visit. Without a label, it is what the files say about the person in general."""

    label: str
    file: str
    line: int | None
    day: date | None = None
    in_files: SaidGroup | None = None
    in_table: SaidGroup | None = None
    age: float | None = None
    covariates: dict[str, str] = field(default_factory=dict)  # by the column's key, as typed
    described: set[str] | None = None  # which of those a participants table gave, if it has a row
    sampled: bool = False

    @property
    def group(self) -> str:
        said = self.in_files or self.in_table
        return said.name if said else ""


@dataclass(slots=True)
class Person:
    number: int
    site: str
    local_id: str
    file: str
    line: int | None
    order: list[str]  # of the study's visits
    gender: str = ""
    family: str = ""
    split: str = ""
    language: str = ""  # as a participants table gives it
    birth: datetime | None = None
    names: dict[str, None] = field(default_factory=dict)
    occasions: dict[str, Occasion] = field(default_factory=dict)  # by label
    rows: int = 0  # their samples in the files
    conflict: str = ""  # why they are rejected
    in_question: bool = False  # whether one answer settles that for everyone with the same conflict
    dispute: tuple[SaidGroup, SaidGroup] | None = None  # between their files and a participants table
    erased: bool = False
    ended: set[str] = field(default_factory=set)  # the purposes that they have refused or withdrawn from
    existing: Participant | None = None
    has_moved: bool = False  # whether the study has them at another site
    stored_samples: int = 0
    pk: int = 0
    opening: str | None = None  # the label that these files give, or would give, their first visit
    _stored: dict[str, Visit] = field(default_factory=dict)

    @property
    def has_withdrawn(self) -> bool:
        return Purpose.ANALYSIS in self.ended

    @property
    def timeline(self) -> list[Occasion]:
        if len(self.occasions) == 1:
            return list(self.occasions.values())
        days: dict[str, date | str | None] = {label: occasion.day for label, occasion in self.occasions.items()}
        return [self.occasions[label] for label in facts.timeline(days, self.order)]

    @property
    def group(self) -> str:
        return next((occasion.group for occasion in self.timeline if occasion.group), "")

    @property
    def age(self) -> float | None:
        return next((occasion.age for occasion in self.timeline if occasion.age is not None), None)

    def opens(self, occasion: Occasion) -> bool:
        """Whether it speaks of the person as they were at first, and not of a follow-up."""
        return occasion.label in ("", self.opening)

    def ask(self, question: str) -> None:
        if not self.conflict:
            self.conflict, self.in_question = question, True

    def add(self, record: Record, covariates: Covariates, *, is_sample: bool) -> Occasion:
        occasion = self.occasions.get(record.visit)
        if not occasion or (not record.visit and len(self.occasions) > 1):
            occasion = self._occasion_of(record, is_sample)
        if is_sample:
            occasion.sampled = True
            self.rows += 1
        else:
            self.language = self.language or record.language
            occasion.described = occasion.described or set()
        if record.date and (not occasion.day or record.date.date() < occasion.day):
            occasion.day = record.date.date()
        if record.names:
            self.names |= dict.fromkeys(record.names)
        self.birth = self.birth or record.birth
        if occasion.age is None:
            occasion.age = record.age
        if record.group:
            self._add_group(occasion, record, is_sample)
        if record.gender or record.family or record.split:
            self._add_constants(record)
        for header, value in record.covariates.items():
            self._add_covariate(occasion, record, header, value, covariates)
        return occasion

    def recognise(self, participant: Participant, stored: dict[str, Visit], samples: int) -> None:
        """As someone in the study. `stored` are their visits with a sample or a group, in order."""
        self.existing, self.pk, self._stored, self.stored_samples = participant, participant.pk, stored, samples

    def settle(self, covariates: Covariates, referee: Referee) -> None:
        """Once every record is in, and the person has been looked up."""
        self._settle_groups(referee)
        timeline = self.timeline
        labelled = [occasion for occasion in timeline if occasion.label]
        stored = self._stored
        self.opening = self.opening or next(filter(None, stored), None)
        if labelled and (not stored or len(labelled) > 1 or visits.rank(labelled[0].label) <= _PLAINLY_FIRST):
            self.opening = self.opening or labelled[0].label
        for occasion in timeline:
            if occasion.age is None and self.birth and occasion.day:
                occasion.age = dates.years_between(self.birth, datetime.combine(occasion.day, datetime.min.time()))
        self._note_ages(timeline, stored, covariates)
        at_first = {fold(name): value for name, value in self.existing.covariates.items()} if self.existing else {}
        for occasion in filter(self.opens, timeline):
            at_first |= occasion.covariates
        for occasion in labelled:
            for name, value in occasion.covariates.items():
                if not same(at_first.get(name), value):
                    covariates[name].varies_by(Level.VISIT)

    def _note_ages(self, timeline: list[Occasion], stored: dict[str, Visit], covariates: Covariates) -> None:
        aged = [occasion for occasion in timeline if occasion.age is not None]
        if not aged:
            return
        first_age = aged[0].age
        if self.existing and self.existing.age is not None and not self.opens(aged[0]):
            first_age = self.existing.age
        noted = any(AGE_AT_VISIT in stored[each.label].covariates for each in aged if each.label in stored)
        if noted or any(each.label and each.age != first_age for each in aged):
            column = covariates.column(AGE_AT_VISIT)
            column.varies_by(Level.VISIT)
            for occasion in aged:
                occasion.covariates[column.key] = str(occasion.age)
                column.count(str(occasion.age))

    def _occasion_of(self, record: Record, is_sample: bool) -> Occasion:
        """A sample that names no visit belongs to the visit of its date, or to the one that is plainly the first."""
        if not record.visit and is_sample and self.occasions:
            described = [each for each in self.timeline if each.label and each.described is not None]
            day = record.date and record.date.date()
            general = "" in self.occasions and self.occasions[""].described is not None
            latest_first = (0, 99) if general else _PLAINLY_FIRST
            first = [each for each in described[:1] if visits.rank(each.label) <= latest_first]
            if same_day := [each for each in described if day and each.day == day] or first:
                return same_day[0]
        if record.visit not in self.occasions:
            self.occasions[record.visit] = Occasion(record.visit, record.file, record.line)
        return self.occasions[record.visit]

    def _add_group(self, occasion: Occasion, record: Record, is_sample: bool) -> None:
        held = occasion.in_files if is_sample else occasion.in_table
        if held and held.name == record.group:
            return
        said = SaidGroup(record.group, record.file, record.line)
        if held:
            self._in_two_groups(held, said)
        elif is_sample:
            occasion.in_files = said
        else:
            occasion.in_table = said

    def _settle_groups(self, referee: Referee) -> None:
        for occasion in self.occasions.values():
            if occasion.in_files and occasion.in_table and occasion.in_files.name != occasion.in_table.name:
                occasion.in_files = self._decided(occasion.in_files, occasion.in_table, referee)
        general = self.occasions.get("")
        if not general or general.sampled or not general.in_table:
            return
        grouped = [each for each in self.timeline if each.label and each.group]
        if grouped and general.group not in {each.group for each in grouped}:
            if not (first := grouped[0].in_files):
                self._in_two_groups(general.in_table, grouped[0].in_table)
                return
            general.in_table = self._decided(first, general.in_table, referee)
            for occasion in (each for each in grouped if each.group == first.name):
                occasion.in_files = general.in_table

    def _decided(self, in_files: SaidGroup, in_table: SaidGroup, referee: Referee) -> SaidGroup:
        if winner := referee(in_files, in_table):
            return winner
        self.dispute = in_files, in_table
        return in_files

    def _in_two_groups(self, one: SaidGroup, other: SaidGroup | None) -> None:
        self.conflict = self.conflict or f"this participant is in two groups: {one} and {other}. {_REMEDY}"

    def _add_constants(self, record: Record) -> None:
        for name in ("gender", "family", "split"):
            if (given := getattr(record, name)) and given != (held := getattr(self, name)):
                if not held:
                    setattr(self, name, given)
                elif fold(given) != fold(held):
                    self.conflict = self.conflict or (
                        f"this participant has another {name} in {place(record.file, record.line)} than before. "
                        + _REMEDY
                    )

    def _add_covariate(self, occasion: Occasion, record: Record, header: str, value: str, known: Covariates) -> None:
        column = known.column(header)
        if column.key not in occasion.covariates:
            occasion.covariates[column.key] = value
            column.count(value)
            if occasion.described is not None and not record.is_sample:
                occasion.described.add(column.key)
        elif not same(occasion.covariates[column.key], value):
            if record.is_sample:
                column.count(value)
                column.varies_by(Level.SAMPLE)
            else:
                record.notices.append(
                    f"{quoted(header)} has another value in an earlier row of this participant, which was kept. "
                    "If the rows are different visits, add a visit column."
                )
