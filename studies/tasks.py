"""The jobs of imports and redaction."""

from itertools import groupby

from jobs.attempt import Attempt, Next
from jobs.batches import batched
from jobs.models import Job
from studies.importing import ending, undoing
from studies.importing import steps as importing
from studies.importing.store import Store
from studies.models import ConsentEvent, Import, Participant, Recording, Sample, Visit
from studies.redaction.settle import Passage
from studies.review import redacting
from studies.storage import planner

_PEOPLE_AT_ONCE = 50


def run_import(attempt: Attempt) -> Next | None:
    batch = Import.objects.get(pk=attempt.params["batch"])
    if batch.step == Import.Step.PREVIEW:
        importing.write_preview(attempt, batch)
        return None
    if batch.step == Import.Step.UNDO:
        undoing.undo(attempt, batch)
    elif not batch.published:
        if not batch.stored:
            ending.remove_rows(batch)  # of an attempt that was cut short
            with importing.surveyed(attempt, batch) as survey:
                Store(attempt, batch, survey).write()
            planner.recount(Participant, Visit, Sample, ConsentEvent, Recording)
        if children := redacting.children(Sample.objects.filter(batch=batch)):
            return Next("Removing identifiers", children)
        importing.publish(attempt, batch)
    altered = (Sample.objects.filter(participant__in=part) for part in batched(batch.changes.get("altered", [])))
    if children := [child for samples in altered for child in redacting.children(samples)]:
        return Next("Removing identifiers from the changed texts", children)
    if batch.published and batch.options.get("transcribe"):
        importing.transcribe(attempt, batch)
    return None


def discard_import(job: Job) -> None:
    if batch := Import.objects.filter(pk=job.params["batch"], job=job, published=False).first():
        ending.abandon(batch)


def redact_samples(attempt: Attempt) -> None:
    from studies.redaction import detect  # loads spaCy, which only workers need

    waiting = Sample.objects.filter(pk__in=attempt.params["samples"], redacted__isnull=True)
    samples = list(waiting.only("participant", "language", "original").order_by("language", "pk"))
    detected = {}
    for language, same in groupby(samples, key=lambda sample: sample.language):
        part = list(same)
        for sample, findings in zip(part, detect.find([sample.original for sample in part], language), strict=True):
            detected[sample.pk] = Passage(sample.original, language, findings)
    with attempt.writing():
        redacting.refresh({sample.participant_id for sample in samples}, detected)


def apply_lists(attempt: Attempt) -> Next | None:
    """Bring a study's samples into line with its lists."""
    people = Participant.objects.filter(study=attempt.job.study_id).order_by("pk").values_list("pk", flat=True)
    total, last = people.count(), attempt.params.get("after", 0)
    while part := list(people.filter(pk__gt=last)[:_PEOPLE_AT_ONCE]):
        last = part[-1]
        with attempt.writing():
            redacting.refresh(part)
            attempt.row.update(params={"after": last})
        attempt.progress(people.filter(pk__lte=last).count(), total, "Applying the lists")
        if attempt.turn_is_over:
            return Next()
    return None
