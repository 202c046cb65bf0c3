"""Redact stored samples: detect in each text once, then settle all of a person's samples together."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from itertools import groupby
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from jobs import queue
from jobs.batches import chunks
from jobs.models import Job
from studies.models import ListedTerm, Participant, Sample
from studies.redaction.phrases import Phrases, occurrences
from studies.redaction.settle import Decision, Lists, Passage, Redaction, decided, settle
from studies.redaction.spans import WORD, Cover, Span, apply

PRELOAD = ("studies.redaction.detect",)
SPAN_FIELDS = ("findings", "spans", "doubts", "decisions")


def children(samples: QuerySet[Sample]) -> list[tuple[str, dict[str, Any]]]:
    """The jobs that would redact whichever of these samples await it."""
    waiting = samples.filter(redacted__isnull=True).order_by("language", "participant", "pk")
    return [("redact", {"samples": ids}) for ids in chunks(waiting.values_list("language", "pk"))]


def restart(sample: Sample) -> Job:
    """Save a sample whose original is new or changed, and queue its redaction."""
    reset(sample)
    return queue.enqueue("redact", sample.participant.study_id, samples=[sample.pk])


def reset(sample: Sample) -> None:
    """Save a sample whose original is new or changed. Until its redaction has run, nothing reads it."""
    before, decisions = Sample.objects.filter(pk=sample.pk).values_list("original", "decisions").first() or ("", [])
    # What a reviewer had replaced stays replaced, wherever it now stands.
    marked = {before[each["start"] : each["end"]]: each["kind"] for each in decisions if not each["keep"]}
    moved = [Decision(*place, kind) for text, kind in marked.items() for place in occurrences(text, sample.original)]
    sample.decisions = [asdict(each) for each in decided([], moved)]
    sample.findings, sample.spans, sample.doubts, sample.review = [], [], [], Sample.Review.PENDING
    sample.set_redacted(None)
    sample.save()


@transaction.atomic(savepoint=False)
def refresh(participants: Iterable[int], detected: dict[int, Passage] | None = None) -> None:
    """Settle these people of one study again, as after a change to their record, and save what has changed.

    `detected` has the findings of samples that await redaction. Whichever job writes last sees all of a person's
    findings, so the result does not depend on how the work was shared out.
    """
    people = Participant.objects.filter(pk__in=list(participants)).order_by("pk").select_for_update().in_bulk()
    if not people:
        return
    terms = ListedTerm.objects.filter(study=next(iter(people.values())).study_id).in_bulk()
    lists = Lists(
        Phrases((term.text, (term.kind, pk)) for pk, term in terms.items() if term.kind),
        Phrases((term.text, None) for term in terms.values() if not term.kind),
    )
    samples = Sample.objects.filter(participant__in=list(people)).defer("transcriber", "covariates")
    for pk, own in groupby(samples.order_by("participant", "pk").select_for_update(), lambda s: s.participant_id):
        person = people[pk]
        ready = {sample: passage for sample in own if (passage := _passage(sample, detected or {}, terms))}
        known = [person.local_id, person.family, *person.known_names]
        for sample, redaction in zip(ready, settle(list(ready.values()), lists, known), strict=True):
            _save(sample, ready[sample], redaction)


def _passage(sample: Sample, detected: dict[int, Passage], terms: dict[int, ListedTerm]) -> Passage | None:
    decisions = [Decision(**each) for each in sample.decisions]
    # An entry that was erased with someone else's sample must not uncover this one.
    orphans = [Span(**span) for span in sample.spans if "term" in span and span["term"] not in terms]
    decisions = decided(decisions, [Decision(span.start, span.end, span.kind) for span in orphans])
    if sample.redacted is not None:
        return Passage(sample.original, sample.language, [Span(**span) for span in sample.findings], decisions)
    detections = detected.get(sample.pk)
    if detections and (detections.text, detections.language) == (sample.original, sample.language):
        return replace(detections, decisions=decisions)
    return None  # it has a job of its own


def _save(sample: Sample, passage: Passage, redaction: Redaction) -> None:
    fields: dict[str, Any] = {
        "findings": [span.stored() for span in passage.findings],
        "spans": [span.stored() for span in redaction.spans],
        "doubts": [span.stored() for span in redaction.doubts],
        "decisions": [asdict(each) for each in passage.decisions],
    }
    fields = {name: value for name, value in fields.items() if value != getattr(sample, name)}
    if not fields and sample.redacted is not None:
        return
    if sample.review == Sample.Review.APPROVED and (_uncovers(sample, redaction) or _has_new_doubt(sample, redaction)):
        fields["review"] = Sample.Review.PENDING
    if not passage.decisions:  # once its review has begun, a sample keeps its place in the queue
        fields["risk"] = redaction.risk
    sample.set_redacted(apply(sample.original, redaction.spans))
    Sample.objects.filter(pk=sample.pk).update(
        redacted=sample.redacted, digest=sample.digest, words=sample.words, **fields
    )


def _uncovers(sample: Sample, redaction: Redaction) -> bool:
    """An approval outlasts a change that only hides more."""
    hidden = Cover(len(sample.original), redaction.spans)
    words = (word for span in sample.spans for word in WORD.finditer(sample.original, span["start"], span["end"]))
    return not all(hidden.holds(*word.span()) for word in words)


def _has_new_doubt(sample: Sample, redaction: Redaction) -> bool:
    """A doubt stays readable, so whoever approves the text must have been shown it, for the reason that it has now."""
    seen = {(doubt["start"], doubt["end"], doubt["reason"]) for doubt in sample.doubts}
    return any((doubt.start, doubt.end, doubt.reason) not in seen for doubt in redaction.doubts)
