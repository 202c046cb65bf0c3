from collections.abc import Sequence

from django.db.models import QuerySet

from features import cache, computing, sets
from features.extractor import Extractor, MeasureSet, Reads
from features.models import CachedValue
from features.registry import extractor_for
from jobs import queue
from jobs.attempt import Attempt, Next
from jobs.batches import batched
from jobs.models import Job
from studies import consent
from studies.models import Sample, Story
from studies.models.people import owned_by
from studies.participants import sealing
from studies.review import redacting


def usable(study_id: int, extractors: Sequence[Extractor], among: Sequence[int] | None = None) -> QuerySet[Sample]:
    """Of the study's samples, or of those that are listed."""
    people, sealed = consent.permitted(study_id, *cache.purposes(extractors)), sealing.sealed(study_id)
    samples = Sample.objects.published()
    if among is not None:  # their owners are named too, or PostgreSQL would work out everyone's consent
        samples = samples.filter(pk__in=among)
        owners = set(samples.values_list("participant", flat=True))
        people, sealed = people.filter(pk__in=owners), sealed.filter(pk__in=owners)
    return samples.filter(owned_by(people.exclude(pk__in=sealed), study_id))


def prepare(samples: QuerySet[Sample], extractors: Sequence[Extractor]) -> Next | None:
    """What a job must wait for before it can read these values."""
    if children := redacting.children(samples):
        return Next("Removing identifiers", children)
    if children := cache.children(samples, extractors):
        return Next("Annotating and measuring samples", children)
    return None


def applicable(study_id: int, samples: QuerySet[Sample], measures: MeasureSet) -> QuerySet[Sample]:
    """Prose measures leave word lists alone. Until a study declares a word list, any sample may be one."""
    lists = list(Story.objects.filter(study=study_id, word_list=True).values_list("pk", flat=True))
    if not lists or measures.reads is Reads.ANY:
        return samples
    return samples.filter(story__in=lists) if measures.reads is Reads.WORD_LISTS else samples.exclude(story__in=lists)


def for_extras(study_id: int, samples: QuerySet[Sample], measures: MeasureSet) -> QuerySet[Sample]:
    """Those of the samples whose participants also consent to what the set's extras read."""
    return samples.filter(owned_by(consent.permitted(study_id, *cache.purposes(measures.extras)), study_id))


def prepare_set(study_id: int, samples: QuerySet[Sample], measures: MeasureSet) -> Next | None:
    samples = applicable(study_id, samples, measures)
    waiting = prepare(samples, measures.extractors)
    if waiting is None and measures.extras:
        return prepare(for_extras(study_id, samples, measures), measures.extras)
    return waiting


def measure(attempt: Attempt) -> Next | None:
    study_id, measures = attempt.job.study_id or 0, sets.named(attempt.job.study_id or 0, attempt.params["measures"])
    return prepare_set(study_id, usable(study_id, measures.extractors), measures)


def extract(attempt: Attempt) -> Next | None:
    extractors = [extractor_for(key) for key in attempt.params["extractors"]]
    for ids in batched(attempt.params["samples"], computing.share_size(extractors)):
        if attempt.turn_is_over:
            return Next()
        samples = usable(attempt.job.study_id or 0, extractors, ids)
        loaded = samples.select_related("story", "recording").defer("original", "spans").order_by("language", "pk")
        if rows := list(computing.compute(list(loaded), extractors)):
            with attempt.writing():
                still = set(samples.values_list("pk", flat=True))
                CachedValue.objects.bulk_create(
                    [row for row in rows if row.sample_id in still],
                    update_conflicts=True,
                    unique_fields=["sample", "key"],
                    update_fields=["stamp", "value"],
                )
    return None


def job_for(study_id: int, sample_id: int, extractors: Sequence[Extractor], *, waiting: bool) -> Job:
    """The job that measures a sample for its panel.

    A failed one is shown to whoever waited for it, and tried again when the page is next opened.
    """
    lock = f"sample:{sample_id}:{extractors[0].key}"
    job = Job.objects.filter(study_id=study_id, lock=lock).order_by("pk").last()
    if job and (job.active or waiting):
        return job
    return queue.enqueue("extract", study_id, lock=lock, samples=[sample_id], extractors=[e.key for e in extractors])
