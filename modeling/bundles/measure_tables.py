"""Tables of measures for statisticians. The page, the command and the API all call these."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import QuerySet

from accounts.audit import Actor
from features import cache, pooling, tasks
from features.extractor import MeasureSet, Row
from features.measures import Measured, Sheet
from jobs import queue
from jobs.models import Job
from loquela.errors import UserError
from studies.exports import log
from studies.exports.description import Description
from studies.formats.values import fold
from studies.models import Audience, Sample, Site, Study


@dataclass(frozen=True)
class Wanted:
    study: Study
    sites: QuerySet[Site]
    sets: Sequence[MeasureSet]
    unit: str = "sample"  # what a row is
    ids: bool = False  # the caller has checked the right to see identifiers at these sites
    z: bool = False
    without_stories: Sequence[str] = ()
    without_postcodes: Sequence[str] = ()

    def samples(self, measures: MeasureSet) -> QuerySet[Sample]:
        stories = {fold(story.name): story for story in self.study.stories.all()}
        for name in self.without_stories:
            if fold(name) not in stories:
                have = ", ".join(story.name for story in stories.values()) or "none"
                raise UserError(f'The study has no story "{name}". It has: {have}.')
        usable = tasks.usable(self.study.pk, measures.extractors).filter(participant__site__in=self.sites)
        return usable.exclude(story__in=[stories[fold(name)] for name in self.without_stories])


def pending(wanted: Wanted) -> list[Job]:
    """The jobs to wait for before asking again; none once everything has been measured."""
    waiting = []
    for measures in wanted.sets:
        samples = wanted.samples(measures)
        if not samples.exists():
            purposes = " and ".join(cache.purposes(measures.extractors))
            raise UserError(f"No sample in this study has recorded consent for {purposes}.")
        if tasks.prepare_set(wanted.study.pk, samples, measures):
            jobs = Job.objects.filter(kind="measure", study_id=wanted.study.pk, params__measures=measures.key)
            running = jobs.filter(state__in=Job.ACTIVE).first()
            waiting.append(running or queue.enqueue("measure", wanted.study.pk, measures=measures.key))
    return waiting


def export(wanted: Wanted, by: Actor) -> Sheet:
    """Each set is filled in for those who consent to what it reads. The export log records who took the table."""
    study, samples, measured = wanted.study, Sample.objects.none(), []
    for measures in dict.fromkeys(wanted.sets):
        own = wanted.samples(measures)
        samples |= own
        absent = 0 if measures.counts and not wanted.z else None
        measured.append(Measured(measures, _rows(wanted, own, measures), absent))
    people = study.participants.filter(pk__in=samples.values("participant"))
    purposes = cache.purposes(extractor for each in wanted.sets for extractor in each.every_extractor)
    keys = ", ".join(each.key for each in wanted.sets)
    kind = f"Measures ({keys if len(keys) < 60 else f'{len(wanted.sets)} sets'})"
    log.record(study, people, by, f"{kind}, with the sites' own ids" if wanted.ids else kind, purposes)
    site_ids = dict(people.values_list("pk", "local_id")) if wanted.ids else None
    return Sheet(samples, measured, Description(study, people, Audience.TABLES), wanted.unit, site_ids)


def meaning(wanted: Wanted, sheet: Sheet, column: str) -> str:
    is_z = wanted.z and column in sheet.columns
    return f"z-score against the norms. {sheet.meaning(column)}" if is_z else sheet.meaning(column)


def _rows(wanted: Wanted, samples: QuerySet[Sample], measures: MeasureSet) -> dict[int, Row]:
    unit = "sample" if wanted.unit == "sample" else "visit"
    read = pooling.by_sample if unit == "sample" else pooling.by_visit
    rows = read(wanted.study.pk, samples, measures, wanted.without_postcodes)
    if not wanted.z:
        return rows
    from modeling.measures import norms  # it loads scikit-learn, which would double a short command's time

    return norms.z_rows(wanted.study, samples, measures, rows, by=unit)
