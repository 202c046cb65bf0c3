"""Take an import back, and leave the study as it would be without it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from django.db.models import Q, QuerySet

from jobs.attempt import Attempt
from jobs.batches import batched
from studies.access import Access, Right
from studies.corrections import dossiers, history, names, writing
from studies.corrections.dossiers import Dossier
from studies.corrections.facts import NAME, Facts
from studies.corrections.names import Names
from studies.importing import ending
from studies.importing.surveying import changes
from studies.importing.surveying.changes import Pieces
from studies.models import ConsentEvent, Covariate, Import, Participant, Recording, Sample, Visit
from studies.models.people import Statement
from studies.participants import visits
from studies.review import redacting

PEOPLE_AT_ONCE, MOST_SHOWN = 100, 200


@dataclass
class Reversal:
    participant: Participant
    where: str
    field: str
    old: Pieces
    new: Pieces


@dataclass
class Consequences:
    counts: Counter[str] = field(default_factory=Counter)
    people: list[Participant] = field(default_factory=list)  # some of those who go
    reversals: list[Reversal] = field(default_factory=list)  # some of the values that change
    names: list[str] = field(default_factory=list)  # the sites, groups, stories and covariates that go

    def within(self, access: Access) -> "Consequences":
        """Someone may have moved to a site whose identifiers the reader cannot see."""
        people = [each for each in self.people if access.may(Right.CONTRIBUTE, each.site_id)]
        reversals = [each for each in self.reversals if access.may(Right.CONTRIBUTE, each.participant.site_id)]
        return replace(self, people=people, reversals=reversals)


class _Remainder:
    """What is left of one participant without the import."""

    def __init__(self, batch: Import, dossier: Dossier, known: Names, *, has_decided: bool) -> None:
        self.dossier, person = dossier, dossier.participant
        self.noted = history.catch_up(dossier, known)
        self.statements = [each for each in dossier.statements if each.batch_id != batch.pk]
        self.heirs: dict[history.Subject, int | None] = {}  # the first other upload to speak of each row
        for statement in (each for each in self.statements if each.batch_id):
            for subject in history.subjects(statement, known):
                self.heirs.setdefault(subject, statement.batch_id)
        samples = [each.pk for each in dossier.samples if each.batch != batch.pk or each.pk in self.heirs]
        built_on = bool(samples) or any(visit.batch_id is None for visit in dossier.visits.values())
        is_orphan = person.batch_id == batch.pk and None not in self.heirs
        self.stays = not is_orphan or built_on or has_decided
        if is_orphan and built_on:  # what was added by hand needs its person, as they are
            kept = Statement(participant=person, content=history.content(Facts(dossier.facts.person), overrides=True))
            self.noted.append(kept)
            self.statements.append(kept)
        elif is_orphan:  # a withdrawal must still stand if the id is uploaded again, so the id stays and nothing else
            self.statements = []
        self.facts = history.outcome(dossier, self.statements, samples, known)


def undo(attempt: Attempt, batch: Import) -> None:
    if batch.published:
        with attempt.writing():
            batch.changes["altered"] = _take_back(batch)
            batch.published = False  # the rows that are still its own vanish at once, and are deleted in batches
            batch.save(update_fields=["published", "changes"])
            for part in batched(batch.changes["altered"], PEOPLE_AT_ONCE):
                redacting.refresh(part)  # a name in a text that has gone may have hidden words in the others
            _reset_covariates(batch)
            visits.arrange(batch.study)
    attempt.progress(0, 0, "Removing its rows")
    ending.abandon(batch, keep=("altered",))


def consequences(batch: Import) -> Consequences:
    """What undoing would do. It writes nothing."""
    result, known = Consequences(), Names(batch.study)
    people = set(Participant.objects.filter(batch=batch).values_list("pk", flat=True))
    samples = set(Sample.objects.filter(batch=batch).values_list("pk", flat=True))
    used, seen = set[tuple[str, str]](), set()
    for remainder in _remainders(batch, known):
        dossier, facts = remainder.dossier, remainder.facts
        seen.add(dossier.participant.pk)
        if remainder.stays:
            people.discard(dossier.participant.pk)
            result.counts["kept"] += len(samples & facts.samples.keys())
            samples -= facts.samples.keys()
            _note_reversals(result, dossier, facts)
            for values in (facts.person, *facts.visits.values(), *facts.samples.values()):
                used |= {(kind, values[kind]) for kind in ("site", "group", "story") if kind in values}
    result.counts.update(people=len(people), samples=len(samples))
    for part in batched(samples):
        result.counts["approved"] += Sample.objects.filter(pk__in=part, review=Sample.Review.APPROVED).count()
        result.counts["recordings"] += Recording.objects.filter(sample__in=part).count()
    result.people = list(Participant.objects.filter(pk__in=sorted(people)[:MOST_SHOWN]).select_related("study"))
    result.names = list(_unused_names(batch, seen | people, used))
    return result


def _shared(batch: Import) -> QuerySet[Participant]:
    """Those whom the import speaks of, and who are more than its own work. All its others simply go."""
    traces = Q()
    for model in (Statement, Sample, Visit, ConsentEvent):
        traces |= Q(pk__in=model.objects.filter(participant__batch=batch).exclude(batch=batch).values("participant"))
    touched = Q()
    for model in (Statement, Sample, Visit, ConsentEvent):
        touched |= Q(pk__in=model.objects.filter(batch=batch).values("participant"))
    return batch.study.participants.filter((Q(batch=batch) & traces) | (~Q(batch=batch) & touched))


def _remainders(batch: Import, known: Names) -> Iterator[_Remainder]:
    for part in batched(list(_shared(batch).values_list("pk", flat=True)), PEOPLE_AT_ONCE):
        decisions = ConsentEvent.objects.filter(participant__in=part).exclude(batch=batch)
        decided = set(decisions.values_list("participant", flat=True))
        for dossier in dossiers.load(part, known):
            yield _Remainder(batch, dossier, known, has_decided=dossier.participant.pk in decided)


def _take_back(batch: Import) -> list[int]:
    """Returns the people who stay."""
    known, staying = Names(batch.study), []
    attested = {pk: options["consent"] for pk, options in batch.study.imports.values_list("pk", "options")}
    for remainder in _remainders(batch, known):
        if not remainder.stays:
            continue
        dossier, person = remainder.dossier, remainder.dossier.participant
        staying.append(person.pk)
        kept = [each.pk for each in remainder.statements if each.pk]
        Statement.objects.published().filter(participant=person).exclude(pk__in=kept).delete()
        Statement.objects.bulk_create(each for each in remainder.statements if not each.pk)
        dossier.statements = remainder.statements
        _hand_over(batch, remainder)
        for event in person.consent_events.filter(batch=batch):
            heirs = (each.batch_id for each in remainder.statements if each.batch_id)
            if heir := next((pk for pk in heirs if event.purpose in attested[pk]), None):
                ConsentEvent.objects.filter(pk=event.pk).update(batch=heir)
        writing.write(dossier, remainder.facts, known)
        writing.drop_spares(dossier)
    return staying


def _hand_over(batch: Import, remainder: _Remainder) -> None:
    """A row that stays passes to the next upload that speaks of it, and goes when that is undone in its turn."""
    dossier, heirs = remainder.dossier, remainder.heirs
    rows: dict[history.Subject, Participant | Visit] = {None: dossier.participant}
    rows |= {label: visit for label, visit in dossier.visits.items() if label in remainder.facts.visits}
    for subject, row in rows.items():
        if row.batch_id == batch.pk:
            row.batch_id = heirs.get(subject, heirs.get(None))
            row.save(update_fields=["batch"])
    passing = [each.pk for each in dossier.samples if each.batch == batch.pk and each.pk in heirs]
    for heir in {heirs[pk] for pk in passing}:
        for part in batched(pk for pk in passing if heirs[pk] == heir):
            Sample.objects.filter(pk__in=part).update(batch=heir)


def _other_levels(batch: Import) -> dict[int, str]:
    """For each covariate that another upload gives, the finest level at which any does."""
    others = batch.study.imports.filter(published=True).exclude(pk=batch.pk).values_list("changes", flat=True)
    given = [each for noted in others for each in noted.get("covariates", [])]
    return dict(sorted(given, key=lambda each: Covariate.Level.values.index(each[1])))


def _reset_covariates(batch: Import) -> None:
    levels = _other_levels(batch)
    for covariate in batch.study.covariates.filter(pk__in=[pk for pk, _ in batch.changes.get("covariates", [])]):
        if covariate.pk in levels:
            Covariate.objects.filter(pk=covariate.pk).update(level=levels[covariate.pk])
        elif covariate.from_upload and not names.holds_values(batch.study, covariate.name):
            covariate.delete()


def _note_reversals(result: Consequences, dossier: Dossier, facts: Facts) -> None:
    before, listed = dossier.facts, set()
    rows = [("", before.person, facts.person)]
    rows += [(label, before.visits[label], values) for label, values in facts.visits.items() if label in before.visits]
    for pk, values in facts.samples.items():
        rows.append((values.get("story", f"sample {pk}"), before.samples[pk], values))
    for where, old, new in (row for row in rows if row[1] != row[2]):
        for name in old | new:
            sides = old.get(name), new.get(name)
            if sides[0] == sides[1] or (name, sides) in listed:
                continue
            listed.add((name, sides))
            result.counts["values"] += 1
            if len(result.reversals) < MOST_SHOWN:
                result.reversals.append(Reversal(dossier.participant, where, *_shown(name, *sides)))


def _shown(name: str, old: object, new: object) -> tuple[str, Pieces, Pieces]:
    if name.startswith(NAME):
        name, old, new = "name to redact", old and name.removeprefix(NAME), new and name.removeprefix(NAME)
    elif name in ("text", "recording"):
        old, new = old and "As now", new and "As in the other uploads"
    sides = [[(False, "None")] if value is None else changes.shown(name, value) for value in (old, new)]
    return changes.title(name), sides[0], sides[1]


def _unused_names(batch: Import, affected: set[int], used: set[tuple[str, str]]) -> Iterator[str]:
    """`used` is what the `affected` people will still use."""
    study = batch.study
    holders: dict[str, list[Any]] = {
        "site": [study.participants.values_list("pk", "site__name")],
        "group": [
            study.participants.values_list("pk", "group__name"),
            Visit.objects.filter(participant__study=study).values_list("participant", "group__name"),
        ],
        "story": [Sample.objects.filter(participant__study=study).values_list("participant", "story__name").distinct()],
    }
    for kind, tables in holders.items():
        needed = {name for rows in tables for person, name in rows if person not in affected}
        for name in names.removable(study, kind).values_list("name", flat=True):
            if name not in needed and (kind, name) not in used:
                yield f"the {kind} {name}"
    own = {pk for pk, _ in batch.changes.get("covariates", [])} - _other_levels(batch).keys()
    for name in study.covariates.filter(pk__in=own, from_upload=True).values_list("name", flat=True):
        yield f"the covariate {name}"
