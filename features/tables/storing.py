"""Add a file's rows to one of a study's feature tables, or remove a table."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import IO, NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts import audit
from accounts.audit import Actor
from features.models import FeatureRow, FeatureTable
from features.tables import extractor, lookup, reading
from jobs.models import Job
from loquela.errors import UserError
from studies.formats.limits import TooMuch
from studies.formats.records import Problem, Unreadable, quoted
from studies.formats.values import fold, is_missing
from studies.models import Participant, Sample, Site, Study, Visit
from studies.participants import identity, visits

FEWEST_TO_SUSPECT = 12  # people, for a column that agrees with their groups to be no accident


class Place(NamedTuple):
    participant: int
    visit: int | None
    story: int | None


@dataclass
class Report:
    table: str
    columns: int = 0
    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    problems: list[Problem] = field(default_factory=list)

    def __str__(self) -> str:
        return (
            f'The table "{self.table}" has {self.columns:,} {"feature" if self.columns == 1 else "features"}. '
            f"Rows added: {self.added:,}; replaced: {self.replaced:,}; unchanged: {self.unchanged:,}."
        )


@dataclass(frozen=True)
class Upload:
    table: str
    file_name: str
    file: IO[bytes]
    replace: bool = False  # whether rows that differ from the stored ones take their place


def named(study: Study, name: str) -> FeatureTable | None:
    return next((table for table in study.feature_tables.all() if fold(table.name) == fold(name)), None)


def store(study: Study, sites: list[Site], upload: Upload, by: Actor) -> Report:
    """Rows for people at these sites are stored, and the others listed. The same file again changes nothing."""
    name = " ".join(upload.table.split())
    if not re.fullmatch(r"\w[\w .+()-]{0,49}", name):
        raise UserError("Name the table with up to 50 letters, digits, spaces and hyphens, as in liwc-22.")
    try:
        contents = reading.read(upload.file_name, upload.file)
    except (Unreadable, TooMuch) as error:
        raise UserError(f"{upload.file_name}: {error}") from None
    with transaction.atomic():
        Study.objects.select_for_update().get(pk=study.pk)  # so that two uploads take turns
        table = _table(study, name, contents.keys)
        report = Report(table.name, problems=contents.problems)
        placed = _placed(study, sites, upload.file_name, contents.rows, report)
        placed = _without_the_answer(study, upload.file_name, placed, report)
        if not placed:
            transaction.set_rollback(True)
            return report
        _write(table, placed, upload, report)
        _add_stand_ins(table, list(placed))
        if report.added or report.replaced:
            audit.record(by, "features.upload", study.pk, table, added=report.added, replaced=report.replaced)
    return report


@transaction.atomic
def remove(table: FeatureTable, by: Actor) -> None:
    study = table.study
    _require_no_analysis(study)
    audit.record(by, "features.remove", study.pk, table)
    table.delete()
    others = [extractor.of(other.name) for other in study.feature_tables.all()]
    Sample.objects.filter(lookup.STAND_IN, participant__study=study).exclude(lookup.has_row(others)).delete()


def _table(study: Study, name: str, keys: list[str]) -> FeatureTable:
    wanted = FeatureTable(study=study, name=name, by_visit="visit" in keys, by_story="story" in keys)
    table = named(study, name)
    if table is None:
        wanted.save()
        return wanted
    if table.level != wanted.level:
        raise UserError(
            f'The table "{table.name}" has a row for each {table.level}, and this file has one for each '
            f"{wanted.level}. Give it another name, or remove that table first."
        )
    return table


def _placed(
    study: Study, sites: list[Site], file: str, rows: list[reading.Row], report: Report
) -> dict[Place, reading.Row]:
    finder, placed, disputed = _Finder(study, sites, rows), dict[Place, reading.Row](), set[Place]()
    for row in rows:
        try:
            place = finder.place(row.keys)
        except Unreadable as error:
            report.problems.append(error.problem(file, row.line))
            continue
        if not row.values:
            continue
        if (earlier := placed.setdefault(place, row)).values != row.values:
            disputed.add(place)
            message = (
                f"row {earlier.line} is for the same participant and has other values, so neither is stored. "
                'Tell them apart with a column "visit" or "story", or average them.'
            )
            report.problems.append(Problem(file, row.line, message))
    return {place: row for place, row in placed.items() if place not in disputed}


class _Finder:
    """Finds the person, visit and story that a row names, in a fixed number of queries."""

    def __init__(self, study: Study, sites: list[Site], rows: list[reading.Row]) -> None:
        self.study, self.sites = study, {fold(site.name): site for site in sites}
        people = Participant.objects.published().filter(study=study, site__in=sites)
        typed = {row.keys["participant"] for row in rows}
        self.by_id = identity.match([(site.pk, who) for site in sites for who in typed], people)
        self.by_code = dict(people.values_list("code", "pk"))
        seen = Visit.objects.published().filter(participant__in=people).values_list("participant", "label", "pk")
        self.visits = {(person, fold(label)): pk for person, label, pk in seen}
        self.stories = {fold(story.name): story.pk for story in study.stories.all()}
        self.may_add_stories = not self.stories

    def place(self, keys: dict[str, str]) -> Place:
        person = self._person(keys["participant"], keys.get("site", ""))
        visit = self._visit(person, keys["visit"]) if "visit" in keys else None
        return Place(person, visit, self._story(keys.get("story", "")))

    def _person(self, who: str, site: str) -> int:
        if who.upper() in self.by_code:
            return self.by_code[who.upper()]
        if site and fold(site) not in self.sites:
            raise Unreadable(f"the site {quoted(site)} is not one that you can upload to in this study.")
        sites = [self.sites[fold(site)]] if site else self.sites.values()
        matches = [self.by_id[each.pk, who] for each in sites if (each.pk, who) in self.by_id]
        if sum(map(len, matches)) > 1:
            raise Unreadable(f'the id {quoted(who)} fits several people. Add a column "site", or use their codes.')
        if not matches:
            raise Unreadable(f"nobody in the study has the id {quoted(who)}. Import the participants first.")
        if matches[0].erasures:
            raise Unreadable("this participant has been erased, so their row is not stored.")
        return matches[0].participants[0].pk

    def _visit(self, person: int, label: str) -> int:
        label = "" if is_missing(label) else label
        if (person, fold(label)) not in self.visits:
            raise Unreadable(f"this participant has no visit {quoted(label)}. Correct it, or import the visit first.")
        return self.visits[person, fold(label)]

    def _story(self, name: str) -> int | None:
        if is_missing(name):
            return None
        if fold(name) not in self.stories:
            if not self.may_add_stories:
                raise Unreadable(f"the study has no story {quoted(name)}. Correct it, or add the story first.")
            self.stories[fold(name)] = self.study.stories.create(name=name).pk
        return self.stories[fold(name)]


def _without_the_answer(
    study: Study, file: str, placed: dict[Place, reading.Row], report: Report
) -> dict[Place, reading.Row]:
    """A column that is the group under another name would give a perfect and meaningless score."""
    groups = dict(study.participants.exclude(group=None).values_list("pk", "group"))
    known = [(groups[place.participant], row.values) for place, row in placed.items() if place.participant in groups]
    if len({place.participant for place in placed} & groups.keys()) < FEWEST_TO_SUSPECT:
        return placed

    def follows_from_the_group(column: str) -> bool:
        of_group: dict[int, float | None] = {}
        same = all(of_group.setdefault(group, row.get(column)) == row.get(column) for group, row in known)
        return same and len(set(of_group.values())) > 1

    answers = [column for column in known[0][1] if follows_from_the_group(column)]
    if not answers:
        return placed
    message = f"these columns are not features, since they only repeat the group: {', '.join(answers)}."
    report.problems.append(Problem(file, None, message, notice=True))
    return {
        place: replace(row, values={column: n for column, n in row.values.items() if column not in answers})
        for place, row in placed.items()
    }


def _write(table: FeatureTable, placed: dict[Place, reading.Row], upload: Upload, report: Report) -> None:
    stored = {Place(row.participant_id, row.visit_id, row.story_id): row for row in table.rows.all()}
    differing = [place for place in placed if place in stored and stored[place].values != placed[place].values]
    new = [place for place in placed if place not in stored]
    report.added, report.unchanged = len(new), len(placed) - len(new) - len(differing)
    # A further row for someone who is already in the table changes their average, as a corrected one does.
    known = {place.participant for place in stored}
    alters_people = any(place.participant in known for place in new)
    if differing and not upload.replace:
        message = (
            f"{len(differing):,} rows differ from those that are stored, first this one, and were not applied. "
            'To apply them, tick "Replace" or give --replace.'
        )
        report.problems.append(Problem(upload.file_name, placed[differing[0]].line, message))
        differing = []
    if differing or alters_people:
        _require_no_analysis(table.study)
        table.changed = timezone.now()
    for place in differing:
        stored[place].values = placed[place].values
        stored[place].save(update_fields=["values"])
    rows = [
        FeatureRow(
            table=table,
            participant_id=place.participant,
            visit_id=place.visit,
            story_id=place.story,
            values=placed[place].values,
        )
        for place in new
    ]
    FeatureRow.objects.bulk_create(rows, batch_size=500)
    report.replaced = len(differing)
    report.columns = table.columns = len({column for row in [*stored.values(), *rows] for column in row.values})
    table.save()


def _add_stand_ins(table: FeatureTable, places: list[Place]) -> None:
    """Analyses select samples, so a row that belongs to none gets one without text."""
    samples = Sample.objects.published().filter(participant__study=table.study)
    covered = set()
    for person, visit, story in samples.values_list("participant", "visit", "story"):
        covered |= {
            Place(person, each_visit, each_story) for each_visit in (visit, None) for each_story in (story, None)
        }
    bare = [place for place in places if place not in covered]
    if not bare:
        return
    people = table.study.participants.all()
    languages, first = dict(people.values_list("pk", "site__language")), _first_visits(people)
    Sample.objects.bulk_create(
        (
            Sample(
                participant_id=person,
                visit_id=visit or first.get(person) or Visit.objects.create(participant_id=person).pk,
                story_id=story,
                language=languages[person] or table.study.language,
                redacted="",
                review=Sample.Review.APPROVED,
            )
            for person, visit, story in bare
        ),
        batch_size=500,
    )


def _first_visits(people: QuerySet[Participant]) -> dict[int, int]:
    timelines = defaultdict(list)
    for visit in Visit.objects.published().filter(participant__in=people).defer("covariates"):
        timelines[visit.participant_id].append(visit)
    return {person: visits.in_order(timeline)[0].pk for person, timeline in timelines.items()}


def _require_no_analysis(study: Study) -> None:
    """Its folds would otherwise read different values."""
    if Job.objects.filter(study_id=study.pk, kind="run", state__in=Job.ACTIVE).exists():
        raise UserError("An analysis is running in this study. Change the table when it has finished.")
