"""A first pass over an import's records, which writes nothing: who is in it, and what must be rejected."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from studies import founding, visits
from studies.formats import values
from studies.formats.records import Problem, Record
from studies.formats.values import fold
from studies.importing.options import Options
from studies.models import Covariate, Import, Participant, Visit
from studies.models.people import id_hash

Key = tuple[str, str]  # a site's folded name, and its id for the participant
Level = Covariate.Level


@dataclass
class Person:
    first: Record  # without its text
    names: list[str] = field(default_factory=list)
    groups: dict[str, tuple[str, int | None]] = field(default_factory=dict)  # visit: group and the row that says so
    covariates: dict[str, dict[str, str]] = field(default_factory=dict)  # visit: values
    conflict: str = ""
    existing: Participant | None = None

    @property
    def group(self) -> str:
        return next((self.groups[visit][0] for visit in sorted(self.groups, key=visits.rank)), "")


class Survey:
    def __init__(self, batch: Import, options: Options, records: Iterable[Record | Problem]) -> None:
        study = batch.study
        self.options = options
        self.sites = {fold(site.name): site for site in study.sites.all()}
        self.groups = {fold(group.name): group for group in study.groups.all()}
        self.known_covariates = {fold(covariate.name): covariate for covariate in study.covariates.all()}
        only_site = next(iter(self.sites.values())) if len(self.sites) == 1 else None
        default = batch.site or only_site
        self.default_site = default.name if default else "" if self.sites else founding.DEFAULT_SITE
        self.people: dict[Key, Person] = {}
        self.levels: dict[str, Level] = {}
        self.textual: set[str] = set()
        for record in records:
            if isinstance(record, Record) and not self._misnamed(record):
                self._add(record)
        self._compare_with_study()

    def key(self, record: Record) -> Key:
        return fold(record.site or self.default_site), record.participant.casefold()

    def rejection(self, record: Record) -> str:
        return self._misnamed(record) or self.people[self.key(record)].conflict

    def _misnamed(self, record: Record) -> str:
        name = record.site or self.default_site
        site, allowed = self.sites.get(fold(name)), self.options.sites
        if not name:
            return "it names no site, and the study has several. Add a site column, or choose a site."
        if (site is None and self.sites and not self.options.may_add_names) or (
            allowed is not None and (site is None or site.pk not in allowed)
        ):
            yours = ", ".join(site.name for site in self.sites.values() if allowed is None or site.pk in allowed)
            return f'the site "{name}" is not one that you can upload for ({yours}). Correct it, or add the site.'
        if record.group and self.groups and fold(record.group) not in self.groups and not self.options.may_add_names:
            known = ", ".join(group.name for group in self.groups.values())
            return f'the group "{record.group}" is not one of this study\'s ({known}). Correct it, or add the group.'
        for name, value in record.covariates.items():
            covariate = self.known_covariates.get(fold(name))
            if covariate and covariate.numeric and values.number(value) is None:
                return f'"{name}" is a number in this study, but here it is "{value}". Correct it, or leave it empty.'
        return ""

    def _add(self, record: Record) -> None:
        record.text, record.turns = "", []
        person = self.people.setdefault(self.key(record), Person(record))
        person.names += [name for name in record.names if name not in person.names]
        visit = fold(record.visit)
        if record.group:
            group, line = person.groups.setdefault(visit, (record.group, record.line))
            if fold(group) != fold(record.group):
                person.conflict = (
                    f'this participant is in two groups: "{group}" (row {line}) and "{record.group}" '
                    f"(row {record.line}). Correct one of them, or give the two people different ids."
                )
        for name in ("gender", "age", "family", "split"):
            held, given = getattr(person.first, name), getattr(record, name)
            if held in ("", None):
                setattr(person.first, name, given)
            elif name != "age" and given and fold(given) != fold(held):
                person.conflict = (
                    f"this participant has another {name} in row {record.line} than in row {person.first.line}. "
                    "Correct one of them, or give the two people different ids."
                )
        self._add_covariates(person, visit, record)

    def _add_covariates(self, person: Person, visit: str, record: Record) -> None:
        at_visit = person.covariates.setdefault(visit, {})
        for name, value in record.covariates.items():
            level = self.levels.setdefault(name, Level.PARTICIPANT)
            if at_visit.setdefault(name, value) != value:
                self.levels[name] = Level.SAMPLE
            elif level == Level.PARTICIPANT and any(v.get(name, value) != value for v in person.covariates.values()):
                self.levels[name] = Level.VISIT
            if values.number(value) is None:
                self.textual.add(name)

    def _compare_with_study(self) -> None:
        hashed = iter(
            (id_hash(self.sites[site].pk, local_id), person)
            for (site, local_id), person in self.people.items()
            if site in self.sites
        )
        while part := dict(islice(hashed, 500)):
            found = list(Participant.objects.filter(local_id_hash__in=part).select_related("group"))
            visits: dict[int, dict[str, Any]] = defaultdict(dict)
            for visit in Visit.objects.filter(participant__in=found).select_related("group"):
                visits[visit.participant_id][fold(visit.label)] = visit.group
            for participant in found:
                person = part[participant.local_id_hash]
                person.existing = participant
                for label, (group, _) in person.groups.items():
                    held = label in visits[participant.pk] and (visits[participant.pk][label] or participant.group)
                    if held and fold(held.name) != fold(group):
                        person.conflict = (
                            f'this participant is already in the group "{held.name}", not "{group}". '
                            "Correct the row, or change the group on the participant's page."
                        )
