"""Redact stored samples."""

from dataclasses import asdict
from itertools import groupby
from typing import Any

from django.db.models import QuerySet

from jobs import queue
from jobs.attempt import Attempt
from jobs.models import Job
from studies.models import Sample
from studies.redaction.spans import Passage, apply
from studies.shares import shares

PRELOAD = ("studies.redaction.detect",)


def children(samples: QuerySet[Sample]) -> list[tuple[str, dict[str, Any]]]:
    """The jobs that would redact whichever of these samples await it."""
    waiting = samples.filter(redacted__isnull=True).order_by("language", "participant", "pk")
    return [("redact", {"samples": ids}) for ids in shares(waiting.values_list("language", "pk"))]


def restart(sample: Sample) -> Job:
    """Save a sample whose original is new or changed. Until its redaction has run, nothing reads it."""
    sample.spans, sample.review = [], Sample.Review.PENDING
    sample.set_redacted(None)
    sample.save()
    return queue.enqueue("redact", sample.participant.study_id, samples=[sample.pk])


def run(attempt: Attempt) -> None:
    from studies.redaction.detect import redact  # loads spaCy, which only workers need

    waiting = Sample.objects.filter(pk__in=attempt.params["samples"], redacted__isnull=True)
    samples = list(waiting.select_related("participant").order_by("language", "pk"))
    for language, same in groupby(samples, key=lambda sample: sample.language):
        part = list(same)
        for sample, spans in zip(part, redact([_passage(sample) for sample in part], language), strict=True):
            sample.spans = [asdict(span) for span in spans]
            sample.set_redacted(apply(sample.original, spans))
    with attempt.writing():
        current = dict(waiting.select_for_update().values_list("pk", "original"))
        for sample in samples:
            if current.get(sample.pk) == sample.original:  # else it was edited meanwhile, and has its own job
                sample.save(update_fields=["spans", "redacted", "digest", "words"])


def _passage(sample: Sample) -> Passage:
    participant = sample.participant
    # Seeded by the site's id and not by a secret, so the same upload gives the same text on any installation.
    known = [participant.local_id, participant.family, *participant.known_names]
    return Passage(sample.original, known, seed=participant.local_id.casefold())
