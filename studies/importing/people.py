"""What an import says about each person, put together from all its rows and files."""

from dataclasses import dataclass, field
from datetime import date, datetime

from studies.formats.records import Record, place, quoted
from studies.formats.values import dates, fold
from studies.importing.covariates import Covariates, Level, same
from studies.models import Participant, Purpose, Visit
from studies.models.people import AGE_AT_VISIT
from studies.participants import visits

_REMEDY = "Correct one of them, or give the two people different ids."


@dataclass(slots=True)
class Occasion:
    """A visit. Without a label, it is what the files say about the person in general."""

    label: str
    day: date | None = None
    group: str = ""
    group_said: str = ""  # where
    age: float | None = None
    covariates: dict[str, str] = field(default_factory=dict)  # by folded name, as typed
    described: set[str] | None = None  # which of those a participants table gave, if it has a row
    sampled: bool = False
    existing: Visit | None = None
    pk: int = 0


@dataclass(slots=True)
class Person:
    number: int
    site: str
    local_id: str
    file: str
    line: int | None
    gender: str = ""
    family: str = ""
    split: str = ""
    language: str = ""  # as a participants table gives it
    birth: datetime | None = None
    names: dict[str, None] = field(default_factory=dict)
    occasions: dict[str, Occasion] = field(default_factory=dict)  # by folded label
    conflict: str = ""
    erased: bool = False
    ended: set[str] = field(default_factory=set)  # the purposes that they have refused or withdrawn from
    existing: Participant | None = None
    pk: int = 0

    @property
    def has_withdrawn(self) -> bool:
        return Purpose.ANALYSIS in self.ended

    @property
    def sampled(self) -> bool:
        return any(occasion.sampled for occasion in self.occasions.values())

    @property
    def timeline(self) -> list[Occasion]:
        ordered = sorted(self.occasions.values(), key=lambda occasion: visits.rank(occasion.label))
        dated = all(occasion.day for occasion in ordered if occasion.label)
        return sorted(ordered, key=lambda o: (o.label and o.day) or date.min) if dated else ordered

    @property
    def visits(self) -> list[Occasion]:
        """Those that are stored. What is said in general is no visit of someone who has others."""
        alone = len(self.occasions) == 1 and not self.existing
        return [each for each in self.timeline if each.label or each.sampled or each.existing or alone]

    @property
    def group(self) -> str:
        return next((occasion.group for occasion in self.timeline if occasion.group), "")

    @property
    def age(self) -> float | None:
        return next((occasion.age for occasion in self.timeline if occasion.age is not None), None)

    def occasion_of(self, record: Record) -> Occasion:
        """A sample that names no visit belongs to the visit of its date, or to the one that is plainly the first."""
        label = fold(record.visit)
        if not label and record.is_sample and (len(self.occasions) > 1 or "" not in self.occasions):
            described = [each for each in self.timeline if each.label and each.described is not None]
            day = record.date and record.date.date()
            general = "" in self.occasions and self.occasions[""].described is not None
            latest_first = (0, 99) if general else (1, 1)
            first = [each for each in described[:1] if visits.rank(each.label) <= latest_first]
            if same_day := [each for each in described if day and each.day == day] or first:
                return same_day[0]
        if label not in self.occasions:
            self.occasions[label] = Occasion(record.visit)
        return self.occasions[label]

    def add(self, record: Record, covariates: Covariates) -> None:
        occasion = self.occasion_of(record)
        occasion.sampled |= record.is_sample
        if not record.is_sample and occasion.described is None:
            occasion.described = set()
        if record.date and (not occasion.day or record.date.date() < occasion.day):
            occasion.day = record.date.date()
        if record.names:
            self.names |= dict.fromkeys(record.names)
        if not record.is_sample:
            self.language = self.language or record.language
        self.birth = self.birth or record.birth
        occasion.age = record.age if occasion.age is None else occasion.age
        if record.group and not occasion.group:
            occasion.group, occasion.group_said = record.group, place(record.file, record.line)
        elif record.group and fold(record.group) != fold(occasion.group):
            self._in_two_groups(occasion, record.group, place(record.file, record.line))
        for name in ("gender", "family", "split"):
            if (given := getattr(record, name)) and given != (held := getattr(self, name)):
                if not held:
                    setattr(self, name, given)
                elif fold(given) != fold(held):
                    self.conflict = self.conflict or (
                        f"this participant has another {name} in {place(record.file, record.line)} than before. "
                        + _REMEDY
                    )
        for header, value in record.covariates.items():
            self._add_covariate(occasion, record, header, value, covariates)

    def settle(self, covariates: Covariates) -> None:
        """Once every record is in, and the person has been looked up in the study."""
        general, timeline = self.occasions.get(""), self.timeline
        grouped = [each for each in timeline if each.label and each.group]
        overall = fold(general.group) if general and not general.sampled else ""
        if general and overall and grouped and overall not in {fold(each.group) for each in grouped}:
            self._in_two_groups(general, grouped[0].group, grouped[0].group_said)
        for occasion in timeline:
            if occasion.age is None and self.birth and occasion.day:
                occasion.age = dates.years_between(self.birth, datetime.combine(occasion.day, datetime.min.time()))
        first_age = self.existing.age if self.existing and self.existing.age is not None else self.age
        if any(each.label and each.age not in (None, first_age) for each in timeline):
            for occasion in (each for each in timeline if each.age is not None):
                occasion.covariates[AGE_AT_VISIT] = str(occasion.age)
                covariates.column(AGE_AT_VISIT).count(str(occasion.age))
                covariates.column(AGE_AT_VISIT).varies_by(Level.VISIT)
        opening = [each for each in timeline if not each.label] + self.visits[:1] * (not self.existing)
        at_first = {name: value for each in opening for name, value in each.covariates.items()}
        at_first |= {fold(name): value for name, value in self.existing.covariates.items()} if self.existing else {}
        for occasion in (each for each in timeline if each.label):
            for name, value in occasion.covariates.items():
                if not same(at_first.get(name), value):
                    covariates[name].varies_by(Level.VISIT)

    def _add_covariate(self, occasion: Occasion, record: Record, header: str, value: str, known: Covariates) -> None:
        column, name = known.column(header), fold(header)
        if name not in occasion.covariates:
            occasion.covariates[name] = value
            column.count(value)
            if occasion.described is not None and not record.is_sample:
                occasion.described.add(name)
        elif not same(occasion.covariates[name], value):
            if record.is_sample:
                column.count(value)
                column.varies_by(Level.SAMPLE)
            else:
                record.notices.append(
                    f"{quoted(header)} has another value in an earlier row of this participant, which was kept. "
                    "If the rows are different visits, add a visit column."
                )

    def _in_two_groups(self, occasion: Occasion, other: str, said: str) -> None:
        self.conflict = self.conflict or (
            f"this participant is in two groups: {quoted(occasion.group)} ({occasion.group_said}) and "
            f"{quoted(other)} ({said}). {_REMEDY}"
        )

    def compare(self, participant: Participant, stored: list[Visit]) -> None:
        """With what the study already holds under this id."""
        self.existing, self.pk = participant, participant.pk
        for visit in stored:
            if occasion := self.occasions.get(fold(visit.label)):
                occasion.existing, occasion.pk = visit, visit.pk
        ever = [group.name for group in (participant.group, *(visit.group for visit in stored)) if group]
        for occasion in (each for each in self.occasions.values() if each.group):
            held = ever
            if occasion.label:
                known = occasion.existing
                group = (known.group or participant.group) if known and known.assessed else None
                held = [group.name] if group else []
            if held and fold(occasion.group) not in map(fold, held):
                self.conflict = (
                    f"this participant is already in the group {quoted(held[0])}, not {quoted(occasion.group)}. "
                    "Correct it here, or change the group on the participant's page."
                )
        for name in ("gender", "split"):
            held_value, given = getattr(participant, name), getattr(self, name)
            if held_value and given and fold(held_value) != fold(given):
                self.conflict = self.conflict or f"the study has this participant with another {name}. {_REMEDY}"
